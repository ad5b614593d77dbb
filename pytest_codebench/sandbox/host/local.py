"""The sandbox that confines nothing, and the base of those that do."""

import os
import threading
import weakref
from contextlib import closing
from functools import cached_property

from ...core.errors import TrialError
from ...core.process import Command
from ...core.storage import scratch_folder
from .. import pythons
from ..base import Protection, Session, SessionSpec
from . import cgroups
from .session import HostSession
from .supervised import Confinement, ForkServer, Supervisor, Unsupervised


class Local:
    """Only a scrubbed environment, deadlines, and the end of every descendant."""

    name = "local"
    runs_images = False

    def __init__(self) -> None:
        self._server: ForkServer | None = None
        self._lock = threading.Lock()

    @property
    def stops(self) -> frozenset[Protection]:
        return frozenset()

    def problem(self) -> str | None:
        return None

    def open(self, spec: SessionSpec) -> Session:
        return HostSession(spec, self.supervise)

    def identify(self, spec: SessionSpec) -> str:
        return pythons.identify(spec.requirements)

    def supervise(self, session: HostSession) -> Supervisor | Unsupervised:
        return Unsupervised() if os.name == "nt" else self.fork(Confinement(session.largest_file))

    def fork(self, confinement: Confinement) -> Supervisor:
        with self._lock:
            if self._server is None or not self._server.alive:
                self._server = self.start_server()
                weakref.finalize(self, self._server.end)
            server = self._server
        return server.fork(confinement)

    def start_server(self) -> ForkServer:
        return ForkServer()

    def trial_run(self) -> str | None:
        """Start a session for real, and say what went wrong."""
        with scratch_folder() as folder:
            spec = SessionSpec(folder / "workspace", folder / "session")
            spec.workspace.mkdir()
            spec.folder.mkdir()
            try:
                with closing(self.open(spec)) as session:
                    done = session.exec(Command(["sh", "-c", ":"]))
                    session.listen().close()
            except (TrialError, OSError) as error:
                return str(error)
        return None if done.code == 0 else done.output.strip() or "a test command failed"


class Confining(Local):
    """Its sessions also get a control group each, where we may make those."""

    @cached_property
    def _delegated(self) -> cgroups.Delegated | None:
        return cgroups.find()

    @property
    def stops(self) -> frozenset[Protection]:
        is_limited = self._delegated and "cpu" in self._delegated.folders
        return frozenset({"resources"} if is_limited else ())

    def open(self, spec: SessionSpec) -> Session:
        return HostSession(spec, self.supervise, self._delegated)
