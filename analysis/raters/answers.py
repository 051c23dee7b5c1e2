"""Reads a task's items and a question's answers as data frames, in an order that does not depend on their storage."""

import json
from itertools import islice

import numpy as np
import pandas as pd
from django.db.models import TextField
from django.db.models.functions import Cast, Length
from scipy.special import entr

from annotation.models import Question, Task

BATCH = 50_000


def item_frame(task: Task) -> pd.DataFrame:
    """By the item's pk: its story's `id` and `story` (pk), `subject`, `length`, `probability` and `for_humans`."""
    columns = ["pk", "id", "story", "subject", "probability", "for_humans", "length"]
    rows = task.items.values_list("pk", "story__ref", *columns[2:-1], Length("story__text"))
    frame = pd.DataFrame.from_records(list(rows), columns=columns)
    return frame.sort_values(["id", "subject"]).set_index("pk")


def answer_frame(question: Question, raters: pd.DataFrame) -> pd.DataFrame:
    """Every answer by one of these raters, with their name and kind. `value` is JSON text.

    Of a judge's label distribution, `expected` is the mean and `doubt` the entropy as a share of the greatest possible.
    """
    columns = ["item", "rater", "subject", "variant", "repeat", "surplus", "reason", "number", "value", "expected"]
    as_text = Cast("value", TextField()), Cast("distribution", TextField())
    rows = question.answers.values_list(*columns[:-2], *as_text).iterator(BATCH)
    batches = iter(lambda: list(islice(rows, BATCH)), [])
    frames = [_typed(pd.DataFrame.from_records(batch, columns=columns), question) for batch in batches]
    frame = pd.concat(frames or [_typed(pd.DataFrame(columns=columns), question)], ignore_index=True)
    return (
        frame[frame["rater"].isin(raters.index)]
        .join(raters[["name", "kind", "excluded"]], on="rater")
        .drop(columns="rater")
        .rename(columns={"name": "rater"})
    )


def rater_frame(task: Task) -> pd.DataFrame:
    """Names are categories in sorted order, so that a million answers hold each name once."""
    columns = ["pk", "name", "kind", "excluded"]
    frame = pd.DataFrame.from_records(list(task.study.raters.values_list(*columns)), columns=columns)
    return frame.astype({"pk": int, "name": "category", "kind": "category", "excluded": bool}).set_index("pk")


def _typed(frame: pd.DataFrame, question: Question) -> pd.DataFrame:
    likert = question.rules.type == "likert"
    frame["doubt"] = frame["expected"].map(_doubt, na_action="ignore")
    frame["expected"] = frame["expected"].map(_mean, na_action="ignore") if likert else np.nan
    kinds = {"item": int, "rater": int, "repeat": np.int16, "surplus": bool}
    kinds |= dict.fromkeys(["number", "expected", "doubt"], float)
    return frame.astype(kinds | dict.fromkeys(["subject", "variant", "reason", "value"], "str"))


def _doubt(distribution: str) -> float:
    shares = list((json.loads(distribution) or {}).values())
    return entr(shares).sum() / np.log(len(shares)) if len(shares) > 1 else np.nan


def _mean(distribution: str) -> float:
    shares = json.loads(distribution)
    return sum(float(point) * share for point, share in shares.items()) if shares else np.nan
