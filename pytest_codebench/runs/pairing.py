"""Two groups' trials, paired by task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..core.record import Record
from . import inference, stats
from .folder import Run
from .groups import grouped
from .inference import Estimate

Tasks = Mapping[str, Sequence[Record]]
Measure = Literal["score", "pass rate", "model-judged score"]
Expense = Callable[[Record], float | None]


def graded(run: Run) -> Tasks:
    return grouped((each for each in run.records if each.verdict not in ("error", "skipped")), lambda each: each.task)


def cost(record: Record) -> float | None:
    return record.usage.cost


def tokens(record: Record) -> float | None:
    return record.usage.tokens


def seconds(record: Record) -> float | None:
    """The agent's own, since the first trial at a task also waits for its install and its reference's tests."""
    return record.seconds if record.agent_seconds is None else record.agent_seconds


@dataclass(frozen=True)
class Pairing:
    """Every figure is over the tasks that both have graded, and each task's attempts count as their mean."""

    before: Tasks
    after: Tasks
    judged: bool = False
    """Compare by the judge's scores, which every trial then has."""

    @cached_property
    def shared(self) -> list[str]:
        return [task for task in self.after if task in self.before]

    @cached_property
    def measure(self) -> Measure:
        if self.judged:
            return "model-judged score"
        return "score" if any(self.after[task][0].scoring == "scored" for task in self.shared) else "pass rate"

    @cached_property
    def values(self) -> dict[str, tuple[float, float]]:
        return {task: (self._value(self.before[task]), self._value(self.after[task])) for task in self.shared}

    @cached_property
    def changes(self) -> list[float]:
        return [new - old for old, new in self.values.values()]

    @cached_property
    def weights(self) -> list[int]:
        return [self._weight([*self.before[task], *self.after[task]]) for task in self.shared]

    def result(self, side: Tasks) -> float | None:
        weights = {task: self._weight(side[task]) for task in self.shared}
        return stats.ratio(sum(self._value(side[task]) * weights[task] for task in weights), sum(weights.values()))

    def total(self, side: Tasks, expense: Expense) -> float | None:
        """Of one attempt at each task."""
        return stats.total(self._means(side, expense))

    def difference(self, alpha: float) -> Estimate | None:
        return inference.difference(self.changes, self.weights, alpha)

    def ratio(self, expense: Expense, alpha: float) -> Estimate | None:
        before, after = self._means(self.before, expense), self._means(self.after, expense)
        if None in before or None in after:
            return None
        return inference.ratio([each or 0 for each in before], [each or 0 for each in after], alpha)

    def _means(self, side: Tasks, expense: Expense) -> list[float | None]:
        return [stats.mean(map(expense, side[task])) for task in self.shared]

    def _value(self, attempts: Sequence[Record]) -> float:
        if self.judged:
            return round(sum(each.descriptive["judge"] for each in attempts) / len(attempts), 9)
        scored = self.measure == "score"
        values = [each.score if scored and each.score is not None else each.verdict == "pass" for each in attempts]
        return round(sum(values) / len(values), 9)

    def _weight(self, attempts: Sequence[Record]) -> int:
        """A score weighs each task by its tests, as the run's own score does."""
        if self.measure != "score" or attempts[0].parts:
            return 1
        return max(1, *(each.tests.total for each in attempts))
