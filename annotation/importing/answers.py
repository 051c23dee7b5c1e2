"""Checks each imported answer against its scale and against the others, and stores the new ones."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.utils import timezone

from annotation.importing.options import RatingOptions
from annotation.importing.values import NOTHING, Given
from annotation.models import Answer, Question, Rater
from studies.bulk import insert_rows
from studies.importing import ImportReport

KEY = ("item", "rater", "question", "repeat", "variant", "subject")
_CARRIED = ("surplus", "seconds", "distribution", "evidence", "raw")
OUTSIDE = "the imported value is outside the scale"


class New(NamedTuple):
    line: int
    given: Given
    reason: str
    details: dict[str, Any]


class Conflict(ValueError):
    """The file gives two different answers for the same rater, item and question."""

    def __init__(self, line: int) -> None:
        self.line = line


class Answers:
    def __init__(
        self, questions: Collection[Question], options: RatingOptions, report: ImportReport, *, exported: bool
    ) -> None:
        self.options, self.report, self.exported = options, report, exported
        rows = Answer.objects.filter(question__in=questions).values_list(*KEY, "number", "value")
        self.stored = {row[:-2]: row[-2:] for row in rows.iterator()}
        self.new: dict[tuple[Any, ...], New] = {}
        self.outside = 0

    def add(
        self, line: int, item: int, rater: Rater, question: Question, given: Given, details: dict[str, Any]
    ) -> None:
        """Raises ValueError."""
        key = (item, rater.pk, question.pk, details["repeat"], details["variant"], details["subject"])
        stored, reason = self.stored.get(key), details["reason"]
        if stored != given and given[0] is not None and (fault := _scale_fault(question, given[0], rater)):
            given, reason = self._outside(given, fault, rater)
        if reason and given != NOTHING and not self.exported:  # a stored reason says why there is no value
            self.report.skipped["reasons given beside a rating"] += 1
            reason = ""
        if (earlier := self.new.get(key)) is None:
            self.new[key] = New(line, given, reason, details)
            return
        if earlier.given != given and self.options.duplicates == "refuse":
            raise Conflict(earlier.line)
        self.report.skipped["repeated ratings"] += 1
        if self.options.duplicates == "last":
            self.new[key] = New(line, given, reason, details)

    def changed_lines(self) -> list[int]:
        return [new.line for key, new in self.new.items() if self.stored.get(key, new.given) != new.given]

    def store(self) -> None:
        now = timezone.now()
        dated = any(new.details["created_at"] for new in self.new.values())
        rows = [
            (*key, *new.given, new.reason, *map(new.details.get, _CARRIED), *[new.details["created_at"] or now][:dated])
            for key, new in self.new.items()
            if key not in self.stored
        ]
        insert_rows(Answer, (*KEY, "number", "value", "reason", *_CARRIED, *["created_at"][:dated]), rows)
        self.report.added, self.report.unchanged = len(rows), len(self.new) - len(rows)
        if self.outside:
            done = "stored as unscored" if self.options.out_of_scale == "blank" else "kept as they are"
            self.report.warnings.append(f"Ratings outside their scale, {done}: {self.outside:,}.")

    def _outside(self, given: Given, fault: str, rater: Rater) -> tuple[Given, str]:
        # A model's value in an export is one that the user already chose to keep.
        if self.options.out_of_scale == "refuse" and not (self.exported and rater.kind == Rater.Kind.MODEL):
            raise ValueError(fault)
        self.outside += 1
        return (NOTHING, OUTSIDE) if self.options.out_of_scale == "blank" else (given, "")


def _scale_fault(question: Question, number: float, rater: Rater) -> str | None:
    points = question.rules.points
    if not points[0] <= number <= points[-1]:
        wider = " If the scale is wider, give it with --scale." if question.imported else ""
        cause = f"{number:g} is outside the scale of '{question.key}', {points[0]} to {points[-1]}."
        return f"{cause} Correct it, or choose --out-of-scale keep or --out-of-scale blank.{wider}"
    if not number.is_integer() and rater.kind == Rater.Kind.HUMAN and not question.imported:
        cause = f"{number:g} lies between two points of '{question.key}', which a person cannot choose."
        return f"{cause} For a model's ratings use --kind model; otherwise --out-of-scale keep or blank."
    return None
