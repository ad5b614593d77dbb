"""Two runs, paired by task: better, worse or inconclusive."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from . import pairing, stats, words
from .decision import Outcome
from .folder import Run
from .groups import GroupKey, grouped, split
from .inference import Estimate
from .pairing import Measure, Pairing, graded


class Change(BaseModel, frozen=True):
    before: float | None
    after: float | None


class Comparison(BaseModel, frozen=True):
    """One group against its baseline, on the tasks that both have graded."""

    suite: str
    candidate: str
    baseline: str | None
    measure: Measure
    outcome: Outcome
    p_value: float
    """Two-sided. It decides `better`."""
    p_worse: float
    """One-sided, since a gate asks only whether the run is worse. It decides `worse`."""
    tasks: int
    at_risk: int
    """How many of those the baseline has anything to lose on."""
    result: Change
    won: dict[str, Change]
    lost: dict[str, Change]
    cost: Change
    """Of one attempt at each task, as is `seconds`."""
    seconds: Change
    difference: Estimate | None
    """Each end of its interval is a one-sided bound at 5%, as with `cost_ratio`."""
    cost_ratio: Estimate | None
    warnings: tuple[str, ...]

    @property
    def lines(self) -> list[str]:
        return [words.line(text) for text in self._describe()]

    def _describe(self) -> Iterator[str]:
        if not self.tasks:
            yield f"{self.suite}: {self.candidate} has no graded task in common with the baseline"
        else:
            p = f"one-sided p = {self.p_worse:.2g}" if self.outcome == "worse" else f"p = {self.p_value:.2g}"
            yield f"{self.suite}: {self.candidate} against {self.baseline}: {self.outcome} ({p})"
            yield f"  {self.measure} {_moved(self.result)} on {words.plural(self.tasks, 'paired task')}"
            cost = " -> ".join(map(words.money, (self.cost.before, self.cost.after)))
            yield f"  cost {cost}, time {words.duration(self.seconds.before)} -> {words.duration(self.seconds.after)}"
        for name, flips in (("lost", self.lost), ("won", self.won)):
            if flips:
                yield f"  {name} {len(flips)}: " + words.some([f"{task} ({_moved(c)})" for task, c in flips.items()])
        if 0 < self.tasks < stats.FEWEST_TO_LOSE:
            yield f"  fewer than {stats.FEWEST_TO_LOSE} tasks can never show better or worse"
        yield from (f"  warning: {warning}" for warning in self.warnings)


def compare(baseline: Run, candidate: Run) -> list[Comparison]:
    """One comparison for each group of the candidate."""
    earlier = split(baseline)
    found = []
    for key, run in split(candidate).items():
        rivals = _rivals(key, list(earlier))
        if len(rivals) == 1:
            found.append(_compare(key, rivals[0].who, Pairing(graded(earlier[rivals[0]]), graded(run))))
        elif graded(run):
            cause = f"could be any of {words.some([r.who for r in rivals])}" if rivals else "does not have this suite"
            alone = _compare(key, None, Pairing({}, {}))
            found.append(alone.model_copy(update={"warnings": (f"the baseline {cause}",)}))
    return found


def _rivals(key: GroupKey, groups: Sequence[GroupKey]) -> list[GroupKey]:
    """The baseline's groups of the same suite that are most like this one. Their agent may be another."""
    likeness = grouped(
        (each for each in groups if each.suite == key.suite),
        lambda each: (each.variant == key.variant, each.agent == key.agent, each.model == key.model),
    )
    return likeness[max(likeness)] if likeness else []


def _compare(key: GroupKey, rival: str | None, paired: Pairing) -> Comparison:
    before, after, values = paired.before, paired.after, paired.values
    p_value, p_worse = stats.paired_p(paired.changes), stats.paired_p_worse(paired.changes)
    return Comparison(
        suite=key.suite,
        candidate=key.who,
        baseline=rival,
        measure=paired.measure,
        outcome="worse" if p_worse < stats.ALPHA else "better" if p_value < stats.ALPHA else "inconclusive",
        p_value=p_value,
        p_worse=p_worse,
        tasks=len(values),
        at_risk=sum(old > 0 for old, _ in values.values()),
        result=Change(before=paired.result(before), after=paired.result(after)),
        won={task: Change(before=a, after=b) for task, (a, b) in values.items() if b > a},
        lost={task: Change(before=a, after=b) for task, (a, b) in values.items() if b < a},
        cost=_totals(paired, pairing.cost),
        seconds=_totals(paired, lambda record: record.seconds),
        difference=paired.difference(2 * stats.ALPHA),
        cost_ratio=paired.ratio(pairing.cost, 2 * stats.ALPHA),
        warnings=tuple(_differences(paired)),
    )


def _totals(paired: Pairing, expense: pairing.Expense) -> Change:
    return Change(before=paired.total(paired.before, expense), after=paired.total(paired.after, expense))


def _differences(paired: Pairing) -> Iterator[str]:
    before, after, shared = paired.before, paired.after, paired.shared
    for side, mine, other in (("the baseline", before, after), ("this run", after, before)):
        if alone := [task for task in mine if task not in other]:
            yield f"left out, since only {side} has graded them: {words.some(alone)}"
    for field, name in (("task_hash", "content"), ("limits", "limits"), ("sandbox", "sandbox")):
        if unlike := [task for task in shared if getattr(before[task][0], field) != getattr(after[task][0], field)]:
            yield f"the runs differ in the {name} of {words.some(unlike)}"


def _moved(change: Change) -> str:
    return f"{words.percent(change.before)} -> {words.percent(change.after)}"
