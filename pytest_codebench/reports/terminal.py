"""The summary at the end of a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.record import Record
from ..core.text import printable, shorten
from ..runs import words
from ..runs.folder import Run
from ..runs.groups import split
from ..runs.summary import Group, summarize
from . import findings, history, tables
from .tables import Table

_ALL_ROWS = 40  # A larger group gets the short form: counts, and only the first trials that did not pass.
_FEW_ROWS = 10
_MISSED = 60
_CAUSES = 5
_CODES = {"pass": "32", "fail": "31", "error": "1;31", "insufficient": "33", "skipped": "2", "bold": "1", "dim": "2"}


def render(run: Run, *, width: int, color: bool, verbose: bool = False) -> str:
    """With `verbose`, nothing is left out."""
    summary, parts, page = summarize(run), split(run), _Page(width, color, verbose)
    blocks = [list(page.group(group, parts[group.key].records)) for group in summary.groups]
    for title, pairs, lines in tables.lessons(summary.pairs):
        blocks.append([page.paint(title, "bold"), *page.table(pairs), *(f"  {text}" for text in lines)])
    blocks.append(list(page.errors(run.records)))
    if len(summary.groups) > 1:
        blocks.append([page.paint("All results", "bold"), *page.table(tables.leaderboard(summary.groups))])
    blocks += [[page.paint(title, "bold"), *page.table(series)] for title, series in history.tables(run)]
    blocks.append(list(tables.spending(summary)))
    if unfair := tables.first(findings.unfair(summary), None if verbose else _FEW_ROWS):
        blocks.append([page.paint(f"{findings.UNFAIR}:", "insufficient"), *(f"  {text}" for text in unfair)])
    if decision := list(findings.decision_lines(summary)):
        blocks.append([page.paint(decision[0], "bold"), *decision[1:]])
    return "\n\n".join("\n".join(block) for block in blocks if block) or "No trials."


@dataclass(frozen=True)
class _Page:
    width: int
    color: bool
    verbose: bool

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.color and style in _CODES else text

    def group(self, group: Group, records: Sequence[Record]) -> Iterator[str]:
        yield self.paint(words.line(group.key.label), "bold")
        long = len(records) > _ALL_ROWS
        unpassed = [record for record in records if record.verdict not in ("pass", "skipped")]
        shown = unpassed[:_FEW_ROWS] if long and not self.verbose else records
        yield from self.table(tables.trials(shown))
        if long and not self.verbose and len(unpassed) > len(shown):
            yield self.paint(f"  and {len(unpassed) - len(shown)} more that did not pass (-v lists all)", "dim")
        yield from self.missed(group, shown)
        if group.suspect:
            yield "  Suspect:"
            doubts = tables.first(tables.suspicions(group), None if self.verbose else _MISSED)
            yield from (f"    {self.paint(text, 'insufficient')}" for text in doubts)
        if group.failed > 1:
            yield from self.table(findings.causes(group))
            yield from self.table(findings.most_missed(group, None if self.verbose else _CAUSES))
        if long:
            yield from self.table(tables.breakdown([group], "kind"))
        if long and (reasons := Counter(note for each in unpassed for note in (each.reason, *each.notes) if note)):
            yield words.line(f"  Reasons: {', '.join(f'{count} {note}' for note, count in reasons.most_common(8))}")
        score, *rest = tables.facts(group)
        yield f"  {self.paint(score, 'bold')}"
        yield from (f"  {text}" for text in rest)

    def missed(self, group: Group, records: Sequence[Record]) -> Iterator[str]:
        """An id is never cut or wrapped, so that it can be copied."""
        missing = [record for record in records if record.tests.missed and record.verdict != "error"]
        count = sum(len(record.tests.missed) for record in missing)
        nothing_works = group.score == 0 and all(len(each.tests.missed) == each.tests.total for each in missing)
        if nothing_works and count > _FEW_ROWS and not self.verbose:
            yield self.paint("  Missed: every test (-v lists them)", "dim")
            return
        each_gets = None if self.verbose or count <= _MISSED else max(3, _MISSED // len(missing))
        for record in missing:
            yield f"  Missed in {words.line(record.task)}{f' #{record.attempt}' if record.attempt > 1 else ''}:"
            yield from (f"    {self.paint(words.line(test), 'fail')}" for test in record.tests.missed[:each_gets])
            if rest := len(record.tests.missed) - len(record.tests.missed[:each_gets]):
                yield self.paint(f"    and {rest} more (-v lists all)", "dim")

    def errors(self, records: Sequence[Record]) -> Iterator[str]:
        causes = list(tables.errors(records).items())
        for cause, tasks in causes if self.verbose else causes[:_CAUSES]:
            yield self.paint(f"Error in {words.some(tasks, 5)}", "error")
            yield from (f"  {text}" for text in printable(shorten(cause, 1500)).split("\n"))
        if len(causes) > _CAUSES and not self.verbose:
            yield self.paint(f"and {len(causes) - _CAUSES} more causes (-v lists all)", "dim")

    def table(self, table: Table) -> Iterator[str]:
        """Nothing is cut. Notes that do not fit beside their row go below it."""
        rows = [table.head, *table.rows] if table.rows else []
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = zip(table.head, row, widths, table.numeric, strict=True)
            text = "".join(f"  {self.cell(*cell)}" for cell in cells if cell[0] != "notes")
            if table.head[-1] == "notes" and (note := row[-1]):
                fits = sum(width + 2 for width in widths[:-1]) + len(note) + 2 <= self.width
                text = f"{text}  {note}" if fits else f"{text}\n    {note}" if row is not table.head else text
            yield self.paint(text.rstrip(), "dim") if row is table.head else text.rstrip()

    def cell(self, column: str, text: str, width: int, numeric: bool) -> str:
        padded = text.rjust(width) if numeric else text.ljust(width)
        return self.paint(padded, text) if column == "verdict" else padded
