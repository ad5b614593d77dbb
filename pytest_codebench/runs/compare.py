"""Two runs, paired by task: better, worse or inconclusive."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel

from ..core.record import Record
from . import stats, words
from .folder import Run
from .groups import GroupKey, grouped, split

Tasks = Mapping[str, Sequence[Record]]


class Change(BaseModel, frozen=True):
    before: float | None
    after: float | None


class Comparison(BaseModel, frozen=True):
    """One group against its baseline, on the tasks that both have graded."""

    suite: str
    candidate: str
    baseline: str | None
    measure: Literal["score", "pass rate"]
    outcome: Literal["better", "worse", "inconclusive"]
    p_value: float
    tasks: int
    at_risk: int
    """How many of those the baseline has anything to lose on."""
    result: Change
    won: dict[str, Change]
    lost: dict[str, Change]
    cost: Change
    """Of one attempt at each task, as is `seconds`."""
    seconds: Change
    warnings: tuple[str, ...]

    @property
    def lines(self) -> list[str]:
        return [words.line(text) for text in self._describe()]

    def _describe(self) -> Iterator[str]:
        if not self.tasks:
            yield f"{self.suite}: {self.candidate} has no graded task in common with the baseline"
        else:
            yield f"{self.suite}: {self.candidate} against {self.baseline}: {self.outcome} (p = {self.p_value:.2g})"
            yield f"  {self.measure} {_moved(self.result)} on {words.plural(self.tasks, 'paired task')}"
            cost = " -> ".join(map(words.money, (self.cost.before, self.cost.after)))
            yield f"  cost {cost}, time {words.duration(self.seconds.before)} -> {words.duration(self.seconds.after)}"
        for name, flips in (("lost", self.lost), ("won", self.won)):
            if flips:
                yield f"  {name} {len(flips)}: " + words.some([f"{task} ({_moved(c)})" for task, c in flips.items()])
        if 0 < self.tasks < stats.FEWEST_TASKS:
            yield f"  fewer than {stats.FEWEST_TASKS} tasks can never show better or worse"
        yield from (f"  warning: {warning}" for warning in self.warnings)


def compare(baseline: Run, candidate: Run) -> list[Comparison]:
    """One comparison for each group of the candidate."""
    earlier = split(baseline)
    found = []
    for key, run in split(candidate).items():
        rivals = _rivals(key, list(earlier))
        if len(rivals) == 1:
            found.append(_compare(key, rivals[0].who, _graded(earlier[rivals[0]]), _graded(run)))
        elif _graded(run):
            cause = f"could be any of {words.some([r.who for r in rivals])}" if rivals else "does not have this suite"
            alone = _compare(key, None, {}, {})
            found.append(alone.model_copy(update={"warnings": (f"the baseline {cause}",)}))
    return found


def _rivals(key: GroupKey, groups: Sequence[GroupKey]) -> list[GroupKey]:
    """The baseline's groups of the same suite that are most like this one. Their agent may be another."""
    likeness = grouped(
        (each for each in groups if each.suite == key.suite),
        lambda each: (each.variant == key.variant, each.agent == key.agent, each.model == key.model),
    )
    return likeness[max(likeness)] if likeness else []


def _graded(run: Run) -> Tasks:
    return grouped((each for each in run.records if each.verdict not in ("error", "skipped")), lambda each: each.task)


def _compare(key: GroupKey, rival: str | None, before: Tasks, after: Tasks) -> Comparison:
    shared = [task for task in after if task in before]
    scored = any(after[task][0].scoring == "scored" for task in shared)
    values = {task: (_value(before[task], scored), _value(after[task], scored)) for task in shared}
    differences = [new - old for old, new in values.values()]
    p_value = stats.paired_p(differences)
    old, new = ([side[task] for task in shared] for side in (before, after))
    return Comparison(
        suite=key.suite,
        candidate=key.who,
        baseline=rival,
        measure="score" if scored else "pass rate",
        outcome="inconclusive" if p_value >= stats.ALPHA else "better" if sum(differences) > 0 else "worse",
        p_value=p_value,
        tasks=len(shared),
        at_risk=sum(old > 0 for old, _ in values.values()),
        result=Change(before=_result(old, scored), after=_result(new, scored)),
        won={task: Change(before=a, after=b) for task, (a, b) in values.items() if b > a},
        lost={task: Change(before=a, after=b) for task, (a, b) in values.items() if b < a},
        cost=Change(before=_cost(old), after=_cost(new)),
        seconds=Change(before=_seconds(old), after=_seconds(new)),
        warnings=tuple(_differences(before, after, shared)),
    )


def _value(attempts: Sequence[Record], scored: bool) -> float:
    values = [each.score if scored and each.score is not None else float(each.verdict == "pass") for each in attempts]
    return round(sum(values) / len(values), 9)


def _result(tasks: Sequence[Sequence[Record]], scored: bool) -> float | None:
    """A score weighs each task by its tests, as the run's own score does."""
    weights = [max(1, *(each.tests.total for each in task)) if scored and not task[0].parts else 1 for task in tasks]
    return stats.ratio(sum(_value(task, scored) * w for task, w in zip(tasks, weights, strict=True)), sum(weights))


def _cost(tasks: Sequence[Sequence[Record]]) -> float | None:
    return stats.total(stats.mean(each.usage.cost for each in task) for task in tasks)


def _seconds(tasks: Sequence[Sequence[Record]]) -> float | None:
    return stats.total(stats.mean(each.seconds for each in task) for task in tasks)


def _differences(before: Tasks, after: Tasks, shared: Sequence[str]) -> Iterator[str]:
    for side, mine, other in (("the baseline", before, after), ("this run", after, before)):
        if alone := [task for task in mine if task not in other]:
            yield f"left out, since only {side} has graded them: {words.some(alone)}"
    for field, name in (("task_hash", "content"), ("limits", "limits"), ("sandbox", "sandbox")):
        if unlike := [task for task in shared if getattr(before[task][0], field) != getattr(after[task][0], field)]:
            yield f"the runs differ in the {name} of {words.some(unlike)}"


def _moved(change: Change) -> str:
    return f"{words.percent(change.before)} -> {words.percent(change.after)}"
