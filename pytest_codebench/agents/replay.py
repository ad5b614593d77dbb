"""Grading work that was made elsewhere: HumanEval samples and SWE-bench predictions."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import AliasChoices, AliasPath, Field

from ..core.config import AgentSettings
from ..core.errors import FileError, TrialError, UsageError, Violation
from ..environment.workspace import Workspace
from ..providers.budget import Budget
from ..tasks.formats.functions import GAP, SOLUTION
from ..tasks.formats.rows import Foreign
from ..tasks.reading import Row, read_rows
from ..tasks.sources import apply_patch
from ..tasks.suite import validated
from ..tasks.tree import Changes, Tree, file_entry
from .base import AgentContext, AgentResult, Traits

_WORK = ("completion", "solution", "model_patch")


class Sample(Foreign, frozen=True, protected_namespaces=()):
    task_id: str = Field(validation_alias=AliasChoices("task_id", "instance_id"))
    completion: str | None = None
    solution: str | None = None
    """The whole file, as EvalPlus writes it."""
    model_patch: str | None = Field(
        None, validation_alias=AliasChoices("model_patch", "patch", AliasPath("test_result", "git_patch"))
    )
    """Also where SWE-bench Pro and OpenHands put it."""


class Replay:
    def __init__(self, settings: AgentSettings) -> None:
        if not settings.argument:
            raise UsageError("replay needs a file of samples or predictions; write --agent=replay:FILE")
        self.file = settings.directory / Path(settings.argument).expanduser()
        self.traits = Traits(
            attempts=lambda task: len(self._samples.get(task, ())) or 1,
            task_ids=lambda: self._samples,
            check=self._check,
        )
        with suppress(OSError):  # `_check` reports it.
            self.traits = replace(self.traits, fingerprint=hashlib.sha256(self.file.read_bytes()).hexdigest())

    def _check(self, budget: Budget) -> None:
        if not self._samples:
            raise FileError(self.file, None, "the file holds no sample")

    @cached_property
    def _samples(self) -> dict[str, list[Sample]]:
        found: dict[str, list[Sample]] = {}
        for row in _rows(self.file):
            sample = validated(Sample, row, self.file)
            if sample.model_fields_set.isdisjoint(_WORK):
                raise FileError(self.file, row.line, f"the sample has none of the keys {', '.join(_WORK)}")
            found.setdefault(sample.task_id, []).append(sample)
        return found

    def run(self, context: AgentContext) -> AgentResult:
        samples = self._samples.get(context.task.id, [])
        if context.attempt > len(samples):
            raise TrialError("setup", f"{self.file.name} has no sample for this task and attempt")
        if context.round > 1:
            return AgentResult()
        sample, start = samples[context.attempt - 1], context.workspace.start
        if "model_patch" not in sample.model_fields_set:
            context.workspace.apply(_completed(sample, start))
            return AgentResult()
        patch = file_entry(sample.model_patch or "").data
        try:
            context.workspace.apply(apply_patch(patch, start, "the prediction"))
        except TrialError as error:
            if error.reason != "setup":
                raise
            if not _apply_with_fuzz(patch, context.workspace):
                raise Violation("patch-rejected", f"{error}\nNor does `patch --fuzz=5` take it.") from None
            return AgentResult(notes=("the prediction applied only with `patch --fuzz=5`",))
        return AgentResult()


def _apply_with_fuzz(patch: bytes, workspace: Workspace) -> bool:
    """SWE-bench's last try. It runs in the sandbox, since `patch` was not made for strangers' input."""
    argv = ["patch", "--batch", "--forward", "--fuzz=5", "-p1", "--no-backup-if-mismatch"]
    done = workspace.run(argv, stdin=patch.removesuffix(b"\n") + b"\n")
    if done.code == 127:
        raise TrialError("runner", "`git apply` refuses the prediction, and the program `patch` is not there to try it")
    return done.code == 0


def _rows(file: Path) -> Iterator[Row]:
    """Predictions also come as one object, by instance id."""
    for row in read_rows(file):
        if isinstance(row.value, dict) and row.value and all(isinstance(each, dict) for each in row.value.values()):
            yield from (Row({"instance_id": name, **each}, row.line) for name, each in row.value.items())
        else:
            yield row


def _completed(sample: Sample, start: Tree) -> Changes:
    if SOLUTION not in start:
        raise TrialError("setup", f"a completion goes into {SOLUTION}, and this task has no such file")
    before, _, after = start[SOLUTION].read().decode(errors="replace").partition(GAP)
    return {SOLUTION: file_entry(sample.solution or before + (sample.completion or "") + after)}
