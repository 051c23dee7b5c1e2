"""What an audit found, in sentences."""

import pandas as pd

from analysis.definition import Result
from analysis.sentences import interval, listing, quoted

_SUBJECTS = {"extractions": "extractions", "clusters": "merged concepts", "filter": "filter's verdicts"}
_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "v_measure": "V-measure",
    "v_measure_shuffled": "V-measure by chance",
    "kappa_model": "kappa with the model",
    "kappa_people": "kappa among people",
}
_METHODS = {
    "extractions": "People checked a random sample of extracted lists. Precision is the share of phrases that they "
    "found supported, and recall sets those against the number that they said were missing; intervals allow for "
    "phrases sharing a list.",
    "clusters": "For a random sample of phrases, people chose which of three nearby concepts, if any, meant the same. "
    "Their majority was compared with the automatic merging by the V-measure (Rosenberg and Hirschberg, 2007).",
    "filter": "People judged a random sample of the exclusivity filter's cases without seeing its verdicts, which were "
    "scored against their majority.",
}


def findings(result: Result) -> list[str]:
    rows, sentences = result.tables["audit"], []
    for (task, check), own in rows[rows["language"] == "all"].groupby(["task", "check"]):
        shown = own[own["statistic"].isin(_NAMES) & own["estimate"].notna()]
        figures = listing(_figure(row) for _, row in shown.iterrows())
        unchecked = f"The {_SUBJECTS[check]} have no audited figure (task {quoted(task)}): {own['reason'].iloc[0]}."
        checked = f"People checked the {_SUBJECTS[check]} (task {quoted(task)}): {figures}."
        sentences.append(checked if figures else unchecked)
    return sentences


def methods(result: Result) -> list[str]:
    return [_METHODS[check] for check in result.tables["audit"].dropna(subset="estimate")["check"].unique()]


def _figure(row: pd.Series) -> str:
    spread = f"{interval(row)}, " if pd.notna(row["ci_low"]) else ""
    return f"{_NAMES[row['statistic']]} {row['estimate']:.2f} ({spread}n = {row['n']:,})".replace(" -", " −")
