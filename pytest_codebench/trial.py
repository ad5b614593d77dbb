"""The one pipeline:

    task -> fresh workspace -> agent acts -> its processes are ended -> verifier grades -> record

Thread-safe: it changes no directory, variable or signal, and owns all that it opens.
"""

import os
import shutil
import tempfile
import threading
import time
import traceback
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from .agents.base import AgentContext, AgentLimits, AgentResult
from .agents.driving import call, drive, metered
from .agents.transcript import Transcript
from .bench import TrialSpec
from .core.clock import Clock
from .core.errors import Cancelled, CodebenchError, TrialError, UsageError, Violation
from .core.record import Record, Tally, Verdict
from .core.sink import Sink
from .core.text import shorten, slug
from .core.usage import Usage, total_usage
from .lessons.offer import offered
from .lessons.score import score_parts
from .runs.lessons import WITHOUT
from .runs.work import diff_text, save_work
from .sandbox.stage import Access, Stage
from .tasks import tree as trees
from .tasks.chains import carried_work, reference_files
from .tasks.tree import Changes, Tree
from .verify.base import Evidence, Verifier, Work
from .verify.build import build_verifier, fixed_ids, is_open
from .verify.expected import Expectation
from .verify.grading import Grader, own_part, taken_work
from .verify.rules import plan_events
from .verify.verdict import Facts, Judgement, feedback, judge

_NEXT_ROUND = (
    "{prompt}\n\nYour work so far is in the workspace. It was checked, and did not pass:\n\n{detail}\n\nFix it."
)


def run_trial(spec: TrialSpec, cancel: threading.Event, sink: Sink) -> Record:
    """Whatever goes wrong becomes a record, unless the run is cancelled."""
    lost: list[Record] = []
    while True:
        with Trial(spec, cancel, sink) as trial:
            try:
                record = trial.run()
            except Cancelled:
                raise
            except Exception as error:
                record = trial.lost(error)
                if getattr(error, "temporary", False) and len(lost) < spec.bench.settings.retry_errors:
                    lost.append(record)
                    sink.set_aside(f"lost-{len(lost)}")
                    continue
        if not lost:
            return record
        return record.model_copy(update={"retries": len(lost), "usage": total_usage(r.usage for r in (*lost, record))})


def unrun(spec: TrialSpec, reason: str, why: str) -> Record:
    """The record of a trial that was lost outside the pipeline. What a crashed one has spent is unknown."""
    record = Trial(spec, threading.Event(), Sink()).lost(TrialError(reason, why))
    return record.model_copy(update={"usage": Usage(), "usage_source": "unknown"}) if reason == "crash" else record


