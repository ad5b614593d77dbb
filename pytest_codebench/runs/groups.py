"""Splitting a run into groups: one for each suite, agent, model and variant."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from ..core.record import Planned
from .folder import Run

K = TypeVar("K")
T = TypeVar("T")


class GroupKey(NamedTuple):
    suite: str
    agent: str
    model: str | None
    variant: str | None

    @property
    def who(self) -> str:
        name = f"{self.agent}@{self.model}" if self.model and self.model != self.agent else self.agent
        return f"{name} ({self.variant})" if self.variant else name

    @property
    def label(self) -> str:
        return f"{self.suite}: {self.who}"


def group_of(trial: Planned) -> GroupKey:
    return GroupKey(trial.suite, trial.agent, trial.model, trial.variant)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    found: dict[K, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return found


def split(run: Run) -> dict[GroupKey, Run]:
    """Each group as a run of its own, in the plan's order."""
    plans, lines = grouped(run.plan, group_of), grouped(run.lines, group_of)
    if len(plans) == 1:
        return dict.fromkeys(plans, run)
    return {
        key: Run(run.path, run.info.model_copy(update={"plan": tuple(plan)}), tuple(lines.get(key, ())))
        for key, plan in plans.items()
    }
