"""A run's failures, grouped by cause and by missed test."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from ..core.record import Record
from .groups import grouped

_MOST_TESTS = 20
_BASELINES = ("noop", "echo", "reference")


class Cause(BaseModel, frozen=True):
    cause: str
    trials: int
    tasks: tuple[str, ...]


class Missed(BaseModel, frozen=True):
    test: str
    trials: int
    tasks: tuple[str, ...]


class Unfair(BaseModel, frozen=True):
    """A task on which every agent missed the same tests. Its prompt may not ask for what they check."""

    suite: str
    task: str
    tests: tuple[str, ...]
    trials: int


def causes(records: Iterable[Record]) -> tuple[Cause, ...]:
    """Each failure once, under its likeliest cause; without a diagnosis, under its reason. The commonest first."""
    failed = (record for record in records if record.verdict == "fail")
    found = grouped(failed, lambda record: record.diagnosis[0] if record.diagnosis else record.reason or "unknown")
    ranked = sorted(found.items(), key=lambda item: -len(item[1]))
    return tuple(Cause(cause=cause, trials=len(some), tasks=_tasks(some)) for cause, some in ranked)


def most_missed(records: Sequence[Record]) -> tuple[Missed, ...]:
    """Those that more than one trial missed."""
    failed = [record for record in records if record.verdict == "fail"]
    counts = Counter(test for record in failed for test in record.tests.missed)
    return tuple(
        Missed(test=test, trials=count, tasks=_tasks(record for record in failed if test in record.tests.missed))
        for test, count in counts.most_common(_MOST_TESTS)
        if count > 1
    )


def likely_unfair(records: Iterable[Record]) -> Iterator[Unfair]:
    """A trial that changed nothing says nothing about any one test, and nor does a task that is simply too hard."""
    graded = (each for each in records if each.verdict in ("pass", "fail") and each.agent not in _BASELINES)
    for (suite, task), trials in grouped(graded, lambda each: (each.suite, each.task)).items():
        tried = [each for each in trials if "no-change" not in each.diagnosis]
        if len(tried) < 2 or any(each.verdict == "pass" for each in trials):
            continue
        common = set.intersection(*(set(each.tests.missed) for each in tried))
        if common and (any(each.tests.passed for each in tried) or len(common) == 1):
            tests = tuple(test for test in tried[0].tests.missed if test in common)
            yield Unfair(suite=suite, task=task, tests=tests, trials=len(tried))


def _tasks(records: Iterable[Record]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(record.task for record in records))
