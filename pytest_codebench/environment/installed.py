"""An install's result, as it lies in the cache. Trials get copies of its files, and see the rest read-only."""

import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from ..core.storage import remove_tree, write_atomically
from ..tasks import tree as trees
from ..tasks.tree import Changes, Entry, Tree

MANIFEST = "install.json"


class Manifest(BaseModel, frozen=True):
    id: str
    """Differs each time that it is made, since versions may resolve otherwise."""
    commands: Sequence[str]
    inputs: frozenset[str]
    sandbox: str
    saved: str
    """The sandbox's name for what is in neither the workspace nor HOME."""
    slot: str
    session: str
    """The folders in which it was made."""
    files: Sequence[str] = ()
    """Below workspace/ and home/, oldest first."""
    deleted: Sequence[str] = ()
    naming_slot: Sequence[str] = ()
    """Files that hold an absolute path from that time, such as the scripts of a virtual environment."""


class Installed:
    def __init__(self, folder: Path) -> None:
        """Raises OSError, ValueError or KeyError if it is not there whole."""
        self.folder = folder
        self._manifest = manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        self.id, self.inputs = manifest.id, manifest.inputs
        self.saved = manifest.saved.replace(manifest.session, str(folder / "session"))
        found = trees.scan(folder / "files")
        self._files = {path: found[path] for path in manifest.files}
        self.at = cache(self._at)  # Slots serve many trials.

    def moves(self, slot: Path, session: Path) -> tuple[tuple[str, str], ...]:
        return (self._manifest.session, str(session)), (self._manifest.slot, str(slot))

    def _at(self, slot: Path) -> tuple[Changes, Tree]:
        """Its changes to the workspace, and its HOME, as if it had been made in this slot."""
        moves = self.moves(slot, self.folder / "session")
        files = self._files | {path: trees.relocated(self._files[path], moves) for path in self._manifest.naming_slot}
        return {**dict.fromkeys(self._manifest.deleted), **_below("workspace/", files)}, _below("home/", files)


def _below(top: str, files: Tree) -> dict[str, Entry]:
    return {path.removeprefix(top): entry for path, entry in files.items() if path.startswith(top)}


def publish(folder: Path, manifest: Manifest, changes: Changes, home: Tree) -> None:
    """The manifest comes last: without it, a folder does not count."""
    files = {f"workspace/{path}": entry for path, entry in changes.items() if entry}
    files |= {f"home/{path}": entry for path, entry in home.items()}
    listed = {
        "files": list(files),
        "deleted": [path for path, entry in changes.items() if entry is None],
        "naming_slot": [path for path, e in files.items() if trees.relocated(e, [(manifest.slot, "")]) is not e],
    }
    try:
        trees.write(files, folder / "files")
        remove_tree(os.path.join(manifest.session, "tmp"))
        shutil.move(manifest.session, folder / "session")
        write_atomically(folder / MANIFEST, manifest.model_copy(update=listed).model_dump_json().encode())
    except BaseException:
        remove_tree(folder)
        raise
