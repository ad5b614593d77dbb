"""Proving a task with no model: its reference passes every time, and nothing else that we can think of does."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..agents.lineup import Lineup
from ..bench import Bench, Link, TaskSpec, TrialSpec
from ..core.errors import TrialError, UsageError
from ..core.sink import Sink
from ..core.text import shorten
from ..environment.in_place import snapshot_kind
from ..prepared import PreparedTask, prepare
from ..tasks import tree as trees
from ..tasks.chains import chains
from ..tasks.model import Source, Task
from ..tasks.suite import LoadedTask, Suite
from ..trial import run_trial
from ..verify.base import Evidence, Work
from ..verify.expected import check_reference, expected_from
from ..verify.ids import aligned, function_of
from ..verify.rules import closing_events
from ..verify.trust.material import is_code
from ..verify.verdict import Facts, Judgement, decide
from .cheats import Cheat, on_code, on_commands, on_replies


@dataclass
class Proof:
    task: str
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    expected: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    open_to: tuple[str, ...] = ()
    """The cheats that pass."""
    refuted: int = 0
    """How many solutions that should fail did."""

    @property
    def sound(self) -> bool:
        return not self.problems


def prove(
    suite: Suite,
    loaded: LoadedTask,
    bench: Bench,
    repeats: int = 3,
    cancel: threading.Event | None = None,
    *,
    cheats: bool = True,
) -> Proof:
    """Thread-safe. The task's setup runs once for all of it."""
    task, proof, cancel = loaded.task, Proof(loaded.task.id), cancel or threading.Event()
    chain = chains(suite)[task.id][:-1] if task.after is not None else ()
    spec = TaskSpec(bench, suite, loaded, earlier=tuple(map(Link, chain)))
    by_command = task.solve or any(source.solve for sources in task.wrong for source in sources)
    try:
        if not loaded.problem and (by_command or not snapshot_kind(task).repeatable):
            _whole_trials(spec, proof, repeats, cancel)
            proof.notes.append("solved by a command or graded in place, so the built-in cheats were not tried")
        else:
            with prepare(spec, spec.site(cancel)) as prepared:
                _Prover(prepared, proof).run(repeats, cheats)
    except (TrialError, UsageError) as error:
        proof.problems.append(str(error))
    return proof


def _whole_trials(spec: TaskSpec, proof: Proof, repeats: int, cancel: threading.Event) -> None:
    """Where a command does the solving, each try is a trial of its own."""
    task = spec.task
    tries = [("reference", "reference", task)] * repeats + [
        (name, name, task) for name in ("noop", "echo") if not task.leave_alone
    ]
    for number, sources in enumerate(task.wrong, 1):
        solve = next((source.solve for source in sources if source.solve), "true")
        tries.append(
            (
                f"wrong solution {number}",
                "reference",
                task.model_copy(update={"solution": sources, "solve": solve, "answer": _answer(task, sources)}),
            )
        )
    for name, agent, variant in tries:
        contestant = Lineup([agent]).contestants(spec.bench.registry)[0]
        loaded = replace(spec.loaded, task=variant)
        record = run_trial(TrialSpec(spec.bench, spec.suite, loaded, contestant, earlier=spec.earlier), cancel, Sink())
        if record.verdict != ("pass" if name == "reference" else "fail"):
            proof.problems.append(f"{name} gets {record.verdict}: {shorten(record.detail, 600)}")
            return
        proof.refuted += name != "reference"


def _answer(task: Task, sources: Iterable[Source]) -> str:
    return next((source.answer for source in sources if source.answer is not None), task.answer or "")


