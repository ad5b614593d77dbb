"""What a task expects: the tests that pass with its reference, and the results of its untouched workspace."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from ..core.errors import TrialError, suggestion
from ..core.storage import cache_folder, cache_lock, write_atomically
from ..core.text import digest, shorten
from ..tasks.model import Task
from .base import Evidence, Result, Verifier, Work
from .build import fixed_ids
from .ids import aligned, is_target
from .verdict import Facts

RERUNS = 12
"""At most so often is the reference run again, once for each task, to see whether a missed test is unstable."""


@dataclass
class Expectation:
    task: Task
    verifier: Verifier
    rehearse: Callable[[Work], Evidence] | None
    """None where grading cannot be taken back, so that only the agent's work is ever graded."""
    solution: Callable[[], Work]
    key: object | None
    """Names the task's content and its environment. None turns the cache off."""
    locked_tests: tuple[str, ...] | None = None
    skipped: tuple[str, ...] = ()
    """Tests that the reference skips, once known."""

    @property
    def has_solution(self) -> bool:
        return bool(self.task.has_reference and not self.task.solve and self.rehearse)

    def facts(self, *, check: bool = False) -> Facts:
        """All that is known before the agent starts. `check` tries the reference even where the ids are fixed."""
        task, fixed = self.task, fixed_ids(self.verifier) is not None
        expected = task.expected_tests if task.expected_tests is not None else self.locked_tests
        finds_tests = expected is None and not fixed
        if finds_tests and self.has_solution:
            expected = self.reference()
        elif check and fixed:
            self.blame_task()
        baseline, bugfix, targets = None, task.kind == "bugfix", task.target_tests
        if (bugfix or (finds_tests and expected is None)) and self.rehearse:
            baseline = self._untouched().results
            _check_targets(targets or () if expected is None else (), baseline)
        complete = self.has_solution and not fixed and targets is None and task.expected_tests is None
        return Facts(expected=expected, targets=targets, baseline=baseline, bugfix=bugfix, complete=complete)

    def blame_task(self) -> None:
        """Raises if the reference fails too, as it does when a dependency is missing on this machine."""
        if self.has_solution:
            self.reference()

    def reference(self) -> tuple[str, ...]:
        """Raises TrialError if the reference fails or leaves nothing to expect."""
        reference = self._cached("reference", self._passing_reference)
        self.skipped = tuple(key for key, result in reference.results.items() if result.outcome == "skipped")
        return expected_from(self.task, reference, self._untouched)

    def rehearse_solution(self) -> Evidence:
        assert self.rehearse
        return self.rehearse(self.solution())

    def fails_as_a_whole(self) -> bool:
        if self.has_solution:
            return bool(self._cached("reference", self._passing_reference).failure)
        return not self.rehearse or bool(self._untouched().failure)

    def unstable(self, missed: Sequence[str]) -> tuple[str, ...]:
        """Those of the tests that the reference fails when it is run again, within one verifier's deadline."""
        if not self.has_solution or fixed_ids(self.verifier) is not None:
            return ()
        expected, deadline = self.reference(), time.monotonic() + self.task.limits.verify_seconds
        steady = {key for key in missed if key in expected}
        for number in range(RERUNS):
            if not steady or time.monotonic() > deadline:
                break
            results = aligned(self._cached(f"reference {number}", self.rehearse_solution).results, expected)
            steady -= {key for key, result in results.items() if result.outcome == "failed"}
        return tuple(key for key in missed if key in expected and key not in steady)

    def proving_the_work(self, unstable: Sequence[str]) -> list[str]:
        """Those of these tests that score, and that the untouched workspace is never seen to pass."""
        targets = self.task.target_tests
        needed = [key for key in unstable if not targets or is_target(key, targets)]
        for number in range(RERUNS // 2):
            results = self._untouched(number).results if needed else {}
            needed = [key for key in needed if key not in results or results[key].outcome != "passed"]
        return needed

    def _untouched(self, number: int = 0) -> Evidence:
        assert self.rehearse
        return self._cached(f"baseline {number}", partial(self.rehearse, Work()))

    def _passing_reference(self) -> Evidence:
        """An unstable test gets two more chances."""
        evidence = self.rehearse_solution()
        for _ in range(2):
            try:
                return check_reference(self.task, evidence)
            except TrialError:
                if not any(each.kind == "test" and each.outcome == "failed" for each in evidence.results.values()):
                    raise
            evidence = self.rehearse_solution()
        return check_reference(self.task, evidence)

    def _cached(self, what: str, run: Callable[[], Evidence]) -> Evidence:
        if self.key is None:
            return run()
        path = cache_folder("expected") / f"{digest([what, self.key, sorted(Evidence.model_fields)])}.json"
        with nullcontext() if fixed_ids(self.verifier) is not None else cache_lock(f"expected-{path.name}"):
            with suppress(OSError, ValueError):
                return Evidence.model_validate_json(path.read_bytes())
            began, evidence = time.monotonic(), run()
            if not evidence.timed_out and time.monotonic() - began > 0.005:  # Rules are quicker run than stored.
                with suppress(OSError):
                    write_atomically(
                        path,
                        json.dumps(evidence.model_dump(include={"results", "failure"}, exclude_defaults=True)).encode(),
                    )
            return evidence


def _check_targets(targets: Iterable[str], baseline: Mapping[str, Result]) -> None:
    """A mistyped test would fail every solution."""
    tests = [key for key, result in baseline.items() if result.kind == "test"]
    for target in targets:
        neighbours = [key for key in tests if key.partition("::")[0] == target.partition("::")[0]]
        if neighbours and not any(is_target(key, [target]) for key in baseline):
            raise TrialError("setup", f"no test matches the target '{target}'.{suggestion(target, neighbours)}")


def expected_from(task: Task, reference: Evidence, untouched: Callable[[], Evidence]) -> tuple[str, ...]:
    """The tests that pass with the reference, less those that only it can be asked to pass.

    Those are its own doctests, and tests marked as expected to fail. The latter do count where a target names them,
    or where no other test shows that work was done.
    """
    passed = {key: each for key, each in reference.results.items() if each.outcome == "passed" and each.kind == "test"}
    if not any(each.optional for each in passed.values()):
        return tuple(passed)
    before, targets = aligned(untouched().results, passed), task.target_tests or ()
    named = [target for target in targets if "::" in target]
    required = {
        key
        for key, each in passed.items()
        if not each.optional or is_target(key, named) or (each.optional == "doctest" and key in before)
    }
    scored = (key for key in required if not targets or is_target(key, targets))
    if all(key in before and before[key].outcome == "passed" for key in scored):
        required |= {key for key, each in passed.items() if each.optional == "xfail"}
    return tuple(key for key in passed if key in required) or tuple(passed)


def check_reference(task: Task, evidence: Evidence) -> Evidence:
    """With `target_tests`, other tests may fail with the reference: they are old failures, and are not expected."""
    targets, results = task.target_tests, evidence.results
    targets = task.expected_tests if targets is None else targets
    failed = {
        key: result.message or result.outcome
        for key, result in results.items()
        if result.outcome in ("failed", "missing")
        and result.kind != "output"  # These are about the agent, and a solution is only files.
        and (targets is None or result.kind not in ("test", "placeholder") or is_target(key, targets))
    }
    usable = [key for key, result in results.items() if result.outcome == "passed" or result.kind == "output"]
    if evidence.violation:
        why = evidence.violation[1]
    elif evidence.timed_out or evidence.tampering:
        why = evidence.tampering or "grading it ran out of time; raise limits.verify_seconds or --time-factor"
    elif failed:
        why = "\n".join(f"{key}: {shorten(message, 300)}" for key, message in list(failed.items())[:5])
    elif absent := [target for target in targets or () if not any(is_target(key, [target]) for key in usable)]:
        why = f"no passing test matches the target '{absent[0]}'"
    elif not usable and not evidence.descriptive:
        why = "no test passes with it, so there is nothing to expect"
    else:
        return evidence
    raise TrialError("setup", f"the task's own solution does not pass: {why}")
