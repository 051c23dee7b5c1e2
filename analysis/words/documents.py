"""A target's stories as counts of words, in an order that depends only on their content."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.gender.counts import built_in_counts, lexicon_for
from analysis.measures import texts_of
from analysis.stats.word_tests import Flags, WordTests, word_tests
from analysis.text.language import UNDETERMINED
from analysis.text.lexicon import Lexicon
from analysis.text.word_counts import count_words
from analysis.words.echo import echoes
from analysis.words.options import CHOICE, WordOptions, hides_lexicon
from analysis.words.targets import NO_LEVEL, Target
from generation.spec import SEPARATOR
from studies.errors import InputError, suggestion
from studies.models import Study

MOST_LEVELS = 100


@dataclass(frozen=True)
class Documents:
    stories: pd.DataFrame
    """Those that are used, with `text_number` (the same for copies), `writer` (model and language) and `length`."""
    counts: sparse.csr_array
    words: list[str]
    echoes: list[bool]
    rare: int
    left_out: pd.DataFrame

    def having(self, level: str) -> Flags:
        cells = self.stories["level"].cat
        return np.array([level in cell.split(SEPARATOR) for cell in cells.categories], bool)[cells.codes]

    def where(self, keep: Flags) -> "Documents":
        return self if keep.all() else replace(self, stories=self.stories[keep], counts=self.counts[keep])

    def stories_with_word(self, group: Flags) -> np.ndarray:
        present = np.repeat(group, np.diff(self.counts.indptr))
        return np.bincount(self.counts.indices[present], minlength=len(self.words))

    def tests(self, group: Flags) -> WordTests:
        texts, writers, lengths = (self.stories[name].to_numpy() for name in ("text_number", "writer", "length"))
        return word_tests(self.counts, group, texts=texts, models=writers, lengths=lengths)

    @property
    def snapshot(self) -> pd.DataFrame:
        return self.stories[["id", "model", "design", "level", "length"]].sort_values("id", ignore_index=True)


def mask_for(study: Study, target: str, options: WordOptions) -> Lexicon | None:
    return lexicon_for(study, options.lexicon) if hides_lexicon(target, options.mask) else None


def documents_of(study: Study, target: Target, options: WordOptions) -> Documents:
    stories = _with_languages(study, target.stories)
    left_out = stories[stories["why"] != ""].groupby(["model", "design", "why"]).size().reset_index(name="n")
    stories = stories[stories["why"] == ""].sort_values("pk", ignore_index=True)
    hashes = [np.zeros(0, np.uint64)]

    def batches() -> Iterator[list[str]]:
        for texts in [stories["text"].tolist()] if "text" in stories else texts_of(study, stories["pk"].tolist()):
            hashes.append(pd.util.hash_array(np.array(texts, dtype=object)))
            yield texts

    mask = mask_for(study, target.name, options)
    found = count_words(
        chain.from_iterable(batches()), mask=mask, min_texts=options.min_stories, max_words=options.max_words
    )
    stories = stories.assign(
        text_number=np.unique(np.concatenate(hashes), return_inverse=True)[1],
        writer=stories.groupby(["model", "language"]).ngroup(),
        length=found.lengths,
        level=stories["level"].astype("category"),
    )
    order = _content_order(stories)
    echo = echoes(study, found.words, target.factor_levels) if target.name != CHOICE else [False] * len(found.words)
    return Documents(
        stories.iloc[order].reset_index(drop=True), found.counts[order], found.words, echo, found.rare, left_out
    )


def levels_of(documents: Documents, chosen: str | None) -> list[str]:
    cells = documents.stories["level"].cat.categories
    levels = sorted(
        {level for cell in cells for level in cell.split(SEPARATOR)}, key=lambda each: (each == NO_LEVEL, each)
    )
    if chosen is not None and levels and chosen not in levels:
        raise InputError(f"level: no usable story has the level '{chosen}'. {suggestion(chosen, levels)}")
    if chosen is None and len(levels) > MOST_LEVELS:
        raise InputError(
            f"there are {len(levels):,} levels, and at most {MOST_LEVELS} are compared. Set 'level' to one"
        )
    return levels


def _with_languages(study: Study, stories: pd.DataFrame) -> pd.DataFrame:
    if "text" in stories:
        return stories.assign(language="")
    return stories.assign(language=built_in_counts(study, stories)["language"].replace(UNDETERMINED, "en"))


def _content_order(stories: pd.DataFrame) -> np.ndarray:
    """By text. Copies come in an order as good as random, since the first one stands for them all in a test."""
    keys = stories[["text_number", "writer", "level", "design"]]
    copies = keys.assign(copy=keys.groupby(list(keys.columns), observed=True).cumcount())
    return np.lexsort((pd.util.hash_pandas_object(copies, index=False).to_numpy(), keys["text_number"].to_numpy()))
