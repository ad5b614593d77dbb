"""The mined suite on disk, and its memory of what has been tried."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ...core.errors import FileError, UsageError
from ...core.storage import cache_folder, locked, write_atomically
from ...core.text import digest
from ...tasks.reading import read_text
from ...tasks.suite import load_file, read_lock
from ..generate.suite import as_yaml
from ..scan import overview
from ..scan.files import STATE_FILE
from ..validate import Proof, write_lock
from .lab import BUNDLE, Draft, Lab
from .recipe import RECIPE_FILE, Recipe, read_recipe
from .texts import render


class Attempt(BaseModel, frozen=True):
    """What became of a candidate. Without a reason, it became a task."""

    source: str
    id: str
    reason: str | None = None
    detail: str = ""


class _State(BaseModel, frozen=True):
    settings: str = ""
    """Names how the tests were run. With other settings, rejected candidates get another try."""
    detected: Recipe = Recipe()
    """What recipe.yaml would say, had nobody changed it."""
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
        read_lock(folder)  # A damaged one is reported before the work, not after it.
        self.attempts = {(each.source, each.id): each for each in self._state.attempts}
        self.new: list[Attempt] = []
        """The tasks of this run. `attempts` has those of earlier runs too."""
        self._recipe = read_recipe(folder / RECIPE_FILE) if (folder / RECIPE_FILE).exists() else None

    def edits(self) -> dict[str, Any]:
        """What the user has changed in the recipe, by hand or with an earlier run's options."""
        return self._recipe.edits_of(self._state.detected) if self._recipe else {}

    def begin(self, lab: Lab, settings: str) -> None:
        """Write all but the tasks. Rejections that other settings or this machine caused are forgotten."""
        kept = {None} | ({each.reason for each in self._state.attempts} if settings == self._state.settings else set())
        self.attempts = {key: each for key, each in self.attempts.items() if each.reason in kept - {"error"}}
        self._state = _State(settings=settings, detected=lab.environments.detected(lab.health.way.name))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.save()
        if lab.recipe != self._recipe:  # Otherwise it keeps the user's comments.
            recipe = as_yaml(lab.recipe.model_dump(mode="json", exclude_defaults=True), unicode=True)
            write_atomically(self.folder / RECIPE_FILE, render("recipe").encode() + recipe)
        about = {"name": lab.scan.name, "description": f"Mined from {lab.scan.name} by `codebench mine`."}
        # git would otherwise convert the line ends in patches, which then no longer apply.
        for name, content in {"suite.yaml": as_yaml(about), ".gitattributes": b"* -text\n"}.items():
            if not (self.folder / name).exists():
                write_atomically(self.folder / name, content)
        self._write_json("repository.json", overview(lab.scan))

    def reject(self, attempt: Attempt) -> None:
        self.attempts[attempt.source, attempt.id] = attempt

    def keep(self, lab: Lab, attempt: Attempt, draft: Draft, proof: Proof) -> None:
        """In this order the suite is whole wherever we are killed, and a task that was cut off is made again."""
        lab.repository.add_to_bundle(self.folder.absolute() / BUNDLE, [draft.snapshot])
        file = draft.write(self.folder / attempt.source / attempt.id)
        write_lock(replace(lab.suite, folder=self.folder, tasks=tuple(load_file(file, lab.suite))), [proof])
        self.attempts[attempt.source, attempt.id] = attempt
        self.new.append(attempt)
        self.save()

    def save(self) -> None:
        attempts = tuple(self.attempts[key] for key in sorted(self.attempts))
        state = self._state.model_copy(update={"attempts": attempts})
        self._write_json(STATE_FILE, state.model_dump(mode="json", exclude_defaults=True))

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
