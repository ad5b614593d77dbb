"""What the terminal, Markdown and HTML reports all say, as plain text that each lays out in its own way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.record import Record
from ..runs import words
from ..runs.groups import GroupKey, group_of, grouped
from ..runs.lessons import Arm, Pair, effect
from ..runs.summary import Group, Rate, Summary

URGENCY = {"error": 0, "fail": 1, "insufficient": 2, "pass": 3, "skipped": 4}
_TEXT_COLUMNS = {"suite", "agent", "task", "verdict", "notes", "pair", "parts", "kind", "tag", "rule"}
_TEXT_COLUMNS |= {"cause", "meaning", "most missed", "run", "started"}


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def numeric(self) -> list[bool]:
        return [name not in _TEXT_COLUMNS for name in self.head]


def table(rows: Iterable[dict[str, str]]) -> Table:
    """Columns that are empty in every row are left out."""
    listed = list(rows)
    head = [name for name in (listed[0] if listed else ()) if any(row[name] for row in listed)]
    return Table(head, [[words.line(row[name]) for name in head] for row in listed])


def ranked(groups: Iterable[Group]) -> list[Group]:
    """Suite by suite, the best first."""
    suites = grouped(groups, lambda group: group.suite).values()
    return [g for some in suites for g in sorted(some, key=lambda g: (-(g.headline or 0), -(g.pass_rate or 0)))]


def leaderboard(groups: Iterable[Group]) -> Table:
    return table(
        {
            "suite": group.suite,
            "agent": group.key.who,
            "score": words.percent(group.score),
            "tests": f"{group.tests_passed}/{group.tests_total}",
            "passed": f"{group.passed}/{group.planned - group.skipped}",
            "95% interval": words.span(group.interval),
            "without suspect": _unsuspected(group) if group.suspect_passes else "",
            "errors": str(group.errors or ""),
            "unfinished": str(group.unfinished or ""),
            "tokens": words.amount(group.usage.tokens) if group.usage.tokens != 0 else "",
            "cost": cost(group) if group.usage.tokens != 0 or group.known_cost else "",
            "time": words.duration(group.seconds),
            "notes": "self-reported usage" if group.self_reported else "",
        }
        for group in ranked(groups)
    )


def _unsuspected(group: Group) -> str:
    return f"{group.passed - group.suspect_passes}/{group.planned - group.skipped}"


def first(lines: Sequence[str], limit: int | None) -> list[str]:
    shown = lines[:limit]
    return [*shown, f"and {len(lines) - len(shown):,} more"] if len(shown) < len(lines) else list(shown)


def suspicions(group: Group) -> list[str]:
    return [
        words.line(f"{each.task}{f' #{each.attempt}' if each.attempt > 1 else ''}: {words.finding(each)}")
        for each in group.suspect
    ]


def trials(records: Sequence[Record]) -> Table:
    repeated = any(record.attempt > 1 for record in records)
    metered = any(record.turns or record.usage.tokens for record in records)
    priced = any(record.usage.cost for record in records)
    return table(
        {
            "task": f"{record.task} #{record.attempt}" if repeated else record.task,
            "verdict": record.verdict,
            "tests": f"{record.tests.passed}/{record.tests.total}" if record.tests.total else "-",
            "turns": words.amount(record.turns) if metered else "",
            "tokens": words.amount(record.usage.tokens) if metered else "",
            "cost": words.money(record.usage.cost) if priced else "",
            "time": words.duration(record.seconds),
            "notes": ", ".join(notes(record)),
        }
        for record in records
    )


def notes(record: Record) -> list[str]:
    stop = record.stop if record.stop not in ("done", "error") else None
    described = (
        f"{'model-judged' if name == 'judge' else name} {words.percent(value)}"
        for name, value in record.descriptive.items()
    )
    why = (record.reason, *record.diagnosis[:1], "suspect" if record.suspect else None, words.put_back(record))
    found = (*why, *record.notes, stop, f"round {record.round}" if record.round > 1 else None, *described)
    return [note for note in dict.fromkeys(found) if note]


def about(record: Record) -> str:
    """One trial in two or three lines."""
    source = " (self-reported)" if record.usage_source == "self-reported" else ""
    lines = (
        (group_of(record).label, f"attempt {record.attempt}", record.sandbox and f"sandbox {record.sandbox}"),
        (
            f"{record.tests.passed}/{record.tests.total} tests",
            f"{words.amount(record.turns)} turns",
            f"{words.amount(record.usage.tokens)} tokens{source}",
            f"cost {words.money(record.usage.cost)}",
            words.duration(record.seconds),
        ),
        (*notes(record), *record.diagnosis[1:], *(f"{name} {value:.0%}" for name, value in record.parts.items())),
    )
    return "\n".join(" · ".join(filter(None, line)) for line in lines).rstrip()


def cost(group: Group) -> str:
    partly = group.usage.cost is None and group.known_cost
    return f"at least {words.money(group.known_cost)}" if partly else words.money(group.usage.cost)


def facts(group: Group) -> Iterator[str]:
    """The lines that sum a group up."""
    left_out = f", not counting {words.plural(group.uncounted, 'ungraded trial')}" if group.uncounted else ""
    yield f"Score: {group.tests_passed}/{group.tests_total} tests ({words.percent(group.score)}){left_out}"
    passed = f"{group.passed}/{group.planned - group.skipped} {'trials' if len(group.pass_at_k) > 1 else 'tasks'}"
    yield f"Passed: {passed} ({words.percent(group.pass_rate)}, 95% interval {words.span(group.interval)})"
    yield from remarks(group)
    if group.usage.tokens or group.known_cost:
        yield _used(group)


def remarks(group: Group) -> Iterator[str]:
    """What only some groups have to say."""
    if group.suspect_passes:
        yield f"Without suspect passes: {_unsuspected(group)} ({words.percent(group.pass_rate_without_suspect)})"
    if rest := _not_graded(group):
        yield rest
    if (k := max(group.pass_at_k, default=1)) > 1:
        yield f"Repeats: pass@{k} {words.percent(group.pass_at_k[k])}, pass^{k} {words.percent(group.pass_hat_k[k])}"
    if group.flaky:
        yield f"Flaky: {words.line(words.some(group.flaky))}"
    for kind, _, name in (given.partition(":") for given in group.unused):
        yield words.line(f"Warning: the agent never used the {'skill' if kind == 'skill' else 'MCP server'} {name}")
    if len(levels := group.breakdowns.get("difficulty", {})) > 1:
        yield _ladder(levels)
    if group.highest_tier is not None:
        highest, unbroken = group.highest_tier or "none", group.highest_unbroken_tier or "none"
        yield f"Highest tier passed: {highest}, highest unbroken tier: {unbroken}"


def _ladder(levels: Mapping[str, Rate]) -> str:
    def first_below(share: float) -> str:
        return next((level for level, rate in levels.items() if rate.passed < share * rate.total), "none")

    rates = ", ".join(f"{level}: {rate.passed}/{rate.total}" for level, rate in levels.items())
    return f"By difficulty: {rates}. First with a miss: {first_below(1)}; first below half: {first_below(0.5)}"


def _not_graded(group: Group) -> str:
    counts = {"insufficient": group.insufficient, "skipped": group.skipped, "unfinished": group.unfinished}
    listed = [f"{count} {name}" for name, count in counts.items() if count]
    if group.errors:
        graded = group.graded_pass_rate
        rate = f" ({words.percent(graded)} of graded trials passed)" if graded is not None else ""
        listed.append(words.plural(group.errors, "error") + rate)
    return f"Also: {', '.join(listed)}" if listed else ""


def _used(group: Group) -> str:
    parts = [f"{words.amount(group.usage.tokens)} tokens", "cost unknown" if cost(group) == "?" else cost(group)]
    if group.cost_per_solved:
        parts.append(f"{words.money(group.cost_per_solved)} a solved task")
    if group.tokens_per_second:
        parts.append(f"{words.amount(group.tokens_per_second)} output tokens a second")
    return f"Used: {', '.join(parts)}{' (self-reported)' if group.self_reported else ''}"


def spending(summary: Summary) -> Iterator[str]:
    """What was spent beyond the groups' own figures."""

    def amounts(tokens: int | None, dollars: float | None) -> str:
        return f"{words.amount(tokens)} tokens, {'cost unknown' if dollars is None else words.money(dollars)}"

    beyond, whole = summary.unrecorded, summary.usage
    if beyond.usage.tokens:
        yield f"Also spent: {amounts(beyond.usage.tokens, beyond.usage.cost)}, on trials cut short or on the judge"
        yield f"Spent in all: {amounts(whole.tokens, whole.cost)}"
    if beyond.presumed_tokens:
        presumed = amounts(beyond.presumed_tokens, beyond.presumed_cost or None)
        yield f"Perhaps also billed: up to {presumed}, for requests that got no token count"


