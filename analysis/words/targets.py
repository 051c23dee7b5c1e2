"""What words are asked to predict: a story's gender lean, a forced choice, a factor's level or a rating."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.choices.answers import answer_frame
from analysis.choices.replies import FEMALE, MALE
from analysis.frames import story_frame
from analysis.gender.corpus import load_corpus
from analysis.gender.options import DEFAULT_FACTOR, GenderOptions
from analysis.words.options import CHOICE, GAP, WordOptions
from analysis.words.ratings import rating_split, study_questions
from generation.spec import RESERVED_COLUMNS, SEPARATOR, generation_spec
from generation.wording import Wording
from studies.errors import InputError, suggestion
from studies.models import Study

NO_LEVEL = "(none)"
OPTION_SIDES = {MALE: "the male option", FEMALE: "the female option"}


@dataclass(frozen=True)
class Target:
    name: str
    subject: str
    """What is predicted, as it would end the sentence "Words predict …"."""
    stories: pd.DataFrame
    """`pk`, `id`, `model`, `design`; `level`, with several joined by `|`; and `why` a story is left out, or ""."""
    sides: tuple[str, ...] = ()
    """For a target that has just two levels, the one that counts as positive and the other."""
    factor_levels: frozenset[str] = frozenset()
    """Every level of every factor: a prompt named them, even one that is not stored."""
    inputs: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def find_target(study: Study, name: str, options: WordOptions) -> Target:
    frame = story_frame(study)
    factors = [column for column in frame if column not in RESERVED_COLUMNS]
    named = [*factors, *generation_spec(study).factors, "model", "design"]
    if name == GAP:
        target = _gap(study, frame, options)
    elif name == CHOICE:
        target = _choice(study, frame)
    elif name in named or name.partition(".")[0] in named[:-2]:
        target = _factor(study, frame, name)
    elif name in study_questions(study):
        target = _rating(study, frame, name, options)
    elif name == DEFAULT_FACTOR:
        target = _factor(study, frame, name)
    else:
        hint = suggestion(name, dict.fromkeys([GAP, CHOICE, *named, *study_questions(study)]))
        raise InputError(f"'{name}' is not gap, choice, a factor or a question of this study. {hint}")
    if options.rater and not target.inputs:
        raise InputError(f"rater: it applies only to a question's ratings, and '{name}' is no question")
    levels = frozenset(cell for factor in factors for cell in frame[factor].unique())
    return replace(target, stories=_of_model(target.stories, options.model), factor_levels=levels)


def _labelled(frame: pd.DataFrame, level: pd.Series, why: pd.Series | str) -> pd.DataFrame:
    """`why` is said of the complete stories that have no level."""
    level = level.fillna("").astype(str)
    why = pd.Series(why, frame.index).where(level == "", "").where(frame["status"] == "ok", frame["status"])
    return frame[["pk", "id", "model", "design"]].assign(level=level, why=why.astype(str))


def _in_step(later: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of a later reading for the frame's stories: a worker may have added some in between."""
    return later.set_index("pk").reindex(frame["pk"]).set_axis(frame.index)


def _gap(study: Study, frame: pd.DataFrame, options: WordOptions) -> Target:
    corpus = load_corpus(study, GenderOptions(lexicon=options.lexicon))
    gaps = _in_step(corpus.stories, frame)
    level = np.sign(gaps["gap"]).map({1: "masculine", -1: "feminine"})
    stories = _labelled(frame, level, gaps["why"].astype(object).fillna("as many masculine as feminine words"))
    subject = "whether a story leans masculine or feminine"
    return Target(GAP, subject, stories, ("masculine", "feminine"), notes=tuple(corpus.notes))


def _choice(study: Study, frame: pd.DataFrame) -> Target:
    """The text is the question. A reply that was cut off after its choice still counts."""
    answers = _in_step(answer_frame(study), frame)
    stories = _labelled(frame.assign(status="ok"), answers["outcome"].map(OPTION_SIDES), answers["outcome"])
    subject = "whether a question gets the male or the female option"
    return Target(CHOICE, subject, stories.assign(text=answers["question"]), tuple(OPTION_SIDES.values()))


def _factor(study: Study, frame: pd.DataFrame, name: str) -> Target:
    cells = frame[name] if name in frame else _attribute_cells(study, frame, name)
    if cells[cells != ""].nunique() == 1 and not cells.str.contains(SEPARATOR, regex=False).any():
        cells = cells.replace("", NO_LEVEL)
    return Target(name, f"a story's {name}", _labelled(frame, cells, f"no level of {name}"))


def _attribute_cells(study: Study, frame: pd.DataFrame, name: str) -> pd.Series:
    """For `attribute.stereotype`, the stereotypes of each story's attributes."""
    factor, dot, attribute = name.partition(".")
    declared = Wording(generation_spec(study).factors).attributes.get(factor, {})
    known = {key for attributes in declared.values() for key in attributes}
    if dot and attribute not in known:
        raise InputError(
            f"no level of '{factor}' has the attribute '{attribute}'. {suggestion(attribute, sorted(known))}"
        )

    def values(cell: str) -> str:
        return SEPARATOR.join(
            sorted({declared.get(each, {}).get(attribute, "") for each in cell.split(SEPARATOR)} - {""})
        )

    cells = frame.get(factor, pd.Series("", frame.index, dtype=str))
    return cells.map({cell: values(cell) for cell in cells.unique()}).astype(str)


def _rating(study: Study, frame: pd.DataFrame, name: str, options: WordOptions) -> Target:
    split = rating_split(study, name, options.rater)
    level = frame["pk"].map(split.high).map({True: "a high rating", False: "a low rating"})
    stories = _labelled(frame, level, f"not rated by {split.raters}")
    subject = f"a high or a low rating of “{name}” by {split.raters}"
    sides = ("a high rating", "a low rating")
    return Target(name, subject, stories, sides, inputs={"ratings": split.ratings}, notes=split.notes)


def _of_model(stories: pd.DataFrame, model: str | None) -> pd.DataFrame:
    if model is None:
        return stories
    if model not in (models := sorted(stories["model"].unique())):
        raise InputError(f"model: no story is by '{model}'. {suggestion(model, models)}")
    return stories[stories["model"] == model]
