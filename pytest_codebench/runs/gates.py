"""May this run pass? --fail-under, --baseline and --max-regressions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from ..core.errors import UsageError
from ..core.record import Record
from . import stats, words
from .compare import Comparison, compare
from .folder import Run
from .summary import Group, summarize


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

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise UsageError(f"--fail-under is a fraction from 0 to 1, such as 0.8, not {self.fail_under:g}")
        if self.max_regressions is not None and self.max_regressions < 0:
            raise UsageError(f"--max-regressions cannot be negative: {self.max_regressions}")
        if self.max_regressions is not None and self.baseline is None:
            raise UsageError("--max-regressions counts the tasks lost against a baseline; add --baseline=DIR")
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
        cautions = tuple(map(words.line, _suspect(groups)))
        return GateResult(verdict=verdict, failures=listed, comparisons=comparisons, cautions=cautions)

    def _too_low(self, groups: Sequence[Group]) -> Iterator[str]:
        for group in groups:
            if self.fail_under and group.skipped < group.planned and (group.headline or 0) < self.fail_under:
                measure = "score" if group.scoring == "scored" else "pass rate"
                yield f"{group.key.label}: the {measure} {group.headline or 0:.4g} is under {self.fail_under:g}"

    def _regressed(self, comparisons: Sequence[Comparison]) -> Iterator[str]:
        for each in comparisons:
            label, allowed = f"{each.suite}: {each.candidate}", self.max_regressions
            if allowed is None and each.at_risk < stats.FEWEST_TASKS:
                allowed = 0
            if not each.tasks:
                yield f"{label} could not be compared with the baseline"
            elif each.outcome == "worse":
                yield f"{label} is worse than the baseline"
            elif allowed is not None and len(each.lost) > allowed:
                yield f"{label} lost {words.plural(len(each.lost), 'task')}, and --max-regressions is {allowed}"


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
