"""What a task expects: the tests that pass with its reference, and the results of its untouched workspace."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache

from ..core.errors import TrialError, suggestion
from ..core.storage import cache_folder, locked, write_atomically
from ..core.text import digest, shorten
from ..sandbox.pythons import host_sites
from ..tasks.model import Task
from .base import Evidence, Result, Work
from .build import fixed_ids
from .grading import Grader
from .verdict import Facts, is_target


@cache
def _our_environment() -> str:
    return digest([sys.version, [sorted(os.listdir(site)) for site in host_sites()]])


@dataclass
class Expectation:
    grader: Grader
    key: object | None
    """Names the task's content and the toolchain. None turns the cache off."""
    locked_tests: tuple[str, ...] | None = None
    skipped: tuple[str, ...] = ()
    """Tests that the reference skips, once known."""

    def __post_init__(self) -> None:
        self.task, self.verifier = self.grader.task, self.grader.verifier

    @property
    def _can_rehearse(self) -> bool:
        """Work done in the graded container cannot be taken back, so there only the agent's is ever graded."""
        return not self.task.workdir

    @property
    def _has_solution(self) -> bool:
        task = self.task
        return task.has_reference and not task.solve and self._can_rehearse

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
        if (task.kind == "bugfix" or (finds_tests and expected is None)) and self._can_rehearse:
            baseline = self._cached("baseline", lambda: self.grader.evidence(Work())).results
            _check_targets(task.target_tests or () if expected is None else (), baseline)
        return Facts(expected=expected, targets=task.target_tests, baseline=baseline, bugfix=task.kind == "bugfix")

    def blame_task(self) -> None:
        """Raises if the reference fails too, as it does when a dependency is missing on this machine."""
        if self._has_solution:
            self.reference()

    def reference(self) -> tuple[str, ...]:
        """Raises TrialError if the reference fails or leaves nothing to expect."""

        def run() -> Evidence:
            grader = self.grader
            return check_reference(
                self.task, grader.evidence(grader.work_of(self.task.solution, self.task.answer or ""))
            )

        results = self._cached("reference", run).results
        self.skipped = tuple(key for key, result in results.items() if result.outcome == "skipped")
        return expected_from(Evidence(results=results))

    def _cached(self, what: str, run: Callable[[], Evidence]) -> Evidence:
        if self.key is None:
            return run()
        path = cache_folder("expected") / f"{digest([what, self.key, _our_environment()])}.json"
        with nullcontext() if fixed_ids(self.verifier) is not None else locked(path.with_suffix(".lock")):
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
    if evidence.timed_out or evidence.tampering:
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
