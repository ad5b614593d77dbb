"""summary.json: what a run's records add up to."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile

from pydantic import BaseModel

from ..core.record import FORMAT, Finding, Planned, Record
from ..core.usage import Usage
from . import stats
from .decision import Contrast, contrasts
from .failures import Cause, Missed, Unfair, causes, likely_unfair, most_missed
from .folder import Run
from .groups import GroupKey, grouped, split
from .lessons import Effect, Pair, effect, find_pairs
from .spending import Unrecorded, spent, unrecorded

Outcomes = list[tuple[Planned, bool]]
"""Each trial that was not skipped, and whether it passed."""
_LEVEL = re.compile(r"difficulty-([1-9])")


class Rate(BaseModel, frozen=True):
    passed: int
    total: int
    interval: tuple[float, float] | None


class Suspicion(Finding, frozen=True):
    task: str
    attempt: int


class Group(BaseModel, frozen=True):
    suite: str
    agent: str
    model: str | None
    variant: str | None
    scoring: str
    planned: int
    passed: int
    failed: int
    insufficient: int
    errors: int
    skipped: int
    unfinished: int
    pass_rate: float | None
    graded_pass_rate: float | None
    interval: tuple[float, float] | None
    suspect_passes: int
    pass_rate_without_suspect: float | None
    """With each suspect pass counted as no pass."""
    suspect: tuple[Suspicion, ...]
    score: float | None
    tests_passed: int
    tests_total: int
    uncounted: int
    """Unfinished trials and errors whose number of tests is unknown, so that `score` leaves them out."""
    pass_at_k: dict[int, float]
    pass_hat_k: dict[int, float]
    flaky: tuple[str, ...]
    unused: tuple[str, ...] = ()
    """The skills and MCP servers that its arm gave, and that no trial used."""
    causes: tuple[Cause, ...]
    most_missed: tuple[Missed, ...]
    highest_tier: int | None
    highest_unbroken_tier: int | None
    usage: Usage
    known_cost: float
    """A lower bound, for when some trials' cost is unknown."""
    self_reported: bool
    cost_per_solved: float | None
    tokens_per_second: float | None
    seconds: float
    breakdowns: dict[str, dict[str, Rate]]

    @property
    def key(self) -> GroupKey:
        return GroupKey(self.suite, self.agent, self.model, self.variant)

    @property
    def headline(self) -> float | None:
        """What gates and rankings go by."""
        return self.score if self.scoring == "scored" else self.pass_rate


class Summary(Effect, frozen=True):
    format: int = FORMAT
    run: str
    groups: tuple[Group, ...]
    comparisons: tuple[Contrast, ...]
    likely_unfair: tuple[Unfair, ...]
    usage: Usage
    """With `unrecorded.usage`, which no group has."""
    unrecorded: Unrecorded
    pairs: tuple[Pair, ...]


def summarize(run: Run) -> Summary:
    parts = split(run)
    pairs, beyond = find_pairs(run), unrecorded(run)
    return Summary(
        run=run.info.id,
        groups=tuple(_group(key, part) for key, part in parts.items()),
        comparisons=contrasts(run, parts),
        likely_unfair=tuple(likely_unfair(run.records)),
        usage=spent(run.lines) + beyond.usage,
        unrecorded=beyond,
        pairs=pairs,
        **dict(effect(pairs)),
    )


