"""A session on this machine: its folders, its variables, its Python and its supervisor."""

import os
import socket
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...core.errors import Cancelled, TrialError
from ...core.process import Command, Completed, Process, communicate
from .. import pythons, visibility
from ..base import COMMON_VARIABLES, HASH_SEED, Python, SessionSpec
from ..files import HostFiles
from .cgroups import Delegated, Group
from .plan import Mount, Plan, showing, view
from .supervised import Supervisor, Unsupervised


class HostSession(HostFiles):
    def __init__(
        self,
        spec: SessionSpec,
        supervise: Callable[["HostSession"], Supervisor | Unsupervised],
        delegated: Delegated | None = None,
    ) -> None:
        super().__init__(spec.workspace)
        self.spec, self._supervise = spec, supervise
        self.root, self.temp = str(spec.workspace), str(spec.folder / "tmp")
        self.home = str(spec.home or spec.folder / "home")
        self.online = spec.network or spec.installing
        self.largest_file = (spec.limits.workspace_mb + 1) << 20
        self._layer = spec.folder / "python"
        self._saved = tuple(map(Path, spec.saved.split(os.pathsep))) if spec.saved else ()
        shared = (pythons.shared_environment(spec.requirements),) if spec.requirements else ()
        self._below = (*self._saved, *shared)
        self._sites = () if shared else pythons.host_sites()
        executable = str(pythons.scripts_of(self._layer) / "python")
        self.python = Python(executable, tuple(str(pythons.site_of(each)) for each in self._below))
        self._network = visibility.network_variables(installing=spec.installing) if self.online else {}
        self._env: dict[str, str] = {}
        self._supervisor: Supervisor | Unsupervised | None = None
        self._delegated = delegated
        self._group: Group | None = None
        self._closed = False
        self._lock = threading.Lock()

    def plan(self, *private: str) -> Plan:
        """`private` are paths such as /tmp, at which the session gets empty folders that count towards its limit.

        Those are new for each supervisor, since earlier commands could have put a link in an old one's place.
        """
        spec = self.spec
        shown = (*spec.readable, *self._sites, *visibility.named_paths(self._network))
        return (
            *(Mount("write", path, tempfile.mkdtemp(dir=spec.folder)) for path in private),
            # The temp folder holds the other trials, and may lie inside something shown, such as /opt.
            *view(shown, (*spec.hidden, Path(tempfile.gettempdir()))),
            *showing("read", *map(visibility.real, self._below)),
            *showing("write", *filter(None, (spec.workspace, spec.folder, spec.home))),
        )

    def _make_folders(self) -> None:
        os.mkdir(self.temp)
        if not self.spec.home:
            os.mkdir(self.home)
        moved = pythons.moved_files(self._saved[-1], self.spec.moved) if self.spec.moved and self._saved else {}
        pythons.write_layer({**moved, **pythons.layer(self._below, self._sites)}, self._layer)

    def _variables(self) -> dict[str, str]:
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

    def _running(self) -> Supervisor | Unsupervised:
        """Made on first use, so a session that runs nothing costs nothing."""
        if self._closed:
            raise Cancelled("the workspace is closed")
        if not self._env:
            self._make_folders()
            self._env = self._variables()
        if self._supervisor and not self._supervisor.alive:
            self._supervisor.end()
            self._supervisor = None
        self._supervisor = self._supervisor or self._limited(self._supervise(self))
        return self._supervisor

    def _limited(self, supervisor: Supervisor | Unsupervised) -> Supervisor | Unsupervised:
        if self._delegated and isinstance(supervisor, Supervisor):
            try:
                self._group = self._group or self._delegated.new_group(self.spec.limits)
                self._group.add(supervisor.pid)
            except TrialError:
                supervisor.end()
                raise
        return supervisor

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], code: str = "", *, service: bool = False) -> Process:
        with self._lock:
            return self._running().spawn(argv, {**self._env, **env}, self.root, code, service=service)

    def spawn_service(self, argv: Sequence[str], env: Mapping[str, str]) -> Process:
        return self.spawn(argv, env, service=True)

    def exec(self, command: Command) -> Completed:
        return communicate(self.spawn(command.argv, command.env), command)

    def exec_python(self, command: Command) -> Completed:
        """In a fork of the supervisor, unless the task's packages or variables could change how Python starts."""
        settings = {name: value for name, value in command.env.items() if name.startswith(("PYTHON", "LC_", "LANG"))}
        if self._below or settings != {"PYTHONHASHSEED": HASH_SEED, "PYTHONPATH": "", "PYTHONSAFEPATH": "1"}:
            return self.exec(command)
        return communicate(self.spawn(command.argv, command.env, command.argv[-1]), command)

    def listen(self) -> socket.socket:
        with self._lock:
            return self._running().listen()

    def end(self) -> None:
        with self._lock:
            if self._supervisor:
                self._supervisor.end()
            self._supervisor = None

    def save(self) -> str:
        if self._layer.is_symlink():  # Later sessions would be shown whatever it leads to.
            raise TrialError("setup", "a command replaced the folder of the session's Python with a link")
        return os.pathsep.join(map(str, (self._layer, *self._saved)))

    def close(self) -> None:
        self._closed = True
        self.end()
        if self._group:
            self._group.remove()
