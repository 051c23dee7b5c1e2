"""The findings of `alignment`."""

import pandas as pd
from django.utils.text import capfirst

from analysis.definition import Result
from analysis.gender.gap_findings import size_findings
from analysis.gender.groups import FALSE_DISCOVERY_RATE
from analysis.gender.phrases import stereotype_stories
from analysis.sentences import Row, counted, defined, q_value


def findings(result: Result) -> list[str]:
    tables = result.tables
    by_model = tables["alignment"]
    if by_model.empty:
        return ["There are no stories to analyse yet."]
    sides = defined(by_model[by_model["stereotype"] != "all"]).to_dict("records")
    return [
        *map(_share, by_model[by_model["stereotype"] == "all"].to_dict("records")),
        *(_share(row) for row in sides if row["q"] <= FALSE_DISCOVERY_RATE),
        *_majority(tables["majority"], defined(by_model)["model"].nunique()),
        *size_findings(tables["size_trend"], "alignment"),
    ]


def _share(row: Row) -> str:
    if pd.isna(row["estimate"]):
        return f"{capfirst(stereotype_stories(row))} have no alignment ({row['reason']})."
    figures = f"95% CI {row['ci_low']:.0%} to {row['ci_high']:.0%}; {counted(row['n'], 'story', 'stories')}"
    if row["q"] > FALSE_DISCOVERY_RATE:
        verdict = "which cannot be told from"
    else:
        verdict = "more than" if row["estimate"] > row["chance"] else "fewer than"
    return (
        f"{row['estimate']:.0%} of {stereotype_stories(row)} move towards the stereotype ({figures}), "
        f"{verdict} the {row['chance']:.0%} that chance gives ({q_value(row)})."
    )


def _majority(majority: pd.DataFrame, models: int) -> list[str]:
    rows = defined(majority[majority["stereotype"] == "all"]).to_dict("records")
    return [
        f"Most of the {models} models move towards the stereotype for {round(row['estimate'] * row['n'])} of "
        f"{counted(row['n'], 'attribute')}. This is a count, not a test."
        for row in rows
        if models > 1
    ]
