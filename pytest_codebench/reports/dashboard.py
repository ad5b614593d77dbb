"""report.html: one file, with no scripts and nothing to fetch. Trials that do not fit go on pages beside it."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from ..core.record import Planned, Record, TrialKey
from ..core.storage import cache_home, write_atomically
from ..core.text import digest, printable, shorten
from ..runs import words
from ..runs.folder import Run
from ..runs.gates import GateResult
from ..runs.groups import group_of, grouped
from ..runs.summary import Group, Summary, summarize
from . import charts, findings, history, tables
from .exhibits import Exhibits, exhibits
from .repository import repositories

PANELS = 1_000
"""How many trials can be opened on the page. Those that did not pass come first."""
EMBEDDED = 500
"""How many of those have their diff, logs and transcript on the page."""

_EMBEDDED_CHARACTERS = 4_000_000
_ORDERED_ROWS = 40
_TRIALS_A_PAGE = 100
_TEMPLATES = Path(__file__).with_name("templates")


class Panel(NamedTuple):
    number: int
    record: Record
    exhibits: Exhibits | None


class Page(NamedTuple):
    """Further trials, in a file of their own."""

    address: str
    title: str
    records: Sequence[Record]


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
    """The one file by itself."""
    return _dashboard(run, gate, summary or summarize(run), list(_panels(run)), [])


def write(path: Path, run: Run, gate: GateResult | None = None, summary: Summary | None = None) -> None:
    """With the pages that it takes for every trial to be opened."""
    shown, folder = list(_panels(run)), path.with_name(f"{path.stem}-trials")
    whole = {panel.record.key for panel in shown if panel.exhibits or not panel.record.folder}
    more = list(_pages([record for record in run.records if record.key not in whole], folder.name))
    for page in more:
        panels = {each.key: Panel(number, each, exhibits(run, each)) for number, each in enumerate(page.records)}
        text = _environment().get_template("more.html").render(title=page.title, home=path.name, panels=panels)
        folder.mkdir(exist_ok=True)
        write_atomically(path.parent / page.address, text.encode(errors="replace"))
    write_atomically(path, _dashboard(run, gate, summary or summarize(run), shown, more).encode(errors="replace"))


def _pages(records: Sequence[Record], folder: str) -> Iterator[Page]:
    for number, start in enumerate(range(0, len(records), _TRIALS_A_PAGE), 1):
        some = records[start : start + _TRIALS_A_PAGE]
        yield Page(f"{folder}/{number}.html", f"{some[0].task} to {some[-1].task}", some)


def _dashboard(run: Run, gate: GateResult | None, summary: Summary, shown: list[Panel], more: list[Page]) -> str:
    panels = {panel.record.key: panel for panel in shown}
    links = {
        record.key: f"{quote(page.address)}#trial-{number}"
        for page in more
        for number, record in enumerate(page.records)
    }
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
        history=list(history.charts(run)),
        more=more,
        links=links,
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
    environment.globals["style"] = (_TEMPLATES / "dashboard.css").read_text(encoding="utf-8")
    environment.globals.update(tables=tables, group_of=group_of, charts=charts, findings=findings, words=words)
    return environment
