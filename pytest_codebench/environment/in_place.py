"""Tasks with a `workdir`: setup, agent and grading take turns in one container, and nothing can be taken back."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from ..core.errors import TrialError, Violation
from ..core.process import Command
from ..sandbox.base import LiveSession, Session, SessionSpec
from ..tasks import tree as trees
from ..tasks.compose import read_compose
from ..tasks.model import Container, Dockerfile, Phase, Task
from ..tasks.sources import overlay
from ..tasks.tree import Changes, Tree
from ..tasks.variables import filled, require, required
from .proxy import Proxy
from .snapshot import Log, Role, Site, Snapshot
from .sockets import serving
from .workspace import Workspace


class InPlace(Snapshot):
    repeatable = False
    _container: Session | None = None
    _held: Tree = {}

    def _start(self, role: Role, spec: SessionSpec) -> Session:
        if self._container is None:
            self._container = self._open(self._for_agent(spec))
            self._put(self._container, spec.files)
        else:
            try:
                self._put(self._container, trees.difference(self._held, spec.files))
            except OSError as error:  # Only the agent has been in it since it last worked.
                raise Violation("container-broken", f"the container no longer takes files: {error.strerror}") from None
        self._held = spec.files
        return self._container

    def _open(self, spec: SessionSpec) -> Session:
        return self.cleanup.enter_context(closing(self.site.sandbox.open(spec)))

    def _put(self, session: Session, changes: Changes) -> None:
        session.put(changes)

    def _release(self, session: Session) -> None:
        self._end(session)

    def collect(self, workspace: Workspace) -> Tree:
        if self._spec.installing:  # All that it made is in the saved image.
            return self._held
        files = super().collect(workspace)
        if workspace.root:
            self._held = files
        return files


class Live(InPlace):
    """With `container`: nothing is ended between the turns, and each has its own user, variables and hosts."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._proxy = Proxy(self._refused)
        self._has_proxy = self._has_services = False

    @property
    def _settings(self) -> Container:
        assert self.task.container
        return self.task.container

    def _phase(self, role: Role) -> Phase:
        return self._settings.grading if role in ("grading", "bare") else self._settings.agent

    def _variables(self, role: Role) -> Mapping[str, str]:
        solving = self._settings.solve_env if role == "agent" and self.site.solving else {}
        require(required(solving.values()), self.site.passed)
        return filled({**self.task.env, **self._phase(role).env, **solving}, self.site.passed)

    def _starts_services(self, role: Role) -> bool:
        starts = role == "agent" and not self._has_services
        self._has_services |= starts
        return starts

    def _open(self, spec: SessionSpec) -> Session:
        passed, public = self.site.passed, filled(self.task.env, {})
        # A secret under another name would have to stand in the engine's command line.
        env = {
            name: text
            for name, text in filled(self.task.env, passed).items()
            if text in (public[name], passed.get(name))
        }
        session = super()._open(replace(spec, container=self._settings, env=env, passed=tuple(passed)))
        if not isinstance(session, LiveSession):
            raise TrialError("runner", f"--sandbox={self.site.sandbox.name} cannot run a task with `container`")
        session.boot()
        if folders := self._settings.folders:
            session.beside(user="0").exec(Command(["sh", "-c", 'mkdir -p "$@" && chmod 777 "$@"', "sh", *folders]))
        if spec.network and not self.task.network:
            self.site.notes.append("the agent's program needs the network, so the task's limits on it did not hold")
        return session

    def _put(self, session: Session, changes: Changes) -> None:
        assert isinstance(session, LiveSession)
        session.beside(user="0").put(changes)

    def _start(self, role: Role, spec: SessionSpec) -> Session:
        session, phase = super()._start(role, spec), self._phase(role)
        assert isinstance(session, LiveSession)
        session.user, self._proxy.hosts = phase.user, phase.hosts
        if phase.hosts and not self._has_proxy:
            self._open_proxy(session)
        return session

    def _open_proxy(self, session: LiveSession) -> None:
        listener, port = Workspace(dict, lambda files: session).listen()
        self.cleanup.enter_context(serving(listener, self._proxy.serve))
        compose = self._settings.compose
        near = [
            "localhost",
            "127.0.0.1",
            *(read_compose(compose.file, compose.variables)["services"] if compose else ()),
        ]
        url = f"http://127.0.0.1:{port}"
        for name, value in (("http_proxy", url), ("https_proxy", url), ("no_proxy", ",".join(near))):
            session.variables |= {name: value, name.upper(): value}
        self._has_proxy = True

    def _refused(self, host: str) -> None:
        if len(self.site.notes) < 20:
            self.site.notes.append(f"the task does not allow the host {host[:100]}")

    def _end(self, session: Session) -> None:
        pass

    def advance(self, task: Task, log: Log) -> None:
        """Go on to a step: its files are laid over what is there, its setup runs and its services start."""
        self.open(self._held, "agent")
        self.site, self.task, self._has_services = replace(self.site, task=task), task, False
        self.files = self._set_up(trees.merge(self._held, overlay(task.workspace, self._held)), log)
        self.open(self.files, "agent")


def snapshot_kind(task: Task) -> type[Snapshot]:
    return Live if task.container else InPlace if task.workdir else Snapshot


def new_snapshot(site: Site) -> Snapshot:
    """With no files yet. Close it after use."""
    return snapshot_kind(site.task)(site)


def open_image(beside: Snapshot, image: str | Dockerfile, **keys: Any) -> Workspace:
    """A container of its own until the other snapshot closes. `keys` are in place of the task's."""
    task = beside.task.model_copy(update={"image": image, "workdir": ".", **keys})
    snapshot = new_snapshot(replace(beside.site, task=task, agent_paths=(), agent_network=False, agent_package=None))
    beside.cleanup.callback(snapshot.close)
    if task.container:
        snapshot.open({}, "agent")  # Its services start.
    return snapshot.open({})
