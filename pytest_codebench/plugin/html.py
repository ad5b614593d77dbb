"""Score, tokens and cost columns, and each trial's diff, in pytest-html's report."""

from collections.abc import Callable
from html import escape
from pathlib import Path

import pytest

from ..core.record import Record
from ..core.text import printable
from ..reports.exhibits import read_diff
from ..runs import words
from ..runs.folder import Run, RunInfo

_COLUMNS = ("score", "tokens", "cost")


class HtmlColumns:
    """pytest-html escapes logs, but not test ids, cells or what these hooks add."""

    def __init__(self, run_folder: Callable[[], Path]) -> None:
        self.run_folder = run_folder

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> None:
        cells[2:2] = [f'<th class="sortable" data-column-type="{name}">{name.title()}</th>' for name in _COLUMNS]

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        if not cells:  # Another plugin has dropped the row.
            return
        record, values = _record(report), ("", "", "")
        if record:
            values = (words.percent(record.score), words.amount(record.usage.tokens), words.money(record.usage.cost))
        name, safe = f'"col-testId">{report.nodeid}', f'"col-testId">{escape(words.line(report.nodeid))}'
        cells[:] = [cell.replace(name, safe) if isinstance(cell, str) else cell for cell in cells]
        cells[2:2] = [f'<td class="col-{n}">{escape(value)}</td>' for n, value in zip(_COLUMNS, values, strict=True)]

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_table_html(self, report: pytest.TestReport, data: list[str]) -> None:
        if (record := _record(report)) and (diff := read_diff(Run(self.run_folder(), RunInfo(), ()), record)):
            data.append(f"{' Diff ':-^80}\n{escape(printable(diff))}")


def _record(report: pytest.TestReport) -> Record | None:
    payload = getattr(report, "codebench", None)
    return Record.model_validate(payload) if payload else None
