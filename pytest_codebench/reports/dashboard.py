"""report.html: one file, with no scripts and nothing to fetch."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from ..core.record import Planned, Record, TrialKey
from ..core.storage import cache_home
from ..core.text import digest, printable, shorten
from ..runs import words
from ..runs.folder import Run
from ..runs.gates import GateResult
from ..runs.groups import group_of, grouped
from ..runs.summary import Group, Summary, summarize
from . import charts, tables
from .exhibits import Exhibits, exhibits
from .repository import repositories

PANELS = 1_000
"""How many trials can be opened on the page. Those that did not pass come first."""
EMBEDDED = 60
"""How many of those have their diff, logs and transcript on the page."""

_EMBEDDED_CHARACTERS = 4_000_000
_ORDERED_ROWS = 40
_TEMPLATES = Path(__file__).with_name("templates")


class Panel(NamedTuple):
    number: int
    record: Record
    exhibits: Exhibits | None


class Row(NamedTuple):
    task: str
    passed: bool
    cells: list[list[Record | None]]
    """For each agent, its attempts. None is one that did not finish."""


@dataclass(frozen=True)
class Board:
    """One suite's part of the page."""

    suite: str
    groups: list[Group]
    rows: list[Row]
    rows_left_out: int


def render(run: Run, gate: GateResult | None = None, summary: Summary | None = None) -> str:
    summary = summary or summarize(run)
    panels = {panel.record.key: panel for panel in _panels(run)}
    records, plans = {record.key: record for record in run.records}, grouped(run.plan, lambda trial: trial.suite)
    suites = grouped(tables.ranked(summary.groups), lambda group: group.suite)
    page = _environment().get_template("dashboard.html")
    return page.render(
        run=run,
        summary=summary,
        gate=gate,
        boards=[_board(groups, plans[suite], records, panels) for suite, groups in suites.items()],
        panels=panels,
        repositories=list(repositories(run)),
        style=(_TEMPLATES / "dashboard.css").read_text(encoding="utf-8"),
    )


def _needs_a_look(record: Record) -> bool:
    return record.verdict not in ("pass", "skipped") or bool(record.suspect)


def _panels(run: Run) -> Iterator[Panel]:
    # Groups and verdicts take turns, so that one agent's many failures do not crowd out the others'.
    kinds = grouped(run.records, lambda record: (group_of(record), record.verdict, bool(record.suspect))).values()
    queue = [(not _needs_a_look(each), turn, each) for kind in kinds for turn, each in enumerate(kind)]
    room = _EMBEDDED_CHARACTERS
    for number, (_, _, record) in enumerate(sorted(queue, key=lambda entry: entry[:2])[:PANELS]):
        found = exhibits(run, record) if number < EMBEDDED and room > 0 else None
        room -= found.size if found else 0
        yield Panel(number, record, found)


def _board(
    groups: list[Group], plan: Sequence[Planned], records: Mapping[TrialKey, Record], panels: Mapping[TrialKey, Panel]
) -> Board:
    tasks, keys, rows = grouped(plan, lambda trial: trial.task), [group.key for group in groups], []
    for task, trials in tasks.items():
        if len(tasks) <= _ORDERED_ROWS or any(trial.key in panels for trial in trials):
            columns = grouped(trials, group_of)
            cells = [[records.get(trial.key) for trial in columns.get(key, ())] for key in keys]
            passed = all(cell and cell.verdict == "pass" and not cell.suspect for column in cells for cell in column)
            rows.append(Row(task, passed, cells))
    if len(rows) > _ORDERED_ROWS:
        rows.sort(key=lambda row: row.passed)
    return Board(groups[0].suite, groups, rows, len(tasks) - len(rows))


def _as_text(value: object) -> object:
    if type(value) is str:
        return value if value.isprintable() else printable(value)
    return round(value, 2) if isinstance(value, float) else value


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes longer than all else in a short run's reports. A broken cache only costs that."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    settings = digest([jinja2.__version__, sys.version, Path(__file__).read_bytes()])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
        bytecode_cache=_Compiled(str(cache_home() / "templates"), f"{settings}-%s"),
    )
    environment.filters.update({name: getattr(words, name) for name in ("percent", "span", "amount", "money")})
    environment.filters.update(duration=words.duration, plural=words.plural, some=words.some, shorten=shorten)
    environment.globals.update(tables=tables, charts=charts, words=words)
    return environment
