"""The three layouts of a ratings file, each read as a series of single answers.

Long: item, rater, question, value. Wide: item, rater, and a column for each question. Survey: a row for each rater.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from annotation.exporting import LEADING
from annotation.importing import survey
from annotation.importing.options import RatingOptions
from annotation.importing.responses import RESPONSE_ID, conditions, is_qualtrics, question_texts, responses
from studies.importing import TOTALS
from studies.tables import Row, Table, column_key

ITEM_NAMES = ("item", "item_id", "story_id", "storyid", "id", "story")
RATER_NAMES = (
    "rater",
    "rater_id",
    "judge",
    "annotator",
    "annotator_id",
    "coder",
    "prolific_pid",
    "prolific_id",
    "participant",
    "participant_id",
    "worker_id",
    "workerid",
    "worker",
    "pid",
)
VALUE_NAMES = ("value", "rating", "score", "answer", "response")
DETAILS = {"task", "kind", "reason", "repeat", "variant", "subject", "seconds", "created_at", "surplus", "excluded"}
MODEL_NAMES = ("model", "system")
_PROLIFIC_ID = re.compile(r"prolific.?p?id", re.IGNORECASE)
_ABOUT_THE_ROW = re.compile(
    r"(.*_)?(id|prompt|timestamp|date|time|at)|model|system|design|text|story|title|sample|status|unnamed:_\d+|column_\d+"
    r"|e_?mail(_address)?|username|(hit|assignment)id|ip(_address)?|startdate|enddate|ipaddress|progress|duration.*|finished|recordeddate|responseid"
    r"|recipient\w+|externalreference|location(lat|long)itude|distributionchannel|userlanguage|q_\w+"
)


class Entry(NamedTuple):
    row: Row
    item: str
    rater: str
    question: str
    text: str


def is_export(table: Table) -> bool:
    return table.has(*LEADING)


class Layout:
    def __init__(
        self,
        table: Table,
        options: RatingOptions,
        ids: Collection[str],
        is_question: survey.IsQuestion,
        factors: Collection[str],
    ) -> None:
        self.table, self.options, self.is_question = table, options, is_question
        self.ignored = {table.require(name) for name in options.ignore if table.headers.count(name) < 2}
        self.ignored |= {c for c, header in zip(table.columns, table.headers, strict=True) if header in options.ignore}
        self.item = table.require(options.item) if options.item else None if options.items else self._usual(ITEM_NAMES)
        self.raters = [table.require(name) for name in options.rater] or [self._rater_column()]
        self.value = self._usual(VALUE_NAMES) if self.item and table.find("question") else None
        taken = {self.item, self.value, *self.raters, *self.ignored, *conditions(table, options)}
        rest = [column for column in table.columns if column not in taken]
        self.only = set(map(column_key, options.questions))
        self.details = {column_key(c): c for c in rest if (self.value or self._is_detail(c))}
        self.places: dict[str, tuple[str, str]] = {}
        if not self.value:
            rest = [column for column in rest if column not in self.details.values()]
            places = self._wide(rest, factors) if self.item else self._survey(rest, ids)
            self.places = {column: place for column, place in places.items() if self._is_chosen(place[1], column)}
        used = {*self.places, *(c for key, c in self.details.items() if key in DETAILS), table.find("question")}
        self.unread = [column for column in rest if column not in used]

    def entries(self, skipped: Counter[str]) -> Iterator[Entry]:
        for row in responses(self.table, self.options, skipped):
            item, rater = row.get(self.item).strip(), "/".join([row[column].strip() for column in self.raters])
            is_named = rater and (item or not self.item)
            if not is_named and row.values[0].strip().lower() in TOTALS:
                skipped["rows of totals"] += 1
            elif not self.value:
                for column, (own_item, question) in self.places.items():
                    yield Entry(row, own_item or item, rater, question, row[column])
            elif self._is_chosen(row["question"]):
                yield Entry(row, item, rater, row["question"].strip(), row[self.value])
            else:
                skipped["rows for other questions"] += 1

    def describe(self) -> str:
        raters = " and ".join(f"'{column}'" for column in self.raters)
        items = f"items from '{self.item}'" if self.item else f"{len(self.places)} columns that each rate one story"
        return f"Raters from {raters}, {items}."

    def _usual(self, names: tuple[str, ...]) -> str | None:
        free = [name for name in names if self.table.find(name) not in {None, *self.ignored}]
        return self.table.require(free[0]) if free else None

    def _rater_column(self) -> str:
        texts = question_texts(self.table)
        asked = (c for c in self.table.columns if _PROLIFIC_ID.search(texts.get(c, c)))
        found = (
            self._usual(RATER_NAMES) or next(asked, None) or self._usual((*RESPONSE_ID, "Email Address", "Username"))
        )
        hint = "Name the column of raters with --rater."
        if self.table.find("Timestamp"):
            hint += " In an anonymous survey, --rater Timestamp tells the responses apart."
        return found or self.table.require("rater", hint=hint)

    def _is_chosen(self, *names: str) -> bool:
        return not self.only or any(column_key(name) in self.only for name in names)

    def _is_detail(self, column: str) -> bool:
        return column_key(column) in DETAILS and not self._is_wanted(column)

    def _is_wanted(self, column: str) -> bool:
        return self.is_question(column) or column_key(column) in self.only

    def _wide(self, columns: list[str], factors: Collection[str]) -> dict[str, tuple[str, str]]:
        table, texts, about_story = self.table, question_texts(self.table), set(map(column_key, factors))
        for name in self.options.questions:
            table.require(name)
        asked = [
            column
            for column in columns
            if self._is_wanted(column)
            or not (
                self.options.questions
                or column_key(column) in about_story
                or is_about_the_row(column)
                or _PROLIFIC_ID.search(texts.get(column, ""))
            )
        ]
        if not asked:
            raise table.error("no column holds ratings. Name those that do with --questions.", table.header_line)
        for column in asked:
            table.require(column)
        return {c: ("", texts[c] if self.is_question(texts.get(c, "")) else c) for c in asked}

    def _survey(self, columns: list[str], ids: Collection[str]) -> dict[str, tuple[str, str]]:
        table, is_question = self.table, self.is_question
        questions = [column for column in columns if not is_about_the_row(column) or self._is_wanted(column)]
        if self.options.items:
            places = survey.places_by_position(table, questions, self.options.items, is_question)
        else:
            named = [c for c in columns if table.headers[table.columns.index(c)] == c and table.headers.count(c) == 1]
            places = survey.places_by_name(named, ids, is_question)
        if places:
            return places
        if repeats := survey.repeated_questions(table, questions, is_question):
            question, group = next(iter(repeats.items()))
            cause = f"'{question}' is asked {len(group)} times, and only its position tells which story it is about."
            raise table.error(f"{cause} Give the stories' ids in that order: --items ID,ID,…", table.header_line)
        hint = "Name the column of story ids with --item, or name each column ID_QUESTION, such as 007_quality."
        raise table.error(f"there is no column 'item'. {hint}", table.header_line)

    @property
    def blanks(self) -> tuple[str, ...]:
        return ("", "-99") if is_qualtrics(self.table) else ("",)  # Qualtrics' code for "seen, but not answered"


def is_about_the_row(column: str) -> bool:
    """A second column that names the rater is no question: as answers, its ids would be exported."""
    key = column_key(column)
    return bool(_ABOUT_THE_ROW.fullmatch(key) or key in RATER_NAMES or _PROLIFIC_ID.search(key))
