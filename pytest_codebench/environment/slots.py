"""The folders in which trials work. There are as many as run at once, and each is used again and again."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.storage import new_scratch_folder, remove_tree
from .working_copy import WorkingCopy


class Slot:
    def __init__(self) -> None:
        self.folder = new_scratch_folder()
        self.remove = weakref.finalize(self, remove_tree, self.folder)
        self.workspace = WorkingCopy(self.folder / "workspace")
        self.home = WorkingCopy(self.folder / "home")
        self.reusable = True
        self._made = 0

    def new_folder(self) -> Path:
        """Never at an earlier one's path, or a part of it."""
        self._made += 1
        folder = self.folder / f"{self._made}-own"
        folder.mkdir()
        return folder


class Slots:
    def __init__(self) -> None:
        self._idle: list[Slot] = []

    @contextmanager
    def lend(self) -> Iterator[Slot]:
        try:
            slot = self._idle.pop()
        except IndexError:
            slot = Slot()
        try:
            yield slot
        finally:
            if slot.reusable:
                self._idle.append(slot)
            else:
                slot.remove()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().remove()
