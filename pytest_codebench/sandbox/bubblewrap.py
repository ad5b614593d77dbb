"""Linux namespaces through bubblewrap: an empty root with the toolchains bound into it.

Starting bubblewrap and Python takes longer than many checks do. So sessions that see the same files are forked from a
template: a sandbox with those files, in which no command ever runs. Each fork gets all its namespaces anew.
"""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache, cached_property, partial
from pathlib import Path

from ..core.errors import TrialError
from ..tasks.tree import Tree
from .base import MAX_ENTRIES, Protection, Session, SessionSpec
from .confinement import MEMORY, NEW_ROOT, STAGES
from .host import HostSession, Local, MemorySession, View
from .pythons import host_sites
from .supervised import Confinement, Supervisor, afresh
from .visibility import system_paths

MAX_TEMPLATES = 8
MEMORY_ENTRIES, MEMORY_BYTES = 64, 256 << 10
"""The largest workspace that is sent to a fork in place of being written to disk."""

# Without --cap-drop, root could unmount what hides a folder. As PID 1 the supervisor cannot be signalled from inside,
# and its exit ends every other process.
_ISOLATION = ("--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL", "--dev", "/dev")


class Bubblewrap(Local):
    name = "bubblewrap"
    forks = True
    """False once forking has failed, as it does where a sandbox may not make namespaces of its own."""

    def __init__(self) -> None:
        self._templates: dict[tuple[View, Path], Supervisor] = {}
        self._lock = threading.Lock()

    @property
    def stops(self) -> frozenset[Protection]:
        return frozenset({"writes", "reads", "metadata", "network", "sockets", "signals", "processes"})

    @cached_property
    def _program(self) -> str | None:
        return shutil.which("bwrap")

    def problem(self) -> str | None:
        return self.trial_run() if self._program else "bwrap is not installed (the package is called bubblewrap)"

    def open_in_memory(self, spec: SessionSpec, files: Tree) -> Session | None:
        """A session for commands alone, for which nothing is on disk. None if it takes an ordinary one."""
        if len(files) > MEMORY_ENTRIES or sum(each.size for each in files.values()) > MEMORY_BYTES:
            return None
        if any(each.kind == "link" for each in files.values()):  # Without links, no file is written through one.
            return None
        session = MemorySession(self, spec, files)
        try:
            session.start()
        except TrialError:
            return None
        return session

    def supervise(self, session: HostSession) -> Supervisor:
        spec = session.spec
        if session.host is None:
            if fork := self._fork(session, {}):
                return fork
            raise TrialError("runner", "the sandbox did not start: it has no template")
        # Many programs use /tmp whatever TMPDIR says. On disk, it counts towards the workspace's limit. It is new at
        # each start, since earlier commands could have put a link in an old one's place.
        temp = tempfile.mkdtemp(dir=spec.folder)
        try:
            writable = {"/tmp": temp, **{each: each for each in (session.root, session.home, session.temp)}}
            if fork := self._fork(session, writable):
                return fork
        except TrialError:
            self.forks = False
        before = [*["--share-net"] * session.online, "--proc", "/proc", "--bind", temp, "/tmp"]
        before += [word for path in _covered() for word in ("--ro-bind", path, path)]
        after = [word for path in (session.root, str(spec.folder)) for word in ("--bind", path, path)]
        return self._start(session.confinement, before, session.view(), after)

    def _fork(self, session: HostSession, writable: dict[str, str]) -> Supervisor | None:
        """`writable` gives the host folder to show at each path."""
        spec = session.spec
        stage, stages = spec.folder.parents[:2]
        # What setup has saved is part of the view, and no other trial's.
        if not self.forks or session.online or spec.saved or not spec.workspace.is_relative_to(stages):
            return None
        if not (template := self._template(session.view(), stages)):
            return None
        sources = {path: f"{STAGES}/{each.removeprefix(str(stages))}" for path, each in writable.items()}
        own_root = sources, str(stage), f"size={spec.limits.workspace_mb}m,nr_inodes={MAX_ENTRIES}", _covered()
        return Supervisor(session.confinement._replace(own_root=own_root), template.fork)

    def _template(self, view: View, stages: Path) -> Supervisor | None:
        with self._lock:
            known = self._templates.get((view, stages))
            if (known and not known.alive) or (not known and len(self._templates) < MAX_TEMPLATES):
                # A fork may mount its own /proc only while it sees a whole one, and as root needs this to stay root.
                before = ["--bind", "/proc", "/proc", *["--cap-add", "CAP_SETFCAP"] * (os.getuid() == 0)]
                after = ["--dir", NEW_ROOT, "--dir", MEMORY, "--bind", str(stages), STAGES, "--remount-ro", "/dev"]
                template = Confinement(template=True, sites=[str(each) for each in host_sites()])
                known = self._templates[view, stages] = self._start(template, before, view, after)
                weakref.finalize(self, known.end)
            return known

    def _start(self, confinement: Confinement, before: Sequence[str], view: View, after: Sequence[str]) -> Supervisor:
        """`before` and `after` are options, around those that lay the view."""
        argv = [str(self._program), *_ISOLATION, *before]
        masks, copied = ["/"], []
        with ExitStack() as stack:
            for path, shown in view.layers:
                if shown and (descriptor := _open_setting(path)) is not None:
                    stack.callback(os.close, descriptor)
                    argv += ["--file", str(descriptor), str(path)]
                    copied.append(descriptor)
                elif shown or not path.is_dir():
                    argv += ["--ro-bind", str(path) if shown else "/dev/null", str(path)]
                else:
                    argv += ["--tmpfs", str(path)]
                    masks.append(str(path))
            argv += [word for name, target in view.links for word in ("--symlink", str(target), str(name))]
            argv += [*after, *(word for mask in masks for word in ("--remount-ro", mask))]
            return Supervisor(confinement, partial(afresh, wrapper=argv, files=copied))


@cache
def _covered() -> list[str]:
    """The kernel's settings. Root may write to them even without capabilities, and some start programs on the host."""
    names = ("sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi") if os.getuid() == 0 else ()
    return [path for name in names if os.path.exists(path := f"/proc/{name}")]


def _open_setting(path: Path) -> int | None:
    """The system's small files in /etc are copied into the read-only root, since mounts are most of a start's cost."""
    with suppress(OSError):
        return os.open(path, os.O_RDONLY) if path in _settings() else None
    return None


@cache
def _settings() -> frozenset[Path]:
    return frozenset(path for path in system_paths() if path.is_relative_to("/etc") and path.is_file())
