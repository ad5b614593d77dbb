"""The mined suite on disk, and its memory of what has been tried."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...core.errors import FileError, UsageError
from ...core.storage import cache_folder, locked, write_atomically
from ...core.text import digest
from ...tasks.reading import read_text
from ...tasks.suite import Suite, load_file
from ..generate.suite import as_yaml
from ..scan import overview
from ..scan.files import STATE_FILE
from ..validate import Proof, write_lock
from .lab import BUNDLE, Draft, Lab


class Attempt(BaseModel, frozen=True):
    """What became of a candidate. Without a reason, it became a task."""

    source: str
    id: str
    reason: str | None = None
    detail: str = ""


class _State(BaseModel, frozen=True):
    settings: str = ""
    """Names how the tests were run. With other settings, rejected candidates get another try."""
    attempts: tuple[Attempt, ...] = ()


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / STATE_FILE
        if folder.exists() and not path.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"--output={folder} is neither empty nor a mined suite: name a new folder")
        try:
            self._state = _State.model_validate_json(read_text(path)) if path.exists() else _State()
        except ValidationError:
            raise FileError(path, None, "the file is damaged; restore it, or mine into a new folder") from None
        Suite(folder.name, folder).lock  # noqa: B018 - a damaged one is reported before the work, not after it.
        self.attempts = {(each.source, each.id): each for each in self._state.attempts}
        self.new: list[tuple[Attempt, Draft, Proof]] = []
        """The tasks of this run. `attempts` has those of earlier runs too."""

    def forget_rejections(self, settings: str) -> None:
        """Those that other settings caused, and those that were this machine's fault."""
        kept = {None} | ({each.reason for each in self._state.attempts} if settings == self._state.settings else set())
        self.attempts = {key: each for key, each in self.attempts.items() if each.reason in kept - {"error"}}
        self._state = _State(settings=settings)

    def add(self, attempt: Attempt, draft: Draft | None, proof: Proof | None) -> None:
        self.attempts[attempt.source, attempt.id] = attempt
        if draft and proof:
            self.new.append((attempt, draft, proof))

    def save(self, lab: Lab) -> None:
        """Tasks that are there already are never touched. The state comes last, so a save that is cut off is redone."""
        self.folder.mkdir(parents=True, exist_ok=True)
        about = {"name": lab.scan.name, "description": f"Mined from {lab.scan.name} by `codebench mine`."}
        # git would otherwise convert the line ends in patches, which then no longer apply.
        for name, content in {STATE_FILE: b"{}", "suite.yaml": as_yaml(about), ".gitattributes": b"* -text\n"}.items():
            if not (self.folder / name).exists():
                write_atomically(self.folder / name, content)
        lab.repository.add_to_bundle(self.folder.absolute() / BUNDLE, (draft.snapshot for _, draft, _ in self.new))
        if files := [draft.write(self.folder / attempt.source / attempt.id) for attempt, draft, _ in self.new]:
            tasks = tuple(loaded for file in files for loaded in load_file(file, lab.suite))
            write_lock(replace(lab.suite, folder=self.folder, tasks=tasks), (proof for _, _, proof in self.new))
        self._write_json("repository.json", overview(lab.scan))
        attempts = [self.attempts[key].model_dump(exclude_defaults=True) for key in sorted(self.attempts)]
        self._write_json(STATE_FILE, {"settings": self._state.settings, "attempts": attempts})

    def _write_json(self, name: str, value: object) -> None:
        write_atomically(self.folder / name, json.dumps(value, indent=1).encode() + b"\n")


@contextmanager
def claimed(folder: Path) -> Iterator[Output]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(cache_folder("mining") / f"{digest(folder.resolve())}.lock", wait=False))
        except OSError:
            raise UsageError(f"--output={folder} is being mined by another process") from None
        yield Output(folder)
