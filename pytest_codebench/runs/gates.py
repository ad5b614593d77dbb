"""May this run pass? --fail-under, and --baseline with its limits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from ..core.errors import UsageError
from ..core.record import Record
from . import pairing, stats, words
from .compare import Comparison, compare
from .folder import Run
from .summary import Group, summarize

AGAINST_BASELINE = ("max_regressions", "max_drop", "max_cost_increase")
_PRICES = "give the agent `prices` in codebench.toml"


class GateResult(BaseModel, frozen=True):
    verdict: Literal["pass", "fail", "insufficient", "error"]
    failures: tuple[str, ...]
    comparisons: tuple[Comparison, ...] = ()
    cautions: tuple[str, ...] = ()
    """What the verdict does not show."""

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def lines(self) -> list[str]:
        verdict = [f"Gate failed: {failure}" for failure in self.failures] or ["Gate passed"]
        return [*(text for comparison in self.comparisons for text in comparison.lines), *verdict, *self.cautions]


@dataclass(frozen=True)
class Gates:
    """With no threshold and no baseline, every trial must pass."""

    fail_under: float | None = None
    baseline: Run | None = None
    max_regressions: int | None = None
    max_drop: float | None = None
    max_cost_increase: float | None = None

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise UsageError(f"--fail-under is a fraction from 0 to 1, such as 0.8, not {self.fail_under:g}")
        if self.max_regressions is not None and self.max_regressions < 0:
            raise UsageError(f"--max-regressions cannot be negative: {self.max_regressions}")
        if self.max_drop is not None and not 0 <= self.max_drop <= 1:
            raise UsageError(f"--max-drop is a fraction from 0 to 1, such as 0.1, not {self.max_drop:g}")
        if self.max_cost_increase is not None and not 0 <= self.max_cost_increase < math.inf:
            raise UsageError(f"--max-cost-increase is 0 or more, such as 0.5 for 50%, not {self.max_cost_increase:g}")
        for name in AGAINST_BASELINE:
            if getattr(self, name) is not None and self.baseline is None:
                raise UsageError(f"--{name.replace('_', '-')} needs --baseline to measure against; add --baseline=DIR")
        if self.baseline and self.max_cost_increase is not None:
            graded = (each for attempts in pairing.graded(self.baseline).values() for each in attempts)
            if {each.usage.cost for each in graded} == {None}:
                raise UsageError(f"--max-cost-increase: the baseline {self.baseline.path} has no cost; {_PRICES}")
        if self.baseline and all(record.verdict in ("error", "skipped") for record in self.baseline.records):
            raise UsageError(f"the baseline {self.baseline.path} has no graded trial to compare with")

    def decide(self, run: Run) -> GateResult:
        groups = summarize(run).groups
        comparisons = tuple(compare(self.baseline, run)) if self.baseline else ()
        strict = run.records if self.fail_under is None and self.baseline is None else ()
        failures = {
            "error": [*_incomplete(groups)],
            "fail": [*self._too_low(groups), *self._regressed(comparisons), *_with_verdict("fail", strict)],
            "insufficient": [*_with_verdict("insufficient", strict)],
        }
        verdict = next((verdict for verdict, found in failures.items() if found), "pass")
        listed = tuple(words.line(failure) for found in failures.values() for failure in found)
        cautions = tuple(map(words.line, (*self._not_ruled_out(comparisons), *_suspect(groups))))
        return GateResult(verdict=verdict, failures=listed, comparisons=comparisons, cautions=cautions)

    def _too_low(self, groups: Sequence[Group]) -> Iterator[str]:
        for group in groups:
            if self.fail_under and group.skipped < group.planned and (group.headline or 0) < self.fail_under:
                measure = "score" if group.scoring == "scored" else "pass rate"
                yield f"{group.key.label}: the {measure} {group.headline or 0:.4g} is under {self.fail_under:g}"

    def _regressed(self, comparisons: Sequence[Comparison]) -> Iterator[str]:
        for each in comparisons:
            problems = (self._dropped(each), self._dearer(each))
            yield from (f"{each.suite}: {each.candidate} {problem}" for problem in problems if problem)

    def _dropped(self, found: Comparison) -> str | None:
        allowed = self.max_regressions
        if found.difference is None:
            return "could not be compared with the baseline"
        if self.max_drop is not None:
            if -found.difference.low > self.max_drop:
                drop, tasks = _drop(found.difference.low), words.plural(found.tasks, "task")
                return f"may have dropped by up to {drop} on {tasks}, and --max-drop is {self.max_drop:g}"
        elif found.outcome == "worse":
            return "is worse than the baseline"
        elif allowed is None and found.at_risk < stats.FEWEST_TASKS:
            allowed = 0
        if allowed is not None and len(found.lost) > allowed:
            return f"lost {words.plural(len(found.lost), 'task')}, and --max-regressions is {allowed}"
        return None

    def _dearer(self, found: Comparison) -> str | None:
        limit, ratio = self.max_cost_increase, found.cost_ratio
        if limit is None or not found.tasks or found.cost.after == 0:
            return None
        if found.cost.before is None or found.cost.after is None:
            return f"cannot be held to --max-cost-increase, since a cost is unknown; {_PRICES}"
        if ratio is None:
            return "cannot be held to --max-cost-increase: that takes two tasks that cost something in both runs"
        if round(ratio.high - 1, 9) > limit:
            moved = f"{ratio.value - 1:+z.0%}, perhaps up to {ratio.high - 1:+z.0%}"
            return f"has changed in cost by {moved}, and --max-cost-increase is {limit:g}"
        return None

    def _not_ruled_out(self, comparisons: Sequence[Comparison]) -> Iterator[str]:
        for each in comparisons:
            if each.difference and each.difference.low < 0 and each.outcome != "better" and not self._dropped(each):
                drop = _drop(each.difference.low)
                hint = "; --max-drop sets a limit" if self.max_drop is None else ""
                yield f"{each.suite}: {each.candidate}: cannot rule out a drop of up to {drop}{hint}"


def _drop(bound: float) -> str:
    return words.points(math.ceil(round(-bound * 100, 6)) / 100)


def _with_verdict(verdict: str, records: Sequence[Record]) -> Iterator[str]:
    def why(record: Record) -> str:
        return "; ".join(filter(None, (record.reason, words.put_back(record))))

    if tasks := [f"{record.task} ({why(record)})" for record in records if record.verdict == verdict]:
        yield f"{verdict} in {words.some(list(dict.fromkeys(tasks)))}"


def _suspect(groups: Sequence[Group]) -> Iterator[str]:
    for group in (each for each in groups if each.suspect_passes):
        tasks = words.some(list(dict.fromkeys(finding.task for finding in group.suspect)))
        yield f"Counted as passes, though suspect: {group.key.label}: {tasks}"


def _incomplete(groups: Sequence[Group]) -> Iterator[str]:
    if all(group.skipped == group.planned for group in groups):
        yield "no trial ran"
    if unfinished := sum(group.unfinished for group in groups):
        yield f"{words.plural(unfinished, 'trial')} did not finish"
    if errors := sum(group.errors for group in groups):
        yield f"{words.plural(errors, 'trial')} ended in an error"
