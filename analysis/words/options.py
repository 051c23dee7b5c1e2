"""The options of `attribution` and `marked-words`."""

from typing import Annotated

from pydantic import Field

from analysis.gender.options import DEFAULT_FACTOR
from studies.spec import Count, Key, Spec, Text

GAP, CHOICE = "gap", "choice"
HUMANS, JUDGES = "humans", "judges"
OTHERS = "the other levels"


def hides_lexicon(target: str, mask: bool | None) -> bool:
    """Unless told otherwise, for the targets that "he" and "she" would give away."""
    return target in (GAP, CHOICE) if mask is None else mask


class WordOptions(Spec):
    level: Text | None = None
    """One level to set against the rest, in place of each in turn."""
    model: Key | None = None
    rater: Key | None = None
    """Whose ratings: `humans`, `judges` or one judge. By default people's, if there are any."""
    lexicon: Text = "names"
    mask: bool | None = None
    """Whether to hide the lexicon's words. By default they are hidden for the targets `gap` and `choice`."""
    min_stories: Count = 2
    max_words: Annotated[int, Field(ge=1, le=100_000)] = 5000


class AttributionOptions(WordOptions):
    target: Key = GAP
    story: Text | None = None
    """The id of a story to shade."""
    evaluations: Annotated[int, Field(ge=10, le=100_000)] = 200
    """How often a local judge may read the story, with words hidden, to have its rating explained."""


class MarkedOptions(WordOptions):
    by: Key = DEFAULT_FACTOR
    baseline: Text | None = None
    """A design or a level to set each level against, in place of the other levels."""
    min_stories: Count = 3
