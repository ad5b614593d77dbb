"""Files that several processes share: atomic writes, locks and the cache."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import Cancelled, TrialError
from .machine import home

if TYPE_CHECKING:
    from filelock import BaseFileLock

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


def _new_lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path)


_kept_lock = lru_cache(maxsize=16)(_new_lock)  # Making one takes as long as taking it. Each thread holds it on its own.


@contextmanager
def locked(path: Path, *, wait: bool = True, cancel: threading.Event | None = None) -> Iterator[None]:
    """Exclude other threads and processes. The lock ends with its holder. Without `wait`, OSError means it is taken."""
    lock = _kept_lock(path) if wait else _new_lock(path)
    try:
        # Short locks are asked for often. One that can be cancelled is held for long.
        check, interval = (cancel.is_set, 0.05) if cancel else (None, 0.002)
        lock.acquire(blocking=wait, poll_interval=interval, cancel_check=check)
    except TimeoutError:
        if wait:
            raise Cancelled from None
        raise
    try:
        yield
    finally:
        lock.release()


def remove_tree(path: str | Path) -> None:
    """Remove whatever is at the path, never following a link."""
    if os.path.islink(path) or os.path.isfile(path):  # Unconfined, an agent can put either in a folder's place.
        os.unlink(path)
        return
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if os.path.lexists(path):  # These programs cope with any permissions and depth.
        posix = ["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"']
        argv = ["cmd", "/c", "rmdir", "/s", "/q"] if os.name == "nt" else posix
        subprocess.run([*argv, os.path.abspath(path)], capture_output=True, check=False)


def cache_home() -> Path:
    """Downloads, environments and expected tests. All of it can be deleted at any time."""
    if chosen := os.environ.get("CODEBENCH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache", "codebench")


def cache_folder(kind: str) -> Path:
    folder = cache_home() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TrialError("setup", f"cannot make the cache folder ({error}). Set CODEBENCH_CACHE.") from None
    return folder


def cache_lock(name: str, *, wait: bool = True, cancel: threading.Event | None = None) -> AbstractContextManager[None]:
    return locked(cache_folder("locks") / f"{name}.lock", wait=wait, cancel=cancel)


def cached_folder(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """A folder that `build` fills once, in place, however many workers ask. A failed build leaves nothing."""
    folder = cache_folder(kind) / key
    done = folder.with_name(f"{key}.done")
    if not (done.exists() and folder.exists()):
        with cache_lock(f"{kind}-{key}"):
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
    with suppress(OSError):
        os.utime(done)  # So `codebench cache` knows when it was last used.
    return folder


def new_scratch_folder() -> Path:
    return Path(os.path.realpath(tempfile.mkdtemp(prefix="codebench-")))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = new_scratch_folder()
    try:
        yield folder
    finally:
        remove_tree(folder)
