"""Gathers each question's answers for an analysis, and counts those that it leaves out."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import level_attributes, story_frame
from analysis.raters.answers import answer_frame, item_frame, rater_frame
from analysis.raters.options import RatingOptions
from analysis.raters.rated import ORDINARY, PEOPLE, Rated
from annotation.judging.values import choices
from annotation.models import Question, Task
from generation.spec import SEPARATOR
from studies.errors import InputError, suggestion
from studies.models import Study

FREE_TEXT = ("text", "list")
LEFT_OUT_COLUMNS = ["task", "question", "rater", "why", "n"]
SNAPSHOT_COLUMNS = ["rater", "kind", "variant", "repeat", "value", "reason"]


@dataclass
class Reading:
    questions: list[Rated] = field(default_factory=list)
    left_out: list[dict[str, Any]] = field(default_factory=list)

    def leave_out(self, keys: dict[str, str], rater: str, why: str, n: int) -> None:
        if n:
            self.left_out.append(keys | {"rater": rater, "why": why, "n": int(n)})

    def left_out_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.left_out, columns=LEFT_OUT_COLUMNS)

    def snapshot(self) -> dict[str, pd.DataFrame]:
        frames = [
            rated.answers[SNAPSHOT_COLUMNS].assign(
                item=rated.items["id"].array.take(rated.answers["item"]), **rated.keys
            )
            for rated in self.questions
        ]
        return {"answers": pd.concat(frames, ignore_index=True)} if frames else {}


def read_ratings(study: Study, options: RatingOptions) -> Reading:
    """A story, item or rater that arrives while this reads is for the next result, which it makes due."""
    stories, reading = _stories(study, options), Reading()
    for task in _tasks(study, options.task):
        items, raters = item_frame(task), rater_frame(task)
        items = items[items["story"].isin(stories.index)].join(stories, on="story")
        for question in task.questions.all():
            answers = answer_frame(question, raters)
            answers = _counted(answers[answers["item"].isin(items.index)], items, question, reading)
            reading.questions += _as_numbers(question, *_numbered(answers, items), options)
    return reading


def _tasks(study: Study, name: str | None) -> list[Task]:
    """An extraction is no rating, so its task is read only when it is named."""
    tasks = {task.name: task for task in study.tasks.order_by("name")}
    if name and name not in tasks:
        raise InputError(f"unknown task '{name}'. {suggestion(name, tasks)}")
    return [tasks[name]] if name else [task for task in tasks.values() if not (task.rules and task.rules.extract)]


def _stories(study: Study, options: RatingOptions) -> pd.DataFrame:
    stories = story_frame(study).set_index("pk")
    if unknown := sorted(set(options.exclude_model) - set(stories["model"])):
        raise InputError(f"unknown model '{unknown[0]}'. {suggestion(unknown[0], stories['model'].unique())}")
    group = _levels(study, stories, options.by) if options.by and options.by != "model" else None
    return stories[["model"]].assign(group=group, wanted=~stories["model"].isin(options.exclude_model))


def _levels(study: Study, stories: pd.DataFrame, by: str) -> pd.Series:
    factors = [column for column in stories if column not in ("id", "prompt", "status")]
    factor, _, attribute = (by, "", "") if by in factors else by.partition(".")
    if factor not in factors:
        raise InputError(f"by: no story has the factor '{factor}'. {suggestion(factor, factors)}")
    attributes = level_attributes(study, factor)
    if attribute and attribute not in (known := sorted({key for each in attributes.values() for key in each})):
        raise InputError(f"by: no level of '{factor}' has '{attribute}'. {suggestion(attribute, known)}")

    def levels_of(cell: str) -> list[str]:
        names = cell.split(SEPARATOR)
        return [(attributes.get(name, {}).get(attribute) if attribute else name) or "(none)" for name in names]

    return stories[factor].map({cell: levels_of(cell) for cell in stories[factor].unique()})


def _counted(answers: pd.DataFrame, items: pd.DataFrame, question: Question, reading: Reading) -> pd.DataFrame:
    """Unscored answers and controls are counted as left out, but stay for the checks of a judge."""
    faults = {
        "model excluded": ~answers["item"].map(items["wanted"]).astype(bool),
        "rater excluded": answers["excluded"],
        "surplus": answers["surplus"],
        "free text": pd.Series(question.rules.type in FREE_TEXT, answers.index),
        "control": ~answers["variant"].isin(ORDINARY),
        "unscored": answers["number"].isna() & answers["value"].isna(),
    }
    why = pd.Series(np.select(list(faults.values()), list(range(len(faults))), -1), answers.index)
    lost = answers[why >= 0].assign(why=why.map(dict(enumerate(faults))).astype("str"))
    lost["why"] = lost["why"].mask(lost["why"] == "unscored", "unscored: " + lost["reason"].replace("", "blank"))
    who = lost["rater"].astype("str").mask(lost["kind"] == "human", PEOPLE)
    for (rater, cause), n in lost.groupby([who, "why"]).size().items():
        reading.leave_out({"task": question.task.name, "question": question.key}, rater, cause, n)
    return answers[~why.isin(range(list(faults).index("control")))]


def _numbered(answers: pd.DataFrame, items: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Number what was answered about: an item, or each character of one."""
    subject, subjects = pd.factorize(answers["subject"], sort=True)
    width = max(len(subjects), 1)
    answered, number = np.unique(items.index.get_indexer(answers["item"]) * width + subject, return_inverse=True)
    answers = answers.assign(item=number).sort_values(["item", "rater", "variant", "repeat"], ignore_index=True)
    return answers, items.iloc[answered // width].reset_index(drop=True)


def _as_numbers(
    question: Question, answers: pd.DataFrame, items: pd.DataFrame, options: RatingOptions
) -> Iterator[Rated]:
    """A multiple choice becomes a yes-or-no question for each option."""
    rules, task = question.rules, question.task
    panels, by = task.rules.judging.panels if task.rules else {}, None if options.by == "model" else options.by

    def rated(name: str, labels: dict[int, str], value: pd.Series) -> Rated:
        score = answers["expected"].where(value.notna()).fillna(value) if options.judge_score == "mean" else value
        kept = answers[["item", "rater", "kind", "variant", "repeat", "reason", "doubt"]]
        kept = kept.assign(value=value, score=score)
        return Rated(task.name, name, labels, rules.type == "likert", items, kept, panels, by)

    given = {text: json.loads(text) for text in answers["value"].dropna().unique()}
    if rules.type == "likert":
        yield rated(question.key, dict(zip(rules.points, rules.labels, strict=True)), answers["number"])
    elif rules.type == "multi_choice":
        for option in rules.options:
            chosen = answers["value"].map({text: float(option in value) for text, value in given.items()})
            yield rated(f"{question.key}: {option}", {0: "not chosen", 1: "chosen"}, chosen.astype(float))
    elif rules.type not in FREE_TEXT:
        labels = list(dict.fromkeys([*choices(rules).values(), *sorted(map(str, given.values()))]))
        place = answers["value"].map({text: labels.index(str(value)) for text, value in given.items()})
        yield rated(question.key, dict(enumerate(labels)), place.astype(float))
