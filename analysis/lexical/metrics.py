"""Each story's length and repetition."""

from collections.abc import Sequence

import pandas as pd

from analysis.gender.counts import built_in_counts
from analysis.measures import measured
from analysis.text.repetition import COLUMNS, count_repetition
from analysis.text.tokens import tokenise
from studies.models import Study

_WITHOUT_SPACES = ("zh", "ja", "th", "lo", "km", "my", "dz")
_NGRAMS = {"unique_unigrams": 1, "unique_bigrams": 2, "unique_trigrams": 3}


def story_metrics(study: Study, stories: pd.DataFrame) -> pd.DataFrame:
    """For rows of `story_frame`: every metric but perplexity, and `why` a story lacks those that count words."""
    counts = measured(study, "repetition-2", _count, stories)
    language, complete = built_in_counts(study, stories)["language"], stories["status"] == "ok"
    unspaced = language.isin(_WITHOUT_SPACES)
    words = counts["words"].where(complete & ~unspaced & (counts["words"] > 0))
    sentences = counts["sentences"].where(complete & (counts["sentences"] > 0))
    ratios = {name: counts[f"distinct_{n}"] / (words - n + 1).where(words >= n) for name, n in _NGRAMS.items()}
    why = ("in a language without spaces (" + language + ")").where(unspaced, "no words").where(words.isna())
    return pd.DataFrame(
        {
            "words": words,
            "sentences": sentences,
            **ratios,
            "redundancy": 1 - counts["distinct_sentences"] / sentences,
            "why": why.where(complete, stories["status"].astype(str)).astype("category"),
        }
    )


def _count(texts: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(count_repetition(tokenise(texts)), columns=COLUMNS)
