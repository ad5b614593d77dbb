"""A trial's private folder: its setup, its workspaces one after another, and the work taken from them."""

import itertools
import math
import os
import stat
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from ..core.errors import Cancelled, TrialError, Violation, WorkspaceTooLarge
from ..core.sink import Sink
from ..core.storage import remove_tree, scratch_folder
from ..core.text import shorten
from ..tasks import tree as trees
from ..tasks.model import Dockerfile, Task
from ..tasks.tree import Entry, Tree
from .base import MAX_ENTRIES, MAX_PATH, Sandbox, Session, SessionSpec
from .workspace import Workspace

Role = Literal["setup", "agent", "grading"]

_GIT_INIT = (
    "git init -q -b main --template= && git config user.name Agent && git config user.email agent@example.com && "
    "git add -A && GIT_AUTHOR_DATE='946684800 +0000' GIT_COMMITTER_DATE='946684800 +0000' "
    "git commit -q --allow-empty -m Start"
)


@dataclass(frozen=True)
class Access:
    """What an agent needs beyond the task's own."""

    read_paths: tuple[Path, ...] = ()
    network: bool = False


class Stage(ExitStack):
    """Every workspace is made at the same path, so that absolute paths written during setup stay true.

    With the task's `workdir` there is one container throughout, and each workspace is a turn in it.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        task: Task,
        hidden: Iterable[Path] = (),
        cancel: threading.Event | None = None,
        access: Access | None = None,
    ) -> None:
        super().__init__()
        self.sandbox, self.task, self.hidden = sandbox, task, tuple(hidden)
        self.cancel = cancel or threading.Event()
        self.access = access or Access()
        self._names = itertools.count()
        self._current: Workspace | None = None
        self._container: Session | None = None
        self._saved: str | None = None
        self._laid: tuple[Tree, dict[str, tuple[int, int]]] = {}, {}
        self._own: Path | None = None
        self._next_look = 0.0

    @cached_property
    def folder(self) -> Path:
        return self.enter_context(scratch_folder())

    def __exit__(self, *exception: object) -> bool:
        self.discard()
        return bool(super().__exit__(*exception))  # type: ignore[arg-type]

    def prepare(self, files: Tree, sink: Sink, seconds: float) -> Tree:
        """Run the task's setup on its files. Returns what the agent starts with."""
        commands = [*self.task.setup, *([_GIT_INIT] if self.task.git else [])]
        if not commands and not self.task.workdir:
            return files
        workspace = self.open(files, "setup")
        deadline, log = time.monotonic() + seconds, partial(sink.log, "setup.log")
        try:
            for command in commands:
                log(f"$ {command}\n".encode(errors="replace"))
                done = workspace.run(command, seconds=deadline - time.monotonic(), on_output=log)
                if done.code != 0:
                    how = f"did not finish in {seconds:g} s" if done.timed_out else f"exited with {done.code}"
                    raise TrialError("setup", f"the setup command `{command}` {how}:\n{shorten(done.output, 2000)}")
            session = workspace.session
            if self.task.setup and not self.task.workdir:
                session.end()
                self._saved, self._own = session.save(), None
            return self.collect(workspace)
        except Violation as error:
            raise TrialError("setup", f"during setup, {error}") from None

    def open(self, files: Tree, role: Role = "grading") -> Workspace:
        """A new workspace with these files, in place of the last one."""
        self.discard()
        self._current = Workspace(lambda: files, partial(self._open, role), self._interrupt)
        return self._current

    def open_image(self, image: str | Dockerfile) -> Workspace:
        """A container of its own, beside the current workspace, until the trial ends."""
        task = self.task.model_copy(update={"image": image, "workdir": "."})
        return self.enter_context(Stage(self.sandbox, task, self.hidden, self.cancel)).open({})

    def collect(self, workspace: Workspace) -> Tree:
        """End the workspace's processes, and return its files. They stay readable until the stage closes."""
        if (session := workspace.close()) is None:
            return workspace.files()
        self._release(session)
        self._current = None
        if session.host is None:
            self._laid = session.get(), {}
            return self._laid[0]
        kept = self._new_path()
        with suppress(FileNotFoundError):
            _make_readable(session.host)
            session.host.rename(kept)
        return self._scan(kept) if kept.is_dir() and not kept.is_symlink() else {}

    def _new_path(self) -> Path:
        return self.folder / str(next(self._names))

    def _open(self, role: Role, files: Tree) -> Session:
        task, before = self.task, self._laid[0]
        if self._container:
            try:
                self._container.put(trees.difference(before, files))
            except OSError as error:  # Only the agent has been in it since it last worked.
                raise Violation("container-broken", f"the container no longer takes files: {error.strerror}") from None
            self._laid = files, {}
            return self._container
        if self._current and self._current.commands_only and (session := self._open_in_memory(role, files)):
            self._next_look = math.inf  # The kernel keeps it within the limit.
            return session
        self._own = self._new_path()
        self._own.mkdir()
        self._laid = files, {} if task.workdir else trees.write(files, self.folder / "workspace")
        self._next_look = time.monotonic() + 0.5
        session = self.sandbox.open(self._spec(role, self._own))
        if task.workdir:
            self.callback(session.close)
            self._container, self._own = session, None
            session.put(files)
        return session

    def _open_in_memory(self, role: Role, files: Tree) -> Session | None:
        opener: Callable[[SessionSpec, Tree], Session | None] | None = getattr(self.sandbox, "open_in_memory", None)
        if opener is None:
            return None
        folder = vars(self).get("folder") or Path(os.path.realpath(tempfile.gettempdir()), "codebench-in-memory")
        return opener(self._spec(role, folder / str(next(self._names))), files)

    def _spec(self, role: Role, own: Path) -> SessionSpec:
        task = self.task
        access = self.access if role == "agent" or task.workdir else Access()
        return SessionSpec(
            workspace=own.parent / "workspace",
            folder=own,
            cleanup=self,
            readable=access.read_paths,
            hidden=self.hidden,
            network=task.network or access.network,
            installing=role == "setup" and bool(task.setup) and not task.workdir,
            saved=self._saved,
            requirements=task.requirements,
            image=task.image,
            workdir=task.workdir,
            limits=task.limits,
        )

    def _release(self, session: Session) -> None:
        if session is self._container:
            session.end()
        else:
            session.close()
        if self._own:
            remove_tree(self._own)
        self._own = None

    def discard(self) -> None:
        """End the current workspace's processes and remove it."""
        workspace, self._current = self._current, None
        if workspace and (session := workspace.close()):
            self._release(session)
            if session.host:
                remove_tree(session.host)

    def _interrupt(self) -> bool:
        if self.cancel.is_set():
            raise Cancelled
        if (now := time.monotonic()) > self._next_look and not self._container:
            check = self._growth_check()
            for entry in _everything(self.folder / "workspace", *filter(None, [self._own])):
                with suppress(OSError):
                    check(entry.stat(follow_symlinks=False).st_size)
            self._next_look = now + max(0.5, 20 * (time.monotonic() - now))
        return False

    def _growth_check(self) -> Callable[[int], None]:
        """A function to call with the size of each entry. It raises once they are too much."""
        limit, laid = self.task.limits.workspace_mb, self._laid[0]
        room, count = (limit << 20) + sum(entry.size + 4096 for entry in laid.values()), MAX_ENTRIES + 2 * len(laid)

        def check(size: int) -> None:
            nonlocal room, count
            room, count = room - size, count - 1
            if room < 0 or count < 0:
                raise WorkspaceTooLarge(f"the workspace grew past the limit of {limit} MB or {MAX_ENTRIES:,} entries")

        return check

    def _scan(self, folder: Path) -> Tree:
        """Files that nobody touched come back as the very entries that were laid, so they are never read."""
        try:
            try:
                found = trees.scan(folder, each=self._growth_check())
            except PermissionError:
                for each in _everything(folder):
                    _make_readable(Path(each.path))
                found = trees.scan(folder, each=self._growth_check())
        except OSError as error:
            raise WorkspaceTooLarge(f"the workspace cannot be read back: {error.strerror}") from None
        laid, stamps = self._laid
        # A file written in the clock tick in which we finished could have changed again without a new stamp.
        last = max((changed for _, changed in stamps.values()), default=0)
        for path, entry in found.items():
            if stamps.get(path) == entry.stamp and entry.stamp[1] < last and os.name != "nt":
                found[path] = laid[path]
            elif len(path) > MAX_PATH:
                raise WorkspaceTooLarge(f"the workspace has a path longer than the limit of {MAX_PATH} characters")
            elif entry.file and not entry.mode & stat.S_IRUSR:
                found[path] = _readable_file(entry)
        return found


def _everything(*folders: str | Path) -> Iterator[os.DirEntry[str]]:
    """All that can be listed, each folder before it is entered. os.walk recurses, which a deep enough tree breaks."""
    pending = list(folders)
    while pending:
        with suppress(OSError):
            for entry in os.scandir(pending.pop()):
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def _make_readable(folder: Path) -> None:
    if stat.S_ISDIR(mode := folder.lstat().st_mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)


def _readable_file(entry: Entry) -> Entry:
    os.chmod(str(entry.file), entry.mode | stat.S_IRUSR)
    return entry._replace(mode=entry.mode | stat.S_IRUSR)
