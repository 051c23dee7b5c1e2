"""Chooses the figures of `agreement` and `judge-check`: one panel a question, and a few panels a figure."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from analysis.definition import Plot, Result
from analysis.raters import drawing
from analysis.raters.rated import PEOPLE
from analysis.sentences import quoted

MOST_QUESTIONS = 12


def agreement_plots(result: Result) -> list[Plot]:
    tables = result.tables
    shares = tables["distribution"].dropna(subset="point")
    overall, by_model = shares[shares["by"] == "all"], shares[shares["by"] == "model"]
    by_model = by_model[by_model["kind"] == "human"] if (by_model["kind"] == "human").any() else by_model
    by_model = by_model if by_model["level"].nunique() > 1 else by_model.head(0)
    whose = _whose(by_model)
    against = tables["judges"].rename(columns={"judge": "rater_a"}).assign(rater_b=f"{PEOPLE} (mean)")
    correlations = pd.concat([tables["pairs"], against]).query("statistic == 'spearman'").dropna(subset="estimate")
    return [
        *_bar_plots("likert", "Each rater's answers, with the number of items.", overall),
        *_bar_plots(
            "likert-by-model", f"The answers by {whose} about each model's stories, with the number of items.", by_model
        ),
        *_plots(
            "agreement", "Spearman's correlation between raters. Grey cells have none.", correlations, drawing.heatmaps
        ),
        *_plots(
            "judge-against-people",
            "The people's mean rating, with its 95% interval, for the items that a judge put at each point. "
            "A judge that matches people follows the dotted line.",
            tables["calibration"],
            drawing.calibration,
        ),
    ]


def judge_check_plots(result: Result) -> list[Plot]:
    caption = (
        "How often each judge matches the other people at least as well as a person does, with its 95% interval. "
        "It must lie clear of the best constant answer (dashed)."
    )
    rows = result.tables["alt_test"].dropna(subset="estimate")
    if len(rows) and ((rows["estimate"] - rows["advantage_on_scale"]).abs() > 1e-9).any():
        caption += " Fractional ratings cannot tie, so they meet the constant at their nearest point (open circle)."
    return _plots("alt-test", caption, rows, drawing.advantages)


def _whose(shares: pd.DataFrame) -> str:
    if (shares["kind"] == "human").any():
        return PEOPLE
    return f"the judge {quoted(shares['rater'].iloc[0])}" if shares["rater"].nunique() == 1 else "each judge"


def _bar_plots(name: str, caption: str, rows: pd.DataFrame) -> list[Plot]:
    bars = len(rows.drop_duplicates(["rater", "level"]))
    return _plots(name, caption, rows, drawing.likert_bars, size=max(1, 36 // (bars + 6)))


def _plots(
    name: str, caption: str, rows: pd.DataFrame, draw: Callable[[drawing.Panels], Figure], *, size: int = 6
) -> list[Plot]:
    several = rows["task"].nunique() > 1
    groups = rows.groupby(["task", "question"], sort=False)
    panels = [(f"{question} ({task})" if several else question, part) for (task, question), part in groups]
    if len(panels) > MOST_QUESTIONS:
        caption, panels = f"{caption} Only the first {MOST_QUESTIONS} questions are drawn.", panels[:MOST_QUESTIONS]
    pages = [panels[start : start + size] for start in range(0, len(panels), size)]
    return [
        Plot(f"{name}-{number}" if number > 1 else name, caption, partial(draw, page))
        for number, page in enumerate(pages, 1)
    ]
