"""Our own line between xdist's controller and a worker, for what cannot wait for a report.

A remote worker keeps no budget and no results: it asks the controller before each request to a model, and sends each
trial as soon as that ends. Messages are handled in execnet's thread, in the order in which they were sent.
"""

import itertools
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import Cancelled, TrialError
from ..core.record import Record, TrialKey
from ..core.usage import Usage
from ..providers.budget import Budget, Caps, Spend
from ..runs.folder import append_records, new_trial_folder, with_folder
from ..tasks.tree import inside
from .internals import send_from_any_thread

Files = dict[str, bytes]


def lay(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / inside(name)).parent.mkdir(parents=True, exist_ok=True)
        (folder / inside(name)).write_bytes(data)


class WorkerEnd:
    def __init__(self, channel: Any, folder: Path, finished: dict[TrialKey, Record]) -> None:
        self._channel, self._folder, self._finished = channel, folder, finished
        self._answers: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        send_from_any_thread(channel)
        channel.setcallback(self._hear, endmarker=None)

    def tell(self, *message: Any) -> None:
        """Raises Cancelled once the controller is gone."""
        try:
            self._channel.send(message)
        except OSError:
            raise Cancelled from None

    def ask(self, kind: str, question: Any) -> Any:
        answer = self._answers[number := next(self._numbers)] = Future()
        self.tell(kind, number, question)
        return answer.result()

    def save(self, record: Record) -> None:
        folder = self._folder / record.folder if record.folder else None
        paths = [path for path in folder.rglob("*") if path.is_file()] if folder else []
        files = {path.relative_to(folder or "").as_posix(): path.read_bytes() for path in paths}
        self.tell("trial", record.model_dump(mode="json"), files)

    def _hear(self, message: Any) -> None:
        match message:
            case ("answer", number, answer):
                self._answers.pop(number).set_result(answer)
            case ("finished", records, work):
                lay(work, self._folder)
                self._finished.update((record.key, record) for record in map(Record.model_validate, records))
            case None:
                while self._answers:
                    self._answers.popitem()[1].set_exception(Cancelled())


class RemoteBudget(Budget):
    """The controller has the ledger. Each of its answers brings what has been spent, and which providers stopped."""

    def __init__(self, caps: Caps, line: WorkerEnd) -> None:
        super().__init__(caps)
        self._line = line

    def hold(self, amount: Spend) -> str | None:
        key, settled, stops = self._line.ask("hold", tuple(amount))
        with self._lock:
            self._settled, self._stops = Spend(*settled), self._stops | stops
        return key and str(key)

    def release(self, key: str, spend: Spend, billed: Usage | None = None) -> None:
        self._line.tell("release", key, tuple(spend), billed and billed.model_dump())

    def stop(self, provider: str, message: str) -> TrialError:
        self._line.tell("stop", provider, message)
        return super().stop(provider, message)


class ControllerEnd:
    def __init__(self, channel: Any, budget: Budget, folder: Path, saved: dict[TrialKey, Record]) -> None:
        """`saved` gets each record that the worker sends, as it is in the run folder."""
        self.channel, self._budget, self._folder, self._saved = channel, budget, folder, saved
        self._held: dict[str, Spend] = {}
        self.trouble: OSError | None = None
        """Why the run folder could not be written. The worker is then cut off, and so stops spending."""
        send_from_any_thread(channel)
        channel.setcallback(self._hear, endmarker=None)

    def tell_finished(self, records: Iterable[Record], work: Files) -> None:
        self._tell("finished", [record.model_dump(mode="json") for record in records], work)

    def _tell(self, *message: Any) -> None:
        with suppress(OSError):
            self.channel.send(message)

    def _hear(self, message: Any) -> None:
        try:
            self._handle(message)
        except OSError as error:
            self.trouble = error
            self.channel.close()

    def _handle(self, message: Any) -> None:
        budget = self._budget
        match message:
            case ("hold", number, amount):
                if key := budget.hold(Spend(*amount)):
                    self._held[key] = Spend(*amount)
                settled, stops = budget.standing()
                self._tell("answer", number, (key, tuple(settled), stops))
            case ("release", key, spend, billed):
                del self._held[key]
                budget.release(key, Spend(*spend), billed and Usage(**billed))
            case ("stop", provider, text):
                budget.stop(provider, text)
            case ("trial", fields, files):
                record = Record.model_validate(fields)
                lay(files, folder := new_trial_folder(self._folder, record.key))
                append_records(self._folder, [record := with_folder(record, folder)])
                self._saved[record.key] = record
            case None:  # The worker is gone, and its requests may have been billed.
                while self._held:
                    budget.release(*self._held.popitem())
