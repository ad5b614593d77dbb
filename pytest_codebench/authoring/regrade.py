"""Grading a run's saved work again, against its tasks as they are now. No agent acts and no model is called."""

import shutil
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..agents.baselines import Noop
from ..agents.lineup import Contestant
from ..bench import Bench, Link, TrialSpec
from ..core.config import AgentSettings
from ..core.record import Record
from ..core.sink import Sink
from ..runs.folder import Run, new_trial_folder, with_folder
from ..runs.work import load_work
from ..tasks.chains import chains
from ..tasks.suite import Suite
from ..trial import run_trial
from ..verify.base import Work

_FROM_GRADING = {"verdict", "reason", "score", "tests", "detail", "rules", "changes", "parts", "descriptive", "sandbox"}
_FROM_TASK = {"task_hash", "scoring", "tier", "kind", "mode", "tags"}


class Regrading:
    def __init__(self, run: Run, suites: dict[str, Suite], bench: Bench, output: Path) -> None:
        self.run, self.suites, self.bench, self.output = run, suites, bench, output
        self.cancel = threading.Event()
        continuous = bool(run.info.settings.get("continuous"))
        self._chains = {name: chains(suite, continuous=continuous) for name, suite in suites.items()}
        self._records = {record.key: record for record in run.records}

    def regraded(self, old: Record) -> Record:
        """Thread-safe. A trial that cannot be graded again keeps its result, with a note."""
        folder = new_trial_folder(self.output, old.key)
        saved = self.run.file(old, "work.zip")
        if why := self._obstacle(old, saved):
            _copy(self._files(old), folder)
            return with_folder(old, folder, notes=(*old.notes, f"not regraded: {why}"))
        assert saved
        *earlier, loaded = self._chains[old.suite][old.task]
        links = tuple(
            Link(each, self._work(self._records.get(old.key._replace(task=each.task.id)))) for each in earlier
        )
        contestant = Contestant(AgentSettings(name=old.agent, model=old.model), Noop())
        spec = TrialSpec(self.bench, self.suites[old.suite], loaded, contestant, old.attempt, old.variant, links)
        new = run_trial(replace(spec, saved=load_work(saved)), self.cancel, Sink(folder))
        _copy((file for file in self._files(old) if file.name in ("trajectory.json", "agent.log")), folder)
        return with_folder(old, folder, **{name: getattr(new, name) for name in _FROM_GRADING | _FROM_TASK})

    def _obstacle(self, old: Record, saved: Path | None) -> str | None:
        if old.task not in self._chains.get(old.suite, ()):
            return "its task is not in a task file"
        if self._chains[old.suite][old.task][-1].task.workdir:
            return "its work was the whole container"
        return "it has no saved work" if not saved or old.reason == "workspace-too-large" else None

    def _work(self, record: Record | None) -> Work:
        saved = self.run.file(record, "work.zip") if record else None
        return load_work(saved) if saved else Work()

    def _files(self, record: Record) -> Iterator[Path]:
        names = ("trajectory.json", "changes.diff", "work.zip", "evidence.json", "verify.log", "setup.log", "agent.log")
        return filter(None, (self.run.file(record, name) for name in names))


def _copy(files: Iterator[Path], folder: Path) -> None:
    for file in files:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)