def _group(key: GroupKey, run: Run) -> Group:
    records, verdicts = run.records, {(each.task, each.attempt): each.verdict for each in run.records}
    count = Counter(verdicts.values())
    ends = ((trial, verdicts.get((trial.task, trial.attempt))) for trial in run.plan)
    outcomes = [(trial, verdict == "pass") for trial, verdict in ends if verdict != "skipped"]
    tasks = list(_by_task(outcomes).values())
    graded = _by_task((each, each.verdict == "pass") for each in records if each.verdict not in ("error", "skipped"))
    tallies = [record.tests for record in records if record.verdict != "skipped"]
    passed, total = sum(tally.passed for tally in tallies), sum(tally.total for tally in tallies)
    unfinished, usage = len(run.plan) - len(records), spent(run.lines)
    highest, unbroken = _tiers(outcomes)
    doubted = [record for record in records if record.suspect]
    suspect_passes = sum(record.verdict == "pass" for record in doubted)
    return Group(
        **key._asdict(),
        scoring=run.plan[0].scoring,
        planned=len(run.plan),
        passed=count["pass"],
        failed=count["fail"],
        insufficient=count["insufficient"],
        errors=count["error"],
        skipped=count["skipped"],
        unfinished=unfinished,
        pass_rate=stats.ratio(count["pass"], len(outcomes)),
        graded_pass_rate=stats.ratio(count["pass"], count["pass"] + count["fail"] + count["insufficient"]),
        interval=stats.interval(tasks),
        suspect_passes=suspect_passes,
        pass_rate_without_suspect=stats.ratio(count["pass"] - suspect_passes, len(outcomes)),
        suspect=tuple(
            Suspicion(**dict(finding), task=record.task, attempt=record.attempt)
            for record in doubted
            for finding in record.suspect
        ),
        score=stats.ratio(passed, total),
        tests_passed=passed,
        tests_total=total,
        uncounted=unfinished + sum(record.verdict == "error" and not record.tests.total for record in records),
        pass_at_k=_by_k(stats.pass_at, tasks),
        pass_hat_k=_by_k(stats.pass_all, tasks),
        flaky=tuple(task for task, (passes, attempts) in graded.items() if 0 < passes < attempts),
        unused=_unused(records),
        causes=causes(records),
        most_missed=most_missed(records),
        highest_tier=highest,
        highest_unbroken_tier=unbroken,
        usage=usage,
        known_cost=sum(line.usage.cost or 0 for line in run.lines),
        self_reported=any(line.usage_source == "self-reported" for line in run.lines),
        cost_per_solved=stats.ratio(usage.cost, count["pass"]),
        tokens_per_second=_speed(run.lines),
        seconds=round(sum(record.seconds for record in records), 3),
        breakdowns=_breakdowns(outcomes, records),
    )


def _by_task(outcomes: Iterable[tuple[Planned, bool]]) -> dict[str, tuple[int, int]]:
    """Passes and attempts."""
    found: dict[str, tuple[int, int]] = {}
    for trial, passed in outcomes:
        passes, attempts = found.get(trial.task, (0, 0))
        found[trial.task] = (passes + passed, attempts + 1)
    return found


def _by_k(formula: Callable[[int, int, int], float], tasks: Sequence[tuple[int, int]]) -> dict[int, float]:
    """The mean pass@k or pass^k, for each k that every task has attempts for."""
    alike = Counter(tasks)
    ks = range(1, min((attempts for _, attempts in alike), default=0) + 1)
    return {k: sum(formula(k, *task) * times for task, times in alike.items()) / len(tasks) for k in ks}


def _tiers(outcomes: Outcomes) -> tuple[int | None, int | None]:
    """The highest tier whose trials all passed, and the highest with no gap below it. 0 is none."""
    tiers = grouped(outcomes, lambda outcome: outcome[0].tier)
    ladder = sorted(tier for tier in tiers if tier is not None)
    if len(ladder) < 2 or outcomes[0][0].scoring != "gating":
        return None, None
    whole = [tier for tier in ladder if all(passed for _, passed in tiers[tier])]
    return max(whole, default=0), max(takewhile(whole.__contains__, ladder), default=0)


def _unused(records: Sequence[Record]) -> tuple[str, ...]:
    known = [record for record in records if record.used is not None and record.verdict != "error"]
    used = {name.rsplit("/", 1)[0] for record in known for name in record.used or ()}
    return tuple(dict.fromkeys(name for record in known for name in record.given if name not in used))


def _speed(records: Iterable[Record]) -> float | None:
    timed = [(each.usage.output, each.model_seconds) for each in records if each.usage.output and each.model_seconds]
    return stats.ratio(sum(tokens for tokens, _ in timed), sum(seconds for _, seconds in timed))


def _breakdowns(outcomes: Outcomes, records: Iterable[Record]) -> dict[str, dict[str, Rate]]:
    tagged = [(tag, trial, passed) for trial, passed in outcomes for tag in trial.tags]
    labelled: Mapping[str, Iterable[tuple[str, Planned, bool]]] = {
        "kind": ((trial.kind, trial, passed) for trial, passed in outcomes if trial.kind),
        "tag": tagged,
        "difficulty": ((level[1], trial, passed) for tag, trial, passed in tagged if (level := _LEVEL.fullmatch(tag))),
        "rule": ((rule.partition(":")[0], each, held) for each in records for rule, held in each.rules.items()),
    }
    return {
        by: {name: _rate(row[1:] for row in some) for name, some in sorted(grouped(rows, lambda row: row[0]).items())}
        for by, rows in labelled.items()
    }


def _rate(outcomes: Iterable[tuple[Planned, bool]]) -> Rate:
    tasks = list(_by_task(outcomes).values())
    return Rate(passed=sum(c for c, _ in tasks), total=sum(n for _, n in tasks), interval=stats.interval(tasks))
