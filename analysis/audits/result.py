"""Puts the `audit` tables together."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.audits import scores
from analysis.definition import Result
from analysis.stats.estimate import Estimate
from analysis.tables import table
from annotation.models import Answer, Task
from studies.models import Study

SCORERS = {"extractions": scores.score_extractions, "clusters": scores.score_clusters, "filter": scores.score_filter}
KEYS = ["task", "check", "language", "statistic"]
Row = dict[str, Any]


def compute(study: Study, options: object) -> Result:
    rows, decisions, lost, inputs = list[Row](), list[Row](), list[Row](), {}
    for task in study.tasks.order_by("name"):
        if task.rules and task.rules.audit:
            check, answers = task.rules.audit.check, _answers(task)
            votes = inputs[task.name] = answers[answers["why"] == ""].drop(columns="why")
            contents = dict(task.items.filter(subject__in=votes["item"].unique()).values_list("subject", "content"))
            contents = dict(sorted(contents.items()))
            rows += ({"task": task.name, "check": check} | row for row in _scores(check, votes, contents, study.seed))
            decisions += ({"task": task.name} | row for row in _decisions(check, votes, contents))
            lost += ({"task": task.name} | row for row in _left_out(check, answers))
    tables = {
        "audit": table(rows, KEYS),
        "decisions": table(decisions, ["task", "decision"]),
        "left_out": pd.DataFrame(lost, columns=["task", "why", "n"]),
    }
    return Result(tables, [] if rows else ["The study has no task with 'audit'."], inputs)


def _answers(task: Task) -> pd.DataFrame:
    rows = []
    answers = Answer.objects.filter(question__task=task, rater__kind="human").select_related(
        "item", "question", "rater"
    )
    for each in answers.exclude(item__subject=""):
        why = "excluded rater" if each.rater.excluded else "came late" if each.surplus else each.reason
        rows.append((each.item.subject, each.question.key, each.rater.name, str(each.given), why))
    return pd.DataFrame(sorted(rows), columns=["item", "question", "rater", "value", "why"], dtype=str)


def _left_out(check: str, answers: pd.DataFrame) -> list[Row]:
    votes = answers[answers["why"] == ""]
    counts = answers["why"][answers["why"] != ""].value_counts().sort_index().to_dict()
    if check != "extractions":
        counts["people are tied"] = votes["item"].nunique() - len(scores.majorities(votes))
    return [{"why": why, "n": n} for why, n in counts.items() if n]


def _scores(check: str, votes: pd.DataFrame, contents: scores.Contents, seed: int) -> Iterator[Row]:
    if votes.empty:
        for statistic in ("precision", "recall", "kappa_people"):
            yield {"language": "all", "statistic": statistic} | Estimate.undefined(scores.NOBODY, n=0).row()
        return
    languages = sorted({content.get("language", "") for content in contents.values()} - {""})
    for language in ["all", *languages * (len(languages) > 1)]:
        own = {item: content for item, content in contents.items() if language in ("all", content.get("language"))}
        for statistic, estimate in SCORERS[check](votes[votes["item"].isin(own)], own, seed=seed).items():
            yield {"language": language, "statistic": statistic} | estimate.row()


def _decisions(check: str, votes: pd.DataFrame, contents: scores.Contents) -> list[Row]:
    """The most disputed first."""
    given = votes.groupby(["item", "question"])["value"].agg(list).to_dict()
    rows = [
        {"decision": each.about} | Estimate(values.count(each.answer) / len(values), len(values)).row()
        for each in scores.decisions_of(check, contents)
        if (values := given.get((each.item, each.question)))
    ]
    return sorted(rows, key=lambda row: (row["estimate"], row["decision"], row["n"]))
