"""Grading a run's saved work again, against its tasks as they are now. No agent acts and no model is called."""

import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from ..bench import Bench, Link, TaskSpec
from ..core.errors import Cancelled
from ..core.record import Record, Tally
from ..core.sink import Sink
from ..core.text import Redactor
from ..environment.in_place import snapshot_kind
from ..lessons.score import with_lesson_score
from ..prepared import prepare
from ..runs.diagnosis import diagnose, saved_steps
from ..runs.folder import Run, new_trial_folder, with_folder
from ..runs.work import load_work
from ..tasks.chains import chains
from ..tasks.suite import Suite
from ..trial_log import keep, lost, skipped
from ..verify.base import Work
from ..verify.verdict import Facts, Outcome

_UNGRADED: Outcome = {"score": None, "tests": Tally(), "rules": {}, "changes": {}, "parts": {}, "descriptive": {}}
_UNGRADED |= {"put_back": (), "suspect": ()}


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
        spec = TaskSpec(self.bench, self.suites[old.suite], loaded, earlier=links)
        outcome = self._grade(spec, load_work(saved), Sink(folder))
        if (old.reason, outcome["verdict"]) == ("already-solved", "pass"):
            outcome = skipped("already-solved", old.detail)
        new = old.model_copy(update=_UNGRADED | outcome | spec.described())
        new = new.model_copy(update={"diagnosis": diagnose(new, saved_steps(self.run.file(old, "trajectory.json")))})
        _copy((file for file in self._files(old) if file.name in ("trajectory.json", "agent.log")), folder)
        return with_folder(Redactor().model(new), folder)

    def _grade(self, spec: TaskSpec, work: Work, sink: Sink) -> Outcome:
        expected = Facts()
        try:
            with prepare(spec, spec.site(self.cancel), sink) as task:
                expected = task.expect(check=True)
                keep(task, work, sink)
                graded = task.audited(task.grade(work), work)
                graded.save(sink)
                if graded.judgement.verdict == "fail":
                    task.expectation().blame_task()
                return with_lesson_score(graded, task, work).outcome() | {"sandbox": task.snapshot.site.sandbox.name}
        except Cancelled:
            raise
        except Exception as error:
            return lost(error, spec, expected)

    def _obstacle(self, old: Record, saved: Path | None) -> str | None:
        if old.task not in self._chains.get(old.suite, ()):
            return "its task is not in a task file"
        if not snapshot_kind(self._chains[old.suite][old.task][-1].task).repeatable:
            return "its work was the whole container"
        return "it has no saved work" if not saved or old.reason == "workspace-too-large" else None

    def _work(self, record: Record | None) -> Work:
        saved = self.run.file(record, "work.zip") if record else None
        return load_work(saved) if saved else Work()

    def _files(self, record: Record) -> Iterator[Path]:
        logs = ("install.log", "setup.log", "agent.log", "verify.log")
        names = ("trajectory.json", "changes.diff", "work.zip", "evidence.json", *logs)
        return filter(None, (self.run.file(record, name) for name in names))


def _copy(files: Iterator[Path], folder: Path) -> None:
    for file in files:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)
