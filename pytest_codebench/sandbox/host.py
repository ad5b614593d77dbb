"""Sessions that run this machine's own programs, under a supervisor. `local` is that and no more."""

import os
import socket
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..core.errors import Cancelled, TrialError
from ..core.process import Command, Completed, Process, communicate
from ..core.storage import scratch_folder
from ..tasks.tree import Tree
from . import pythons, visibility
from .base import Protection, Python, Session, SessionSpec
from .files import HostFiles
from .supervised import Confinement, Supervisor, Unsupervised


class View(NamedTuple):
    """What a session's commands may see of the host."""

    layers: tuple[tuple[Path, bool], ...]
    """Real paths at which visibility changes, outermost first."""
    links: tuple[tuple[Path, Path], ...]
    """Other names that shown paths are known by."""


class Local:
    """No confinement: only a scrubbed environment, deadlines, and the end of every descendant."""

    name = "local"
    runs_images = False

    @property
    def stops(self) -> frozenset[Protection]:
        return frozenset()

    def problem(self) -> str | None:
        return None

    def open(self, spec: SessionSpec) -> Session:
        return HostSession(self, spec)

    def supervise(self, session: "HostSession") -> Supervisor | Unsupervised:
        return Unsupervised() if os.name == "nt" else Supervisor(session.confinement)

    def trial_run(self) -> str | None:
        """Start a session for real, and say what went wrong."""
        with scratch_folder() as folder, ExitStack() as cleanup:
            for name in ("workspace", "session"):
                (folder / name).mkdir()
            session = self.open(SessionSpec(folder / "workspace", folder / "session"))
            cleanup.callback(session.close)
            try:
                done = session.exec(Command(["sh", "-c", ":"]))
            except (TrialError, OSError) as error:
                return str(error)
            return None if done.code == 0 else done.output.strip() or "a test command failed"


class HostSession(HostFiles):
    def __init__(self, sandbox: Local, spec: SessionSpec) -> None:
        super().__init__(spec.workspace)
        self.sandbox, self.spec = sandbox, spec
        self.root, self.temp, self.home = str(spec.workspace), str(spec.folder / "tmp"), str(spec.folder / "home")
        self.online = spec.network or spec.installing
        shared = [pythons.shared_environment(spec.requirements)] if spec.requirements else []
        self._layer = spec.folder / "python"
        self._below = (*([Path(spec.saved)] if spec.saved else []), *shared)
        self._sites = () if shared else pythons.host_sites()
        executable = str(pythons.scripts_of(self._layer) / "python")
        self.python = Python(executable, tuple(str(pythons.site_of(each)) for each in self._below))
        self._network = visibility.network_variables(installing=spec.installing) if self.online else {}
        self._env: dict[str, str] = {}  # No cached_property: on Python 3.11 all sessions would share its lock.
        self._supervisor: Supervisor | Unsupervised | None = None
        self._closed = False
        self._lock = threading.Lock()

    @property
    def confinement(self) -> Confinement:
        """What every sandbox asks of its supervisor."""
        folders = [
            (folder, [(path, each.kind, each.read(), each.mode) for path, each in files.items()])
            for folder, files in self._made_inside().items()
        ]
        return Confinement((self.spec.limits.workspace_mb + 1) << 20, folders)

    def _made_inside(self) -> dict[str, Tree]:
        return {str(self._layer): pythons.layer(self._below, self._sites)}

    def _make_folders(self) -> None:
        os.mkdir(self.home)
        os.mkdir(self.temp)
        if os.name == "nt":
            pythons.write_layer(pythons.layer(self._below, self._sites), self._layer)

    def _environment(self) -> dict[str, str]:
        """Scrubbed. Its folders are made with it, so a session that runs nothing costs nothing."""
        self._make_folders()
        path = [*map(pythons.scripts_of, (self._layer, *self._below)), *visibility.search_path()]
        return {
            **visibility.tool_variables(),
            **self._network,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self.temp),
            **dict.fromkeys(("HOME", "USERPROFILE") if os.name == "nt" else ("HOME",), self.home),
            "PATH": os.pathsep.join(map(str, path)),
            "VIRTUAL_ENV": str(self._layer),
            **COMMON_VARIABLES,
        }

    def view(self) -> View:
        spec = self.spec
        shown = (*spec.readable, *self._sites, *visibility.named_paths(self._network))
        # The temp folder holds the other trials, and may lie inside something shown, such as /opt.
        view = _view(shown, (*spec.hidden, Path(tempfile.gettempdir())), os.environ.get("PATH"))
        return view._replace(layers=view.layers + tuple((visibility.real(each), True) for each in self._below))

    def _running(self) -> Supervisor | Unsupervised:
        if self._closed:
            raise Cancelled("the workspace is closed")
        self._env = self._env or self._environment()
        if self._supervisor and not self._supervisor.alive:
            self._supervisor.end()
            self._supervisor = None
        self._supervisor = self._supervisor or self.sandbox.supervise(self)
        return self._supervisor

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Process:
        with self._lock:
            return self._running().spawn(argv, {**self._env, **env}, self.root)

    def exec(self, command: Command) -> Completed:
        return communicate(self.spawn(command.argv, command.env), command)

    def listen(self) -> socket.socket:
        with self._lock:
            return self._running().listen()

    def end(self) -> None:
        with self._lock:
            if self._supervisor:
                self._supervisor.end()
            self._supervisor = None

    def save(self) -> str:
        return str(self._layer)

    def close(self) -> None:
        self._closed = True
        self.end()


class MemorySession(HostSession):
    """For commands alone, in a sandbox that keeps all its folders in memory."""

    def __init__(self, sandbox: Local, spec: SessionSpec, files: Tree) -> None:
        super().__init__(sandbox, spec)
        self.host, self._files = None, files

    def start(self) -> None:
        self._running()

    def _made_inside(self) -> dict[str, Tree]:
        return {**super()._made_inside(), self.home: {}, self.temp: {}, self.root: self._files}

    def _make_folders(self) -> None:
        pass


COMMON_VARIABLES = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "GIT_CONFIG_NOSYSTEM": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # An agent's own pytest would load our entry point, whose code may be hidden from it.
    "PYTEST_ADDOPTS": "-p no:codebench",
}


@lru_cache(maxsize=64)
def _view(shown: tuple[Path, ...], hidden: tuple[Path, ...], _path: str | None) -> View:
    tools = visibility.toolchains(hidden)
    readable = [path for path in (*tools, *shown) if path.exists()]
    layers = visibility.layers(readable, (Path.home(), *hidden, *visibility.shipped_copies(tools)))
    real = {path for path, visible in layers if visible}
    links: dict[Path, Path] = {}
    for path in sorted(readable, key=lambda each: len(each.parts)):
        # A name inside something shown already leads where it should.
        if not any(top in real or top in links for top in (path, *path.parents)):
            links[path] = visibility.real(path)
    return View(tuple(layers), tuple(links.items()))
