"""Before work is blamed for a failure: could the machine or an unstable test have caused it?"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import psutil

from ..core.errors import TrialError
from .base import Evidence, Work
from .expected import Expectation
from .verdict import Facts, decide

_STARVED = ("No space left on device", "ENOSPC", "Too many open files", "EMFILE", "Cannot allocate memory")


@dataclass(frozen=True)
class Stopwatch:
    began: float = field(default_factory=time.monotonic)
    idle: float = field(default_factory=lambda: psutil.cpu_times().idle)

    def was_crowded_past(self, seconds: float) -> bool:
        """Whether that long has passed, in which hardly a core was free."""
        passed = time.monotonic() - self.began
        return passed >= seconds and psutil.cpu_times().idle - self.idle < passed / 2


def undisturbed(grade: Callable[[], Evidence], expectation: Expectation, notes: list[str]) -> Evidence:
    """Grade, and once more if the machine was short of something. Raises TrialError if the reference suffers too."""
    seconds = expectation.task.limits.verify_seconds
    watch, evidence = Stopwatch(), grade()
    if not (trouble := _trouble(evidence, watch, seconds)):
        return evidence
    notes.append(f"graded twice, since the first time {trouble}")
    watch, evidence = Stopwatch(), grade()
    if _trouble(evidence, watch, seconds) and expectation.has_solution:
        watch, reference = Stopwatch(), expectation.rehearse_solution()
        if trouble := _trouble(reference, watch, seconds):
            raise TrialError("runner", f"the task's own solution fails here too, since {trouble}")
    return evidence


def _trouble(evidence: Evidence, watch: Stopwatch, seconds: float) -> str | None:
    missed = [result.message for result in evidence.results.values() if result.outcome in ("failed", "missing")]
    if not (missed or evidence.timed_out or evidence.violation):
        return None
    if watch.was_crowded_past(seconds):
        return "it ran out of time on a busy machine"
    said = "\n".join([*missed, *(evidence.violation or ())])
    return next((f"the machine said '{words}'" for words in _STARVED if words in said), None)


def excused(facts: Facts, work: Work, expectation: Expectation) -> Facts:
    """The facts, with the failures that the task has without the work. Raises TrialError if those decide."""
    if facts.evidence.failure and expectation.fails_as_a_whole():
        facts = facts.model_copy(update={"run_may_fail": True})
    judgement = decide(facts)
    missed = judgement.tests.missed
    few = len(missed) <= max(1, judgement.tests.total // 10) and judgement.tests.passed > 0
    if not work.changes or not (judgement.reason == "regression" or (judgement.reason == "tests-failed" and few)):
        return facts
    if not (unstable := expectation.unstable(missed)):
        return facts
    lenient = facts.model_copy(update={"unstable": unstable})
    if decide(lenient).verdict != "fail" and (needed := expectation.proving_the_work(unstable)):
        raise TrialError("setup", f"these tests are unstable with the task's own solution too: {', '.join(needed)}")
    return lenient
