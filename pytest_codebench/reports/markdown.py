"""report.md: short enough for a pull request comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..core.record import Record
from ..core.text import printable, shorten
from ..runs import words
from ..runs.folder import Run
from ..runs.gates import GateResult
from ..runs.groups import grouped, split
from ..runs.summary import Group, Summary, summarize
from . import findings, history, tables
from .repository import Repository, repositories
from .tables import Table

LIMIT = 60_000  # GitHub refuses a comment of more than 65,536 characters.
_ROWS = 30
_MISSED = 60
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;%?+/()^=-]|(?<=[^\W_])_(?=[^\W_])|(?<!www)\.|:(?= )|\$(?=\d)|#(?=\d+$))*", re.I)


def render(run: Run, gate: GateResult | None = None, summary: Summary | None = None) -> str:
    kept, room = [], LIMIT
    for block in filter(None, _blocks(run, gate, summary or summarize(run))):
        if (room := room - len(block) - 2) < 0:
            kept.append("The rest is left out for length; see report.html and results.csv.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def render_gate(gate: GateResult) -> str:
    why = f"\n{_fenced(gate.lines)}\n" if gate.failures or gate.comparisons or gate.cautions else ""
    return f"**Gate {'passed' if gate.passed else 'failed'}**\n{why}"


def decisions(summary: Summary) -> Iterator[str]:
    for contrast in summary.comparisons[:_ROWS]:
        lines = (findings.headline(contrast, summary), findings.figure_line(contrast), *contrast.cautions)
        yield "\n>\n".join(f"> {_sentence(text)}" for text in lines)
    if summary.comparisons:
        yield f"With {findings.method(summary)}."


def _blocks(run: Run, gate: GateResult | None, summary: Summary) -> Iterator[str]:
    yield "## Codebench results"
    yield from decisions(summary)
    yield render_gate(gate).rstrip() if gate else ""
    yield _table(tables.leaderboard(summary.groups)) or "No trials."
    for cause, tasks in list(tables.errors(run.records).items())[:5]:
        yield f"**Error** in {_text(words.some(tasks, 5))}\n\n{_fenced([shorten(cause, 1000)])}"
    yield _list(tables.spending(summary))
    yield _fenced(run.info.gaps()) if run.info.gaps() else ""
    for group in (each for each in summary.groups if each.suspect):
        doubts = _fenced(tables.first(tables.suspicions(group), _ROWS))
        yield f"**Suspect** in {_text(words.line(group.key.label))}\n\n{doubts}"
    if unfair := findings.unfair(summary):
        yield f"**{findings.UNFAIR}**\n\n{_fenced(tables.first(unfair, _ROWS))}"
    for title, series in history.tables(run):
        yield f"{_text(title)}\n\n{_table(series)}"
    parts = split(run)
    for group in tables.ranked(summary.groups):
        yield _folded(group.key.label, _group(group, parts[group.key].records))
    for suite, groups in grouped(summary.groups, lambda group: group.suite).items():
        yield _folded(f"{suite}: breakdowns", (_table(tables.breakdown(groups, by)) for by in groups[0].breakdowns))
    for title, pairs, lines in tables.lessons(summary.pairs):
        yield _folded(title, [_table(pairs), _list(lines)])
    for repository in repositories(run):
        yield _folded(f"Repository: {repository.name}", [_list(repository.facts), _mermaid(repository)])


def _group(group: Group, records: Sequence[Record]) -> Iterator[str]:
    yield _list(tables.facts(group))
    yield _table(findings.causes(group))
    yield _table(findings.most_missed(group, 10))
    shown = records if len(records) <= _ROWS else sorted(records, key=lambda r: tables.URGENCY[r.verdict])[:_ROWS]
    yield _table(tables.trials(shown))
    if len(shown) < len(records):
        yield f"The other {len(records) - len(shown):,} trials are in results.csv."
    if missed := [words.line(f"{record.task}: {test}") for record in shown for test in record.tests.missed]:
        yield f"Missed tests:\n\n{_fenced(tables.first(missed, _MISSED))}"


def _text(text: str) -> str:
    """Anything that could be markup, a link or a mention goes in a code span, where it is none of them."""
    return text if _PLAIN.fullmatch(text) else _code(text)


def _code(text: str) -> str:
    ticks = _fence(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _sentence(text: str) -> str:
    """Word by word, so that only the names in it become code. None may start a list."""
    first, *rest = text.split()
    return " ".join([_text(first) if first[0].isalpha() else _code(first), *map(_word, rest)])


def _word(word: str) -> str:
    return f"{_text(word[:-1])}:" if word.endswith(":") else _text(word)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _fenced(lines: Iterable[str], language: str = "text") -> str:
    text = printable("\n".join(lines))
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"


def _list(lines: Iterable[str]) -> str:
    pairs = (text.partition(": ") for text in lines)
    return "\n".join(f"- {name}: {_text(value)}" for name, _, value in pairs)


def _table(table: Table) -> str:
    def row(cells: Iterable[str]) -> str:
        return "| " + " | ".join(_text(cell).replace("|", "\\|") for cell in cells) + " |"

    rule = "|" + "|".join("--:" if numeric else "---" for numeric in table.numeric) + "|"
    return "\n".join([row(table.head), rule, *map(row, table.rows)]) if table.rows else ""


def _folded(title: str, blocks: Iterable[str]) -> str:
    title = re.sub("[&<>]", lambda match: f"&#{ord(match[0])};", words.line(title))
    body = "\n\n".join(filter(None, blocks))
    return f"<details><summary><code>{title}</code></summary>\n\n{body}\n\n</details>" if body else ""


def _mermaid(repository: Repository) -> str:
    names = (re.sub(r"[^\w ./-]", lambda match: f"#{ord(match[0])};", name) for name in repository.graph.nodes)
    nodes = [f'  n{index}["{name or " "}"]' for index, name in enumerate(names)]
    edges = [f"  n{start} --> n{end}" for start, end, _ in repository.edges]
    return _fenced(["graph LR", *nodes, *edges], "mermaid") if edges else ""
