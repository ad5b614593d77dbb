"""Files that several processes share: atomic writes, locks and the cache."""

import os
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from .errors import TrialError

BINARY = getattr(os, "O_BINARY", 0)


def write_all(descriptor: int, data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(descriptor, left) :]


def write_file(path: Path, data: bytes, *, append: bool = False) -> None:
    """In half the system calls of `open`. Among many trials, each of those is a wait for the interpreter's lock."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC) | BINARY, 0o666)
    try:
        write_all(descriptor, data)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, whenever we are killed."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        write_file(partial, data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[FileIO]:
    """Exclude other threads and processes. The lock ends with its holder. Without `wait`, OSError means it is taken."""
    with FileIO(path, "a+") as file:
        if sys.platform == "win32":
            import msvcrt

            while True:
                try:
                    file.seek(1 << 30)  # A lock there is binding, so it goes where no content will be.
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
                    break
                except OSError:  # LK_LOCK gives up after ten seconds.
                    if not wait:
                        raise
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield file


def remove_tree(folder: str | Path) -> None:
    """Remove a folder whatever its permissions and depth, never following a link."""
    try:
        (shutil.rmtree if sys.platform == "win32" else _remove_plain)(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        with suppress(OSError):
            _remove_stubborn(os.fspath(folder))


def _remove_plain(name: str | Path, parent: int | None = None) -> None:
    """As shutil.rmtree does, in a quarter of its system calls where most folders are empty."""
    try:
        return os.rmdir(name, dir_fd=parent)
    except OSError:
        folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                _remove_plain(entry.name, folder)
            else:
                os.unlink(entry.name, dir_fd=folder)
    finally:
        os.close(folder)
    return os.rmdir(name, dir_fd=parent)


def _remove_stubborn(top: str) -> None:
    if not stat.S_ISDIR(os.lstat(top).st_mode):  # Unconfined, an agent can put a link or a file in a folder's place.
        return os.unlink(top)
    # Nested folders are moved up to the top, so no path or recursion ever gets deep.
    os.chmod(top, stat.S_IRWXU)
    pending = [top]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, stat.S_IRWXU)
                pending.append(os.path.join(top, os.urandom(8).hex()))
                os.rename(entry.path, pending[-1])
            else:
                if sys.platform == "win32":
                    os.chmod(entry.path, stat.S_IWRITE)
                os.unlink(entry.path)
        if folder != top:
            os.rmdir(folder)
    return os.rmdir(top)


def cache_home() -> Path:
    """Downloads, environments and expected tests. All of it can be deleted at any time."""
    if chosen := os.environ.get("CODEBENCH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "codebench")


def cache_folder(kind: str) -> Path:
    folder = cache_home() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TrialError("setup", f"cannot make the cache folder ({error}). Set CODEBENCH_CACHE.") from None
    return folder


def cached_folder(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """A folder that `build` fills once, in place, however many workers ask. A failed build leaves nothing."""
    folder = cache_folder(kind) / key
    done = folder.with_name(f"{key}.done")
    if not (done.exists() and folder.exists()):
        with locked(folder.with_name(f"{key}.lock")):
            if not (done.exists() and folder.exists()):
                done.unlink(missing_ok=True)
                remove_tree(folder)
                folder.mkdir()
                try:
                    build(folder)
                except BaseException:
                    remove_tree(folder)
                    raise
                done.touch()
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(os.path.realpath(tempfile.mkdtemp(prefix="codebench-")))
    try:
        yield folder
    finally:
        remove_tree(folder)
