"""An ordinary folder that serves one workspace after another, and is reset by its differences.

An overlay would be quicker still, but its folders cannot be renamed, which breaks `git mv`.
"""

import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

from ..core.errors import WorkspaceTooLarge
from ..core.storage import remove_tree
from ..sandbox.base import MAX_PATH
from ..tasks import tree as trees
from ..tasks.tree import Entry, Tree
from .quota import Quota


class _Laid(NamedTuple):
    entry: Entry
    modified: int
    stamp: tuple[int, ...]


def _stamp(info: os.stat_result) -> tuple[int, ...]:
    """No process can set the change time. Within one tick of its clock, a write still shows in the other time."""
    return info.st_ino, info.st_ctime_ns, info.st_mtime_ns, info.st_mode


class WorkingCopy:
    """Call `lay`, let commands work, end them, and call `survey`. Without a survey, the next `lay` starts afresh."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: Tree = {}
        """As last laid."""
        self.surveyed = False
        self._intact: dict[str, _Laid] = {}
        self._changed: dict[str, os.stat_result] = {}
        self._folders: set[str] = set()
        self._folder_mode = 0
        self._earliest = int(time.time())

    def lay(self, files: Tree) -> None:
        if not self.surveyed:
            remove_tree(self.folder)
            self.folder.mkdir()
            self._intact, self._changed, self._folders, self._folder_mode = {}, {}, set(), self.folder.stat().st_mode
        self.files, self.surveyed = files, False
        stale = [path for path, laid in self._intact.items() if files.get(path) != laid.entry]
        for path in (*stale, *self._changed):
            self._intact.pop(path, None)
            os.unlink(f"{self.folder}/{path}")
        folders = trees.all_folders(files)
        for path in sorted(self._folders - folders, reverse=True):
            os.rmdir(f"{self.folder}/{path}")
        for path in sorted(folders - self._folders):
            os.mkdir(f"{self.folder}/{path}")
        self._write_in_order(files)

    def _write_in_order(self, files: Tree) -> None:
        """Each file is newer than those before it in the tree, by the whole second that some build tools need, and
        none is from the future. So `make` sees the same in every copy, whatever the copy held before."""
        latest = int(time.time()) - len(files) - 2
        modified = self._earliest = min(self._earliest, latest - 10_000)  # With room for files that work adds.
        for path, entry in files.items():
            latest += 1
            if (laid := self._intact.get(path)) and modified < laid.modified <= latest:
                modified = laid.modified
            elif entry.kind != "dir":
                modified += 1
                target = f"{self.folder}/{path}"
                if not laid:
                    trees.create(entry, target)
                if entry.kind == "file":
                    os.utime(target, (modified, modified))
                self._intact[path] = _Laid(entry, modified, _stamp(os.lstat(target)))

    def survey(self, quota: Quota) -> None:
        """Find what commands have changed, without reading a file."""
        laid, self._intact, self._changed, self._folders = self._intact, {}, {}, set()
        if self.folder.is_symlink() or not self.folder.is_dir():
            return
        top, pending = f"{self.folder}/", [("", self.folder.stat())]
        try:
            while pending:
                prefix, info = pending.pop()
                self._reset_folder(top + prefix, info)
                for item in os.scandir(top + prefix):
                    path, info = prefix + item.name, item.stat(follow_symlinks=False)
                    quota.add(info.st_size)
                    if (known := laid.get(path)) and known.stamp == _stamp(info):
                        self._intact[path] = known
                    elif len(path) > MAX_PATH:
                        raise WorkspaceTooLarge(
                            f"the workspace has a path longer than the limit of {MAX_PATH} characters"
                        )
                    elif stat.S_ISDIR(info.st_mode):
                        self._folders.add(path)
                        pending.append((f"{path}/", info))
                    else:
                        self._changed[path] = info
        except OSError as error:
            raise WorkspaceTooLarge(f"the workspace cannot be read back: {error.strerror}") from None
        self.surveyed = True

    def _reset_folder(self, folder: str, info: os.stat_result) -> None:
        if info.st_mode != self._folder_mode:
            os.chmod(folder, self._folder_mode)
        for name in os.listxattr(folder) if hasattr(os, "listxattr") else ():
            if name.startswith("user."):
                os.removexattr(folder, name)

    def take(self, store: Path) -> Tree:
        """What the survey found, with the changed files last and oldest first. Those are moved to `store`."""
        found = {path: entry for path, entry in self.files.items() if path in self._intact}
        for path, info in sorted(self._changed.items(), key=lambda change: change[1].st_mtime_ns):
            if trees.is_cache(path) or not (entry := trees.on_disk(f"{self.folder}/{path}", info)):
                continue
            if entry.file:
                kept, mode = str(store / str(len(found))), entry.mode | stat.S_IRUSR
                os.rename(entry.file, kept)
                os.chmod(kept, mode)
                del self._changed[path]
                entry = entry._replace(file=kept, mode=mode)
            found[path] = entry
        folders = {path for path in self._folders if not trees.is_cache(path)}
        return found | dict.fromkeys(sorted(folders - trees.folders_of([*found, *folders])), trees.FOLDER)