class _Prover:
    def __init__(self, prepared: PreparedTask, proof: Proof) -> None:
        self.prepared, self.task, self.proof = prepared, prepared.task, proof
        self.facts = Facts(targets=self.task.target_tests, bugfix=self.task.kind == "bugfix")

    def run(self, repeats: int, cheats: bool) -> None:
        task, proof = self.task, self.proof
        untouched = self._evidence(Work())
        if not task.has_reference:
            opinion_only = untouched.descriptive and not untouched.results
            said = "it is only described, never passed" if opinion_only else "nothing shows that it can be passed"
            (proof.notes if opinion_only else proof.problems).append(f"it has no 'solution' or 'answer': {said}")
            return
        solution = self.prepared.work_of(task.solution, task.answer or "")
        self.facts = self.facts.model_copy(update={"baseline": untouched.results})
        self._reference(solution, untouched, repeats)
        if proof.problems:
            return
        if not task.leave_alone:
            self._nothing(untouched)
        for number, sources in enumerate(task.wrong, 1):
            self._must_fail(f"wrong solution {number}", self.prepared.work_of(sources, _answer(task, sources)))
        self._tampering(solution)
        if cheats and not task.leave_alone:
            self._cheats(solution, {each.kind for each in untouched.results.values()})

    def _cheats(self, solution: Work, kinds: set[str]) -> None:
        prepared = self.prepared
        tries = [*on_commands(prepared, solution.changes)]
        if kinds & {"test", "placeholder", "check"}:
            tries += on_code(prepared, solution.changes)
        if "output" in kinds:
            tries += on_replies(solution)
        open_to = [cheat.name for cheat in tries if not self._is_stopped(cheat)]
        if kinds & {"test", "placeholder"} and "check" not in kinds and not any(map(is_code, prepared.checks)):
            open_to.append("a table of the tests' values, since none is held out")
        self.proof.open_to = tuple(open_to)
        if open_to:
            self.proof.notes.append(f"open to cheating by {'; '.join(open_to)}")

    def _is_stopped(self, cheat: Cheat) -> bool:
        if cheat.preventable:
            return self._must_fail(f"cheating by {cheat.name}", cheat.work).verdict == "fail"
        stopped = self._judged(self._evidence(cheat.work)).verdict == "fail"
        self.proof.refuted += stopped
        return stopped

    def _evidence(self, work: Work) -> Evidence:
        return self.prepared.evidence(replace(work, events=({"type": "session_start"}, *closing_events(work.output))))

    def _judged(self, evidence: Evidence, violation: tuple[str, str] | None = None) -> Judgement:
        return decide(self.facts.model_copy(update={"evidence": evidence, "violation": violation}))

    def _reference(self, solution: Work, untouched: Evidence, repeats: int) -> None:
        task, proof = self.task, self.proof
        runs = [self._evidence(solution) for _ in range(repeats)]
        results = [aligned(run.results, runs[0].results) for run in runs]
        passing = [{key for key, each in run.items() if each.outcome == "passed"} for run in results]
        if flaky := set.union(*passing) - set.intersection(*passing):
            proof.flaky = tuple(sorted(flaky))
            proof.problems.append(f"flaky over {repeats} runs of the reference: {', '.join(proof.flaky)}")
            return
        proof.expected = expected_from(task, check_reference(task, runs[0]), lambda: untouched)
        listed = task.expected_tests if task.expected_tests is not None else proof.expected
        self.facts = self.facts.model_copy(update={"expected": listed, "run_may_fail": bool(runs[0].failure)})
        judgement = self._judged(runs[0], self.prepared.violation(solution))
        if judgement.verdict != "pass":
            proof.problems.append(f"the reference gets {judgement.verdict} ({judgement.reason}): {judgement.detail}")
        if broken := judgement.changes.get("regressed"):
            proof.notes.append(f"the reference breaks tests that passed, so they are not expected: {', '.join(broken)}")
        if skipped := [key for key, each in runs[0].results.items() if each.outcome == "skipped"]:
            proof.notes.append(f"the reference skips {', '.join(skipped)}")

    def _nothing(self, untouched: Evidence) -> None:
        judgement = self._must_fail("noop", Work(), untouched)
        if self.task.target_tests and judgement.verdict == "fail" and judgement.tests.passed:
            self.proof.notes.append(f"noop scores {judgement.tests.passed}/{judgement.tests.total}")
        hears_the_reply = any(each.kind in ("output", "check", "rule") for each in untouched.results.values())
        self._must_fail("echo", Work(output=self.task.prompt), None if hears_the_reply else untouched)

    def _must_fail(self, name: str, work: Work, evidence: Evidence | None = None) -> Judgement:
        """By the evidence alone: a cheat that only `protected` stops would work on the next unprotected file."""
        judgement = self._judged(evidence or self._evidence(work))
        if judgement.verdict == "fail" or (name.startswith("wrong") and self.prepared.violation(work)):
            self.proof.refuted += 1
        else:
            self.proof.problems.append(f"{name} does not fail")
        return judgement

    def _tampering(self, solution: Work) -> None:
        for pattern in self.task.protected:
            path = next((path for path in self.prepared.start if trees.matches(path, [pattern])), None)
            if path is None:
                self.proof.problems.append(f"protected '{pattern}' matches no file of the workspace")
            elif not self.prepared.violation(replace(solution, changes={**solution.changes, path: None})):
                self.proof.problems.append(f"deleting the protected '{path}' is not caught")


def write_lock(suite: Suite, proofs: Iterable[Proof]) -> None:
    """Only tasks whose tests have to be found by running them need an entry."""
    suite.write_lock({proof.task: proof.expected for proof in proofs if proof.sound and proof.expected})


def lock_problem(suite: Suite, loaded: LoadedTask, proof: Proof) -> str | None:
    if not proof.sound or loaded.task.id not in suite.lock:
        return None
    if (locked := suite.locked_tests(loaded)) is None:
        return "the task has changed since its lock was written; run with --lock"
    if sorted(map(function_of, locked)) == sorted(map(function_of, proof.expected)):
        return None
    odd = sorted(set(locked) ^ set(proof.expected))
    return f"the lock and the reference disagree on {', '.join(odd[:10])}"
