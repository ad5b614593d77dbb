"""File access to a workspace on the host, safe while an agent's processes are swapping links in it."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..tasks import tree as trees
from ..tasks.tree import Changes, Entry, Tree

_BY_DESCRIPTOR = os.open in os.supports_dir_fd  # Not on Windows, where nothing is confined on the host anyway.
_CAREFUL = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class HostFiles:
    """The file methods of a Session whose workspace is a host folder."""

    def __init__(self, folder: Path) -> None:
        self.host: Path | None = folder
        self._folder = folder

    def put(self, changes: Changes) -> None:
        for path, entry in sorted(changes.items(), key=lambda change: change[1] is not None):
            if entry is None:
                with suppress(FileNotFoundError, NotADirectoryError), self._beside(path) as (name, folder):
                    _remove(name, folder)
            else:
                with self._beside(path, create=True) as (name, folder):
                    _create(name, folder, entry)

    def get(self, path: str = ".") -> Tree:
        prefix = "" if path == "." else f"{path}/"
        with self._beside(f"{prefix}."):  # Raises if the way there leads through a link.
            return {prefix + name: entry for name, entry in trees.scan(self._folder / path).items()}

    def read(self, path: str, limit: int) -> bytes:
        with self._beside(path) as (name, folder):
            descriptor = os.open(name, os.O_RDONLY | _CAREFUL, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "Not a regular file")
        with open(descriptor, "rb") as file:
            return file.read(limit)

    @contextmanager
    def _beside(self, path: str, *, create: bool = False) -> Iterator[tuple[str, int | None]]:
        """The path's last name, and a descriptor of its folder that was reached without following any link."""
        if not _BY_DESCRIPTOR:
            if create:
                (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            yield str(self._folder / path), None
            return
        *above, name = path.split("/")
        folder = os.open(self._folder, os.O_DIRECTORY | _CAREFUL)
        try:
            for part in above:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=folder)
                folder, outer = os.open(part, os.O_DIRECTORY | _CAREFUL, dir_fd=folder), folder
                os.close(outer)
            yield name, folder
        finally:
            os.close(folder)


def _remove(name: str, folder: int | None) -> None:
    if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        shutil.rmtree(name, dir_fd=folder)
    else:
        os.unlink(name, dir_fd=folder)


def _create(name: str, folder: int | None, entry: Entry) -> None:
    if entry.kind == "dir":
        with suppress(FileExistsError):
            os.mkdir(name, dir_fd=folder)
        return
    with suppress(FileNotFoundError):
        _remove(name, folder)  # A new file, since the old one may be a hard link or a pipe.
    trees.create(entry, name, folder)
