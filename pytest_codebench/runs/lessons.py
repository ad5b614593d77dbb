"""Lesson pairs: what an agent gains in task B from the lesson that it wrote in task A."""

from collections.abc import Sequence

from pydantic import BaseModel

from ..core.record import Record
from .folder import Run
from .groups import grouped
from .stats import difference, mean

WITHOUT = "without-lessons"


class Arm(BaseModel, frozen=True):
    """Task B with or without lessons: means over its attempts."""

    score: float | None
    pass_rate: float | None
    turns: float | None
    tokens: float | None
    parts: dict[str, float]


class Pair(BaseModel, frozen=True):
    suite: str
    agent: str
    model: str | None
    task: str
    after: str
    with_lessons: Arm | None
    without_lessons: Arm | None

    def delta(self, measure: str) -> float | None:
        return difference(getattr(self.with_lessons, measure, None), getattr(self.without_lessons, measure, None))


class Effect(BaseModel, frozen=True):
    """Means over pairs. The arm without lessons cannot earn the retrieval points, so the last three are the fairer."""

    total_score: float | None = None
    delta_vs_no_lesson: float | None = None
    delta_pass_rate: float | None = None
    delta_turns: float | None = None
    delta_tokens: float | None = None


def find_pairs(run: Run) -> tuple[Pair, ...]:
    # A trial that ended in an error has no parts, and must still show, as unknown.
    suites = {record.suite for record in run.records if record.parts}
    records = (record for record in run.records if record.after and record.suite in suites)
    return tuple(map(_pair, grouped(records, lambda each: (each.suite, each.agent, each.model, each.task)).values()))


def effect(pairs: Sequence[Pair]) -> Effect:
    return Effect(
        total_score=mean(arm.score for pair in pairs if (arm := pair.with_lessons or pair.without_lessons)),
        delta_vs_no_lesson=mean(pair.delta("score") for pair in pairs),
        delta_pass_rate=mean(pair.delta("pass_rate") for pair in pairs),
        delta_turns=mean(pair.delta("turns") for pair in pairs),
        delta_tokens=mean(pair.delta("tokens") for pair in pairs),
    )


def _pair(records: Sequence[Record]) -> Pair:
    arms = {without: _arm(some) for without, some in grouped(records, lambda r: WITHOUT in (r.variant or "")).items()}
    names = records[0].model_dump(include={"suite", "agent", "model", "task"})
    return Pair(**names, after=records[0].after or "", with_lessons=arms.get(False), without_lessons=arms.get(True))


def _arm(records: Sequence[Record]) -> Arm:
    parts = grouped((item for record in records for item in record.parts.items()), lambda item: item[0])
    return Arm(
        score=mean(record.score for record in records),
        pass_rate=mean(None if record.verdict == "error" else record.verdict == "pass" for record in records),
        turns=mean(record.turns for record in records),
        tokens=mean(record.usage.tokens for record in records),
        parts={name: sum(value for _, value in items) / len(items) for name, items in parts.items()},
    )
