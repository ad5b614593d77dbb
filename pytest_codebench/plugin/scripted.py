"""Python tests that call the agent and the verifier themselves. Each is one trial, on the same pipeline."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import pytest

from ..agents.base import AgentResult
from ..core.errors import TrialError, UsageError
from ..core.record import Record
from ..core.sink import Sink
from ..core.text import printable
from ..sandbox.workspace import Workspace
from ..tasks import tree as trees
from ..tasks.model import Check, Task
from ..tasks.tree import Entry
from ..trial import Trial
from ..verify.base import Evidence, Result, Work
from ..verify.build import build_verifier
from ..verify.expected import Expectation
from ..verify.grading import Grader
from ..verify.verdict import Facts, Judgement, judge
from .cases import Case
from .running import new_sink


class Script:
    """The `verifier` fixture, and what stands behind `agent`."""

    def __init__(self, case: Case, task: Task) -> None:
        self._case = case
        self._spec = replace(case.spec, loaded=replace(case.spec.loaded, task=task))
        self._work = Work()
        self._replaced: dict[str, Entry | None] = {}
        """What stood at each path before the agent changed it."""
        self._results: dict[str, Result] = {}
        self._failure: Judgement | None = None

    @cached_property
    def sink(self) -> Sink:
        return new_sink(self._case)

    @cached_property
    def _trial(self) -> Trial:
        trial: Trial = self._case.hold(Trial(self._spec, threading.Event(), self.sink))
        return trial

    def acting(self, agent: Any) -> "Actor":
        self._spec = self._case.with_agent(self._spec, agent)
        return Actor(self._act)

    def _act(self, prompt: str, workspace: Workspace) -> AgentResult:
        start = trees.in_memory(workspace.files())
        if self._spec.contestant.settings.agent == "reference" and not self._spec.task.has_reference:
            pytest.skip("a Python test has no reference solution")
        work = self._trial.act(prompt, start, Work())
        self._trial.keep(start, work, {})
        self._replaced = {path: start.get(path) for path in work.changes} | self._replaced
        self._work = replace(work, changes={**self._work.changes, **work.changes})
        workspace.apply(work.changes)
        return self._trial.results[-1]

    def check(self, workspace: Workspace, *checks: Check | list[Check]) -> None:
        """Grade the workspace with rules or other `verify` entries. Files that the test wrote count as the task's."""
        __tracebackhide__ = True
        trial, files = self._trial, trees.in_memory(workspace.files())
        entries = [entry for each in checks for entry in (each if isinstance(each, list | tuple) else [each])]
        verifier = build_verifier(entries, trial.bench.registry)
        trial.bench.versions(trial.stage, verifier)
        agents = {p: e for p, e in self._work.changes.items() if (e.same(files.get(p)) if e else p not in files)}
        start = trees.merge(files, {path: self._replaced[path] for path in agents})
        grader = Grader(trial.task, verifier, trial.stage, start, trial.limits.verify_seconds)
        violation = trial.facts.violation
        trial.facts = Expectation(grader, None).facts().model_copy(update={"violation": violation})
        judgement, evidence = trial.judge(grader, replace(self._work, changes=agents))
        self._results |= {key: evidence.results.get(key, Result(outcome="missing")) for key in judgement.tests.missed}
        self._results |= {key: each for key, each in evidence.results.items() if each.outcome == "passed"}
        self._failure = judgement if judgement.verdict != "pass" else None
        if self._failure:
            said = f"{judgement.verdict}: {judgement.reason}\n{judgement.detail}"
            pytest.fail(printable(self.sink.redact(said)), pytrace=False)

    def conclude(self, error: BaseException | None) -> Record:
        """One verdict from all its checks. The test's own assertions count as one more."""
        trial, results = self._trial, self._results
        if isinstance(error, TrialError | UsageError):
            return trial.lost(error)
        if isinstance(error, pytest.skip.Exception):
            return trial.record("skipped", "marked", str(error))
        if error and self._failure and self._failure.reason not in ("tests-failed", "rule-failed"):
            return trial.judged(self._failure, Evidence())
        if error and not self._failure:
            results[trial.task.id] = Result(outcome="failed", message=f"{type(error).__name__}: {error}", kind="check")
        elif not results and re.search(r"\bassert|pytest\.(raises|fail)", self._case.spec.task.prompt):
            results[trial.task.id] = Result(outcome="passed", kind="check")
        facts = Facts(evidence=Evidence(results=results), expected=tuple(results))
        self.sink.write_json("evidence.json", facts.model_dump(mode="json", exclude_defaults=True))
        return trial.judged(judge(facts), facts.evidence)


class Actor:
    """The `agent` fixture."""

    def __init__(self, act: Callable[[str, Workspace], AgentResult]) -> None:
        self._act = act

    def run(self, prompt: str, workspace: Workspace) -> AgentResult:
        """Give the agent a turn. Its processes have ended, and its work is in the workspace, when this returns."""
        return self._act(prompt, workspace)
