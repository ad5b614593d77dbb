"""Python tests that call the agent and the verifier themselves. Each is one trial, on the same pipeline."""

import ast
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest

from ..agents.base import AgentResult
from ..agents.followups import Partner
from ..core.errors import TrialError, UsageError
from ..core.record import Finding, Record
from ..core.text import printable
from ..environment.workspace import Workspace
from ..prepared import PreparedTask, prepare
from ..tasks import tree as trees
from ..tasks.model import Check, Task
from ..tasks.tree import Entry, Tree
from ..trial import act
from ..trial_log import TrialLog, lost, skipped
from ..verify.base import Evidence, Result, Work
from ..verify.build import build_verifier
from ..verify.verdict import Facts, Graded, Outcome, decide
from .cases import Case
from .chat import Chat


class Script:
    """The `verifier` fixture, and what stands behind `agent`."""

    def __init__(self, case: Case, task: Task) -> None:
        self._case = case
        self._log = TrialLog(replace(case.spec, loaded=replace(case.spec.loaded, task=task)), case.new_sink())
        self._prepared: PreparedTask | None = None
        self._cancel = threading.Event()
        self._work = Work()
        self._replaced: dict[str, Entry | None] = {}
        """What stood at each path before the agent changed it."""
        self._results: dict[str, Result] = {}
        self._descriptive: dict[str, float] = {}
        self._failure: Graded | None = None
        self._suspect: tuple[Finding, ...] = ()
        self._put_back: tuple[str, ...] = ()

    def acting(self, agent: Any) -> "Actor":
        self._log.spec = self._case.with_agent(self._log.spec, agent)
        return Actor(self._act, self._cancel)

    def _task(self, workspace: Workspace) -> tuple[PreparedTask, Tree]:
        """The task, and its files with all that the test and the agent have changed."""
        log = self._log
        if self._prepared is None:
            self._prepared = self._case.hold(prepare(log.spec, log.site(self._cancel), log.sink))
        changes = trees.difference(workspace.start, trees.in_memory(workspace.files()))
        return self._prepared, trees.merge(self._prepared.start, changes)

    def _act(self, prompt: str, workspace: Workspace, partner: Partner | None) -> AgentResult:
        spec = self._log.spec
        if spec.contestant.settings.agent == "reference" and not spec.task.has_reference:
            pytest.skip("a Python test has no reference solution")
        task, start = self._task(workspace)
        work = act(replace(task, start=start), prompt, Work(), self._log, partner)
        self._replaced = {path: start.get(path) for path in work.changes} | self._replaced
        changes = {**self._work.changes, **work.changes}
        self._work = replace(work, changes=changes, violation=work.violation or self._work.violation)
        workspace.apply(work.changes)
        return self._log.results[-1]

    def check(self, workspace: Workspace, *checks: Check | list[Check]) -> None:
        """Grade the workspace with rules or other `verify` entries. Files that the test wrote count as the task's."""
        __tracebackhide__ = True
        (task, files), bench, sink = self._task(workspace), self._log.spec.bench, self._log.sink
        entries = [entry for each in checks for entry in (each if isinstance(each, list | tuple) else [each])]
        verifier = build_verifier(entries, bench.registry)
        bench.versions(task.snapshot.site, verifier)
        agents = {p: e for p, e in self._work.changes.items() if (e.same(files.get(p)) if e else p not in files)}
        start = trees.merge(files, {path: self._replaced[path] for path in agents})
        task = replace(task, verifier=verifier, start=start, key=None)
        task.expect()
        work = replace(self._work, changes=agents)
        graded = task.audited(task.grade(work), work)
        self._suspect += graded.suspect
        self._put_back += graded.facts.evidence.put_back
        graded.save(sink)
        self._work = replace(self._work, violation=None)
        judgement, results = graded.judgement, graded.facts.evidence.results
        self._results |= {key: results.get(key, Result(outcome="missing")) for key in judgement.tests.missed}
        self._results |= {key: result for key, result in results.items() if result.outcome == "passed"}
        self._descriptive |= graded.facts.evidence.descriptive
        self._failure = graded if judgement.verdict != "pass" else None
        if self._failure:
            text = f"{judgement.verdict}: {judgement.reason}\n{judgement.detail}"
            pytest.fail(printable(sink.redact(text)), pytrace=False)

    def conclude(self, error: BaseException | None) -> Record:
        return self._case.settle(self._log.record(self._outcome(error)), self._log.sink)

    def _outcome(self, error: BaseException | None) -> Outcome:
        """One verdict from all its checks. The test's own assertions count as one more."""
        spec, results = self._log.spec, self._results
        if isinstance(error, TrialError | UsageError):
            return lost(error, spec, Facts())
        if isinstance(error, pytest.skip.Exception):
            return skipped("marked", str(error))
        if error and self._failure and self._failure.judgement.reason not in ("tests-failed", "rule-failed"):
            return self._failure.outcome()
        if error and not self._failure:
            results[spec.task.id] = Result(outcome="failed", message=f"{type(error).__name__}: {error}", kind="check")
        elif not results and _asserts(self._case.spec.task.prompt):
            results[spec.task.id] = Result(outcome="passed", kind="check")
        evidence = Evidence(results=results, descriptive=self._descriptive, put_back=trees.by_package(self._put_back))
        facts = Facts(evidence=evidence, expected=tuple(results))
        graded = Graded(facts, decide(facts), suspect=tuple(dict.fromkeys(self._suspect)))
        graded.save(self._log.sink)
        return graded.outcome()


def _asserts(source: str) -> bool:
    """Whether a test's code, rather than its comments or strings, checks anything."""
    try:
        nodes = list(ast.walk(ast.parse(source if source[:1].strip() else f"if True:\n{source}")))
    except SyntaxError:
        return False
    called = (ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call))
    checks = any(name.startswith("assert") or name in ("raises", "fail", "warns") for name in called)
    return checks or any(isinstance(node, ast.Assert) for node in nodes)


class Actor:
    """The `agent` fixture."""

    def __init__(self, act: Callable[[str, Workspace, Partner | None], AgentResult], cancel: threading.Event) -> None:
        self._act, self._cancel = act, cancel

    def run(self, prompt: str, workspace: Workspace) -> AgentResult:
        """Give the agent a turn. Its processes have ended, and its work is in the workspace, when this returns."""
        return self._act(prompt, workspace, None)

    def conversation(self, workspace: Workspace) -> Chat:
        """One turn of several messages, for a `with` block. The agent's work is in the workspace after that."""
        return Chat(lambda prompt, partner: self._act(prompt, workspace, partner), self._cancel)
