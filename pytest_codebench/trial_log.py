"""What a trial leaves behind: its files, and its record."""

import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from .agents.arm import Arm
from .agents.base import AgentResult
from .agents.driving import metered, used
from .agents.transcript import Transcript
from .bench import TaskSpec, TrialSpec
from .core.errors import CodebenchError, TrialError, UsageError
from .core.machine import machine_fault
from .core.record import Record, Tally
from .core.sink import Sink
from .core.text import shorten, slug
from .core.usage import Usage
from .environment.snapshot import Site
from .environment.work import own_part
from .prepared import PreparedTask
from .runs.diagnosis import diagnose
from .runs.diffs import diff_text, lines_changed
from .runs.work import save_work
from .sandbox.base import HASH_SEED
from .tasks import tree as trees
from .verify.base import Work
from .verify.build import build_verifier, fixed_ids
from .verify.verdict import Facts, Outcome, decide

_RECORDED_LIMITS = {"turns", "seconds", "verify_seconds", "memory_mb", "cpus"}


class TrialLog:
    """Filled in as the trial goes, so that it has a true record however it ends."""

    def __init__(self, spec: TrialSpec, sink: Sink) -> None:
        self.spec, self.sink = spec, sink
        self.transcript = Transcript(sink, spec.contestant.settings.name, spec.contestant.settings.model)
        self.results: list[AgentResult] = []
        self.round = 1
        self.arm: Arm | None = None
        """The agent's, with what the task adds to it."""
        self.expected = Facts()
        self._site: Site | None = None
        self.lines_changed: int | None = None
        self._agent_seconds: float | None = None
        self._began, self._started = time.monotonic(), datetime.now(UTC)

    def site(self, cancel: threading.Event) -> Site:
        self._site = self.spec.site(cancel)
        return self._site

    @contextmanager
    def acting(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self._agent_seconds = round((self._agent_seconds or 0) + time.monotonic() - began, 3)

    def next_round(self) -> None:
        self.set_aside(f"round-{self.round}")
        self.round += 1

    def set_aside(self, folder: str) -> None:
        self.sink.set_aside(folder, but=("trajectory.json", "install.log", "setup.log"))

    def record(self, outcome: Outcome) -> Record:
        spec, settings = self.spec, self.spec.bench.settings
        if self.results and outcome["reason"] == "budget":
            self.results[-1] = replace(self.results[-1], stop="budget")
        stop = self.results[-1].stop if self.results else None
        notes: list[str] = [stop] if stop and stop not in ("done", "error") else []
        notes += [
            *(note for result in self.results for note in result.notes),
            *self.transcript.notes,
            *(self._site.notes if self._site else ()),
        ]
        if self.transcript.truncations and outcome["verdict"] == "fail":
            notes.append("output-limited")
        limits = settings.limits(spec.task).model_dump(include=_RECORDED_LIMITS, exclude_none=True)
        record = spec.planned().ended(
            **outcome,
            stop=stop,
            seconds=round(time.monotonic() - self._began, 3),
            agent_seconds=self._agent_seconds,
            started=self._started.isoformat(timespec="milliseconds"),
            lines_changed=self.lines_changed,
            sandbox=self._site and self._site.sandbox.name,
            hash_seed=spec.task.env.get("PYTHONHASHSEED", HASH_SEED),
            round=self.round,
            limits=limits | {"max_tokens": settings.max_tokens, "rounds": settings.rounds},
            notes=tuple(dict.fromkeys(notes)),
            used=used(self.transcript, self.arm or spec.contestant.arm, spec.contestant.traits)
            if self.results
            else None,
            **metered(self.transcript, self.results, spec.contestant.traits),
        )
        if diagnosis := diagnose(record, self.transcript.steps):
            record = record.model_copy(update={"diagnosis": diagnosis})
        return self.sink.redact.model(record)


def keep(task: PreparedTask, work: Work, sink: Sink) -> int:
    """Save the work: whole for regrading and chains, and as a diff for people. Gives how many lines it changed."""
    save_work(work, sink)
    if diff := diff_text(*own_part(task.start, task.carried, work.changes)):
        sink.write_from("changes.diff", 0, sink.redact(diff.encode(errors="surrogateescape")))
    if task.spec.bench.settings.keep_workspaces:
        folder = tempfile.mkdtemp(prefix=f"codebench-kept-{slug(task.task.id)}-")
        trees.write(trees.merge(task.start, work.changes), folder)
        task.snapshot.site.notes.append(f"workspace kept at {folder}")
    return lines_changed(diff)


def skipped(reason: str, detail: str) -> Outcome:
    return {"verdict": "skipped", "reason": reason, "detail": detail}


def lost(error: Exception, spec: TaskSpec, expected: Facts) -> Outcome:
    """The tests that the trial would have been scored on stay in every total."""
    error = machine_fault(error) or error
    reason, detail = error.reason if isinstance(error, TrialError) else "setup", shorten(str(error), 20_000)
    if not isinstance(error, CodebenchError | OSError):  # A fault of ours, or of a plugin's.
        reason, detail = "crash", "".join(traceback.format_exception(error, limit=-3))
    known = expected.expected or spec.task.expected_tests
    with suppress(UsageError):
        verifier = spec.verifier or build_verifier(spec.task.verify, spec.bench.registry)
        known = known or fixed_ids(verifier) or spec.suite.locked_tests(spec.loaded)
    facts = Facts(expected=known, targets=spec.task.target_tests, baseline=expected.baseline)
    return {"verdict": "error", "reason": reason, "detail": detail, "tests": Tally(total=decide(facts).tests.total)}


def unrun(spec: TrialSpec, reason: str, why: str) -> Record:
    """The record of a trial that was lost outside the pipeline. What a crashed one has spent is unknown."""
    record = TrialLog(spec, Sink()).record(lost(TrialError(reason, why), spec, Facts()))
    unknown: dict[str, Any] = {"usage": Usage(), "usage_source": "unknown"}
    return record.model_copy(update=unknown) if reason == "crash" else record
