"""One section of the report for each result. It knows no analysis by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import pandas as pd
from django.utils.html import escape
from django.utils.safestring import mark_safe

from analysis.catalogue import find_analysis
from analysis.definition import Analysis
from analysis.gender.notes import MEANING
from analysis.report.exhibits import FigureExhibit, TableExhibit, figure_exhibit, table_exhibit
from analysis.results import load_result
from analysis.shading import shading_html
from studies.models import Run

LEADING_FINDINGS = 4
LEFT_OUT = "left_out"
_STATISTICS = re.compile(r"\([^()]*(?:95% CI|\b[npq] (?:[=≤]|&lt;))[^()]*\)")


@dataclass
class Numbering:
    figures: Iterator[int] = field(default_factory=lambda: count(1))
    tables: Iterator[int] = field(default_factory=lambda: count(1))


@dataclass(frozen=True)
class Section:
    run: Run
    title: str
    options: str
    """Those that differ from the defaults."""
    outdated: bool
    leading: list[str]
    further: list[str]
    figures: list[FigureExhibit]
    shadings: list[str]
    tables: list[TableExhibit]
    notes: list[str]
    """Apart from what gender means here, which the report says once."""
    left_out: pd.DataFrame | None
    methods: list[str]
    references: tuple[str, ...]

    @property
    def open_table(self) -> int | None:
        """The number of the first table that has a figure to show."""
        defined = (
            table for table in self.tables if not all(any(cell.undefined for cell in row) for row in table.grid.rows)
        )
        return next((table.number for table in defined), None)


def section_of(run: Run, numbering: Numbering, *, outdated: bool) -> Section:
    analysis, result = find_analysis(run.parameters["analysis"]), load_result(run)
    findings, methods = [_typeset(each) for each in analysis.findings(result)], analysis.methods(result)
    printed = {
        name: frame
        for name, frame in result.tables.items()
        if len(frame) and name not in (LEFT_OUT, *analysis.drawn_tables)
    }
    return Section(
        run=run,
        title=analysis.title,
        options=_changed_options(analysis, result.parameters),
        outdated=outdated,
        leading=findings[:LEADING_FINDINGS],
        further=findings[LEADING_FINDINGS:],
        figures=[figure_exhibit(next(numbering.figures), run, plot) for plot in analysis.plots(result)],
        shadings=[shading_html(shading) for shading in analysis.shadings(result)],
        tables=[
            table_exhibit(
                next(numbering.tables), name, _caption(analysis, name), frame, unprinted=analysis.unprinted_columns
            )
            for name, frame in printed.items()
        ],
        notes=[_typeset(note) for note in result.notes if note != MEANING],
        left_out=result.tables.get(LEFT_OUT),
        methods=methods,
        references=analysis.references if methods else (),
    )


def _typeset(sentence: str) -> str:
    """Intervals and tests in brackets are set lighter, so that the sentence reads first."""
    html = _STATISTICS.sub(r'<span class="aside">\g<0></span>', escape(sentence))
    return mark_safe(re.sub(r"`([^`<]+)`", r"<code>\1</code>", html))


def _caption(analysis: Analysis, table: str) -> str:
    return analysis.captions.get(table) or f"{table.replace('_', ' ').capitalize()}."


def _changed_options(analysis: Analysis, options: dict[str, object]) -> str:
    defaults = {
        name: info.get_default(call_default_factory=True) for name, info in analysis.options.model_fields.items()
    }
    return ", ".join(f"{name}={_as_typed(value)}" for name, value in options.items() if value != defaults.get(name))


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
