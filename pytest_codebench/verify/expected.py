"""What a task expects: the tests that pass with its reference, and the results of its untouched workspace."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from ..core.errors import TrialError, suggestion
from ..core.storage import cache_folder, cache_lock, write_atomically
from ..core.text import digest, shorten
from ..tasks.model import Task
from .base import Evidence, Result, Verifier, Work
from .build import fixed_ids
from .verdict import Facts, is_target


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
    def _has_solution(self) -> bool:
        return bool(self.task.has_reference and not self.task.solve and self.rehearse)

    def facts(self, *, check: bool = False) -> Facts:
        """All that is known before the agent starts. `check` tries the reference even where the ids are fixed."""
        task, fixed = self.task, fixed_ids(self.verifier) is not None
        expected = task.expected_tests if task.expected_tests is not None else self.locked_tests
        finds_tests = expected is None and not fixed
        if finds_tests and self._has_solution:
            expected = self.reference()
        elif check and fixed:
            self.blame_task()
        baseline = None
        if (task.kind == "bugfix" or (finds_tests and expected is None)) and (rehearse := self.rehearse):
            baseline = self._cached("baseline", lambda: rehearse(Work())).results
            _check_targets(task.target_tests or () if expected is None else (), baseline)
        return Facts(expected=expected, targets=task.target_tests, baseline=baseline, bugfix=task.kind == "bugfix")

    def blame_task(self) -> None:
        """Raises if the reference fails too, as it does when a dependency is missing on this machine."""
        if self._has_solution:
            self.reference()

    def reference(self) -> tuple[str, ...]:
        """Raises TrialError if the reference fails or leaves nothing to expect."""

        def run() -> Evidence:
            assert self.rehearse
            return check_reference(self.task, self.rehearse(self.solution()))

        results = self._cached("reference", run).results
        self.skipped = tuple(key for key, result in results.items() if result.outcome == "skipped")
        return expected_from(Evidence(results=results))

    def _cached(self, what: str, run: Callable[[], Evidence]) -> Evidence:
        if self.key is None:
            return run()
        path = cache_folder("expected") / f"{digest([what, self.key])}.json"
        with nullcontext() if fixed_ids(self.verifier) is not None else cache_lock(f"expected-{path.name}"):
            with suppress(OSError, ValueError):
                return Evidence.model_validate_json(path.read_bytes())
            began, evidence = time.monotonic(), run()
            if not evidence.timed_out and time.monotonic() - began > 0.005:  # Rules are quicker run than stored.
                with suppress(OSError):
                    write_atomically(path, json.dumps(evidence.model_dump(include={"results"})).encode())
            return evidence


def _check_targets(targets: Iterable[str], baseline: Mapping[str, Result]) -> None:
    """A mistyped test would fail every solution."""
    tests = [key for key, result in baseline.items() if result.kind == "test"]
    for target in targets:
        neighbours = [key for key in tests if key.partition("::")[0] == target.partition("::")[0]]
        if neighbours and not any(is_target(key, [target]) for key in baseline):
            raise TrialError("setup", f"no test matches the target '{target}'.{suggestion(target, neighbours)}")


def expected_from(evidence: Evidence) -> tuple[str, ...]:
    return tuple(key for key, each in evidence.results.items() if each.outcome == "passed" and each.kind == "test")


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
