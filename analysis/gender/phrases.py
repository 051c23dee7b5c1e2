"""How findings and figures name and pick the rows of a table by model and design."""

import pandas as pd

from analysis.sentences import Row, counted, defined, q_value, quoted, shared_reason, signed, stories_by, with_interval

# Released programs import the general pieces from here too.
__all__ = [
    "Row",
    "counted",
    "defined",
    "design_names",
    "first_per_model",
    "q_value",
    "shared_reason",
    "signed",
    "stereotype_stories",
    "stories_of",
    "with_interval",
]


def stories_of(row: Row) -> str:
    return stories_by(row["model"], quoted(row["design"]) if row["design"] else "")


def stereotype_stories(row: Row) -> str:
    return stories_by(row["model"], "" if row["stereotype"] == "all" else f"{row['stereotype']}-stereotype")


def design_names(designs: pd.Series) -> pd.Series:
    """Imported stories may have no design."""
    return designs.replace("", "all stories" if (designs == "").all() else "no design")


def first_per_model(frame: pd.DataFrame) -> list[Row]:
    """Each model's first row that has a figure, or else its first. The study file's order picks it, not its result."""
    order = frame.assign(_model=pd.factorize(frame["model"])[0], _undefined=frame["estimate"].isna())
    return order.sort_values(["_model", "_undefined"], kind="stable").drop_duplicates("model").to_dict("records")