class Trial(ExitStack):
    def __init__(self, spec: TrialSpec, cancel: threading.Event, sink: Sink) -> None:
        super().__init__()
        self.spec, self.task, self.bench, self.cancel, self.sink = spec, spec.task, spec.bench, cancel, sink
        self.limits = spec.bench.settings.limits(spec.task)
        self.transcript = Transcript(sink, spec.contestant.settings.name, spec.contestant.settings.model)
        self.began = time.monotonic()
        self.facts = Facts()
        self.results: list[AgentResult] = []
        self.notes: list[str] = []
        self.round = 1

    def run(self) -> Record:
        if self.spec.loaded.problem:
            raise TrialError("setup", self.spec.loaded.problem)
        is_reference = self.spec.contestant.settings.agent == "reference"
        if is_reference and is_open(self.task):
            return self.record("skipped", "no-reference", "An open question has no reference answer.")
        grader = self.grader()
        expectation = self._expectation(grader)
        self.facts = expectation.facts(check=not is_reference)
        if expectation.skipped:
            self.notes.append(f"the reference skips {', '.join(expectation.skipped)}")
        work, prompt = Work(grader.carried), self.task.prompt
        if self.spec.earlier and self.task.after is None and self.judge(grader, work)[0].verdict == "pass":
            save_work(work, self.sink)
            return self.record("skipped", "already-solved", "The work carried from the tier before passes this one.")
        while True:
            work = self.spec.saved or self.act(prompt, grader.start, work)
            self.keep(grader.start, work, grader.carried)
            judgement, evidence = self.judge(grader, work)
            if judgement.verdict == "fail":
                expectation.blame_task()
            if judgement.verdict != "fail" or self.round == self.bench.settings.rounds:
                return self._with_lesson_score(self.judged(judgement, evidence), grader, work)
            prompt = _NEXT_ROUND.format(prompt=self.task.prompt, detail=shorten(feedback(judgement, evidence), 6000))
            self.sink.set_aside(f"round-{self.round}", but=("trajectory.json", "setup.log"))
            self.round += 1

    @cached_property
    def stage(self) -> Stage:
        traits = self.spec.contestant.traits
        access = Access(traits.read_paths, traits.network)
        return self.enter_context(self.bench.stage(self.task, self.spec.suite, self.cancel, access))

    @cached_property
    def verifier(self) -> Verifier:
        return self.spec.verifier or build_verifier(self.task.verify, self.bench.registry)

    @cached_property
    def _versions(self) -> list[str]:
        return self.bench.versions(self.stage, self.verifier)

    def grader(self) -> Grader:
        """Check what the task needs, lay its files and run its setup."""
        self._versions  # noqa: B018
        spec, seconds = self.spec, self.limits.verify_seconds
        chain = [*(link.loaded for link in spec.earlier), spec.loaded]
        start = self.stage.prepare(
            trees.merge(reference_files(chain), spec.extra), self.sink, self.limits.setup_seconds
        )
        grader = Grader(self.task, self.verifier, self.stage, start, seconds, cores=self.bench.cores)
        if spec.earlier and (work := spec.earlier[-1].work):
            grader.carried = {p: entry for p, entry in carried_work(chain, work.changes).items() if p not in spec.extra}
        grader.judge = self._ask if self.bench.judge else None
        return grader

    def _ask(self, question: str) -> str:
        """The judge's cost counts towards the budget, but is not the agent's."""
        from .providers.conversation import ask

        assert self.bench.judge
        return ask(self.bench.judge, self.bench.budget, question)[0]

    def _expectation(self, grader: Grader) -> Expectation:
        spec, grader = self.spec, replace(grader, judge=None)
        if spec.verifier or spec.extra:
            return Expectation(grader, None)
        place = [self.stage.sandbox.name, os.environ.get("CODEBENCH_IMAGE"), self._versions]
        key = [spec.loaded.hash, [link.loaded.hash for link in spec.earlier], place]
        return Expectation(grader, key, spec.suite.locked_tests(spec.loaded))

    def act(self, prompt: str, start: Tree, before: Work) -> Work:
        """Give the agent a turn in a new workspace, end its processes, and take its work."""
        contestant, transcript = self.spec.contestant, self.transcript
        contestant.prepare()
        workspace = self.stage.open(trees.merge(start, before.changes), "agent")
        limits = AgentLimits(self.limits.turns, self.limits.seconds, self.bench.settings.max_tokens)
        context = AgentContext(prompt, self.task.mode, workspace, limits, Clock(limits.seconds), transcript, self.task)
        context = replace(context, attempt=self.spec.attempt, round=self.round, budget=self.bench.budget)
        self.results.append(result := AgentResult(stop="error"))
        try:
            run = call if contestant.traits.free else partial(drive, cancel=self.cancel)
            with self._lessons(context) as context:
                transcript.user(context.prompt)
                self.results[-1] = result = run(contestant.agent, context)
            transcript.output(result.output)
            left = self.stage.collect(workspace)
        except Violation as error:
            self.facts = self.facts.model_copy(update={"violation": (error.reason, f"Not graded: {error}")})
            left = start
        finally:
            self.stage.discard()
            transcript.save()
        changes, dropped = taken_work(
            start, left, None if self.task.workdir else workspace.root, contestant.traits.ignore
        )
        if dropped:
            self.notes.append(f"links that lead outside or nowhere were left out: {', '.join(dropped[:5])}")
        events = (*transcript.events, *plan_events(result.output), *[{"type": "done"}] * (result.stop == "done"))
        return Work(changes, result.output, result.stop, events, tuple(transcript.tools))

    def _lessons(self, context: AgentContext) -> AbstractContextManager[AgentContext]:
        if (lesson := self.task.lesson) is None:
            return nullcontext(context)
        pools = (
            None if (self.spec.variant or "").startswith(WITHOUT) else (*lesson.pool, *self.bench.settings.lesson_pool)
        )
        return offered(context, (self.spec.earlier[-1].work or Work()) if self.spec.earlier else None, pools)

    def _with_lesson_score(self, record: Record, grader: Grader, work: Work) -> Record:
        if (lesson := self.task.lesson) is None or not (first := self.spec.earlier and self.spec.earlier[-1].work):
            return record
        if record.reason not in (None, "tests-failed", "rule-failed", "timeout"):  # The others score nothing.
            return record
        compliance = replace(grader, verifier=build_verifier(lesson.compliance, self.bench.registry)).evidence(work)
        parts = score_parts(lesson, first, work, record.verdict == "pass", compliance)
        return record.model_copy(update={"parts": parts, "score": round(sum(parts.values()), 6)})

    def keep(self, start: Tree, work: Work, carried: Changes) -> None:
        save_work(work, self.sink)
        if self.sink.folder and (diff := diff_text(*own_part(start, carried, work.changes))):
            self.sink.write("changes.diff", diff)
        if self.bench.settings.keep_workspaces:
            folder = tempfile.mkdtemp(prefix=f"codebench-kept-{slug(self.task.id)}-")
            trees.write(trees.merge(start, work.changes), folder)
            self.notes.append(f"workspace kept at {folder}")

    def judge(self, grader: Grader, work: Work) -> tuple[Judgement, Evidence]:
        """Grade the work in a fresh copy."""
        evidence = Evidence() if self.facts.violation else grader.evidence(work)
        if self.cancel.is_set():
            raise Cancelled
        said = {
            "evidence": evidence.model_copy(update={"log": ""}),
            "violation": self.facts.violation or grader.violation(work),
        }
        facts, self.facts = self.facts.model_copy(update=said), self.facts.model_copy(update={"violation": None})
        judgement = judge(facts)
        if judgement.verdict == "fail" and shutil.disk_usage(tempfile.gettempdir()).free < 1 << 20:
            raise TrialError("setup", f"the disk of {tempfile.gettempdir()} is full, so the failure proves nothing")
        self.sink.write_json("evidence.json", facts.model_dump(mode="json", exclude_defaults=True))
        if evidence.log:
            self.sink.write("verify.log", evidence.log)
        return judgement, evidence

    def judged(self, judgement: Judgement, evidence: Evidence) -> Record:
        rules = {
            key: each.outcome == "passed" for key, each in evidence.results.items() if each.kind in ("rule", "output")
        }
        if self.transcript.truncations and judgement.verdict == "fail":
            self.notes.append("output-limited")
        return self.record(**vars(judgement), rules=rules, descriptive=evidence.descriptive)

    def lost(self, error: Exception) -> Record:
        """The tests that it would have been scored on stay in every total."""
        reason, detail = error.reason if isinstance(error, TrialError) else "setup", str(error)
        if not isinstance(error, CodebenchError | OSError):  # A fault of ours, or of a plugin's.
            reason, detail = "crash", "".join(traceback.format_exception(error, limit=-3))
        known = self.facts.expected or self.task.expected_tests
        with suppress(UsageError):
            known = known or fixed_ids(self.verifier) or self.spec.suite.locked_tests(self.spec.loaded)
        facts = Facts(expected=known, targets=self.task.target_tests, baseline=self.facts.baseline)
        if self.results and reason == "budget":
            self.results[-1] = replace(self.results[-1], stop="budget")
        return self.record("error", reason, detail=detail, tests=Tally(total=judge(facts).tests.total))

    def record(self, verdict: Verdict, reason: str | None, detail: str = "", **fields: Any) -> Record:
        stop = self.results[-1].stop if self.results else None
        notes = [*([stop] if stop not in (None, "done", "error") else []), *(n for r in self.results for n in r.notes)]
        limits = self.limits.model_dump(
            include={"turns", "seconds", "verify_seconds", "memory_mb", "cpus"}, exclude_none=True
        )
        record = self.spec.planned().ended(
            verdict,
            reason,
            detail=shorten(detail, 20_000),
            stop=stop,
            seconds=round(time.monotonic() - self.began, 3),
            sandbox=self.stage.sandbox.name if "stage" in vars(self) else None,
            round=self.round,
            limits=limits | {"max_tokens": self.bench.settings.max_tokens, "rounds": self.bench.settings.rounds},
            notes=tuple(dict.fromkeys([*notes, *self.notes])),
            **metered(self.transcript, self.results, self.spec.contestant.traits),
            **fields,
        )
        return self.sink.redact.model(record)