def breakdown(groups: Sequence[Group], by: str, limit: int = 30) -> Table:
    """One suite's pass rates by kind, tag, difficulty or rule, a column for each agent. Empty if it adds nothing."""
    sizes = {name: rate.total for group in groups for name, rate in group.breakdowns[by].items()}
    whole = {group.planned - group.skipped for group in groups} if by != "rule" else set()
    names = sorted((name for name in sizes if sizes[name] not in whole), key=lambda name: -sizes[name])[:limit]
    if by == "difficulty":
        names.sort()

    def cell(group: Group, name: str) -> str:
        rate = group.breakdowns[by].get(name)
        return f"{rate.passed}/{rate.total} ({words.span(rate.interval)})" if rate else "-"

    rows = [[words.line(name), *(cell(group, name) for group in groups)] for name in names]
    return Table([by, *(words.line(group.key.who) for group in groups)], rows)


def lessons(pairs: Sequence[Pair]) -> Iterator[tuple[str, Table, list[str]]]:
    """For each agent: a title, its pairs, and the lines that sum them up."""
    for key, some in grouped(pairs, lambda pair: GroupKey(pair.suite, pair.agent, pair.model, None)).items():
        gain = effect(some)
        lines = [f"Total score: {words.percent(gain.total_score)}"]
        if any(pair.with_lessons and pair.without_lessons for pair in some):
            lines += [
                f"Against no lessons: score {words.signed(gain.delta_vs_no_lesson, '.0%')}, which includes retrieval",
                f"Task B alone: pass rate {words.signed(gain.delta_pass_rate, '.0%')}, "
                f"turns {words.signed(gain.delta_turns, '.1f')}, tokens {words.signed(gain.delta_tokens, ',.0f')}",
            ]
        yield words.line(f"{key.label}, lesson pairs"), table(map(_pair, some)), lines


def _pair(pair: Pair) -> dict[str, str]:
    def score(arm: Arm | None) -> str:
        return words.percent(arm.score) if arm else ""

    shown = pair.with_lessons or pair.without_lessons
    return {
        "pair": f"{pair.after} -> {pair.task}",
        "with lessons": score(pair.with_lessons),
        "without": score(pair.without_lessons),
        "parts": ", ".join(f"{name} {value:.0%}" for name, value in shown.parts.items()) if shown else "",
    }


def errors(records: Iterable[Record]) -> dict[str, list[str]]:
    """Each distinct cause once, with the tasks that it hit."""
    causes = grouped((each for each in records if each.verdict == "error"), lambda e: f"{e.reason}: {e.detail.strip()}")
    return {cause: list(dict.fromkeys(words.line(each.task) for each in hit)) for cause, hit in causes.items()}
