"""One limit for all that a trial's commands write."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.errors import WorkspaceTooLarge
from ..sandbox.base import MAX_ENTRIES
from ..tasks.tree import Tree


class Quota:
    """For one count of a session's folders. What was `given` to the session is free."""

    def __init__(self, megabytes: int, *given: Tree) -> None:
        self._megabytes = megabytes
        entries = sum(map(len, given))
        self._bytes = (megabytes << 20) + 4096 * entries + sum(entry.size for tree in given for entry in tree.values())
        self._entries = MAX_ENTRIES + 2 * entries

    def add(self, size: int) -> None:
        self._bytes -= size
        self._entries -= 1
        if self._bytes < 0 or self._entries < 0:
            limit = f"{self._megabytes} MB or {MAX_ENTRIES:,} entries"
            raise WorkspaceTooLarge(f"the workspace grew past the limit of {limit}")

    def add_folders(self, folders: Iterable[str | Path]) -> None:
        """Commands may still be at work in them. os.walk recurses, which a deep enough tree breaks."""
        pending = list(folders)
        while pending:
            with suppress(OSError):
                for item in os.scandir(pending.pop()):
                    with suppress(OSError):
                        self.add(item.stat(follow_symlinks=False).st_size)
                    if item.is_dir(follow_symlinks=False):
                        pending.append(item.path)
