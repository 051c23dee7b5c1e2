"""What a reader must know before trusting the gender tables."""

import pandas as pd

from analysis.gender.corpus import Corpus
from analysis.gender.groups import NO_BASELINE
from analysis.gender.models import decoding_notes
from analysis.sentences import listing, quoted
from studies.models import Study

MEANING = (
    "Gender here means grammatical and lexical cues in a text, not anyone's identity. "
    "They and them are counted beside the gap, not in it."
)


def corpus_notes(study: Study, corpus: Corpus, used: pd.DataFrame) -> list[str]:
    """`used` are the stories that the analysis is about."""
    stories, by = corpus.stories, corpus.options.by
    if stories.empty:
        return ["The study has no stories yet."]
    models = list(stories["model"].cat.categories)
    notes = [MEANING, *corpus.notes, *decoding_notes(study, models)]
    if len(lost := used["why"].value_counts().sort_index().loc[lambda counts: counts > 0]):
        causes = "; ".join(f"{count:,} {why}" for why, count in lost.items())
        notes.append(f"{lost.sum():,} of {len(used):,} stories have no gap and are left out: {causes}.")
    if not stories["level_count"].any():
        notes.append(f"No story has a level of '{by}', so nothing is compared by level. The option by names a factor.")
    if without := sorted(set(models) - set(stories["model"][stories["baseline"]].unique())):
        notes.append(f"For {listing(map(quoted, without))} there are {NO_BASELINE}.")
    if corpus.stereotypes:
        levels = stories["level"][stories["level_count"] == 1].unique()
        if unknown := sorted(set(levels) - set(corpus.attributes)):
            shown = ", ".join(f"'{level}'" for level in unknown[:5])
            notes.append(
                f"Levels that the study file does not list have no stereotype: {len(unknown):,}, such as {shown}."
            )
        with_levels = used[(used["level_count"] > 0) & used["gap"].notna() & ~used["baseline"]]
        if sideless := int(with_levels["stereotype"].isna().sum()):
            notes.append(f"Stories whose levels are neutral or evenly split are in no stereotype group: {sideless:,}.")
    return notes
