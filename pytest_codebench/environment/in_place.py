"""Tasks with a `workdir`: setup, agent and grading take turns in one container, and nothing can be taken back."""

from dataclasses import replace

from ..core.errors import Violation
from ..sandbox.base import Session, SessionSpec
from ..tasks import tree as trees
from ..tasks.model import Dockerfile, Task
from ..tasks.tree import Tree
from .snapshot import Role, Site, Snapshot
from .workspace import Workspace


class InPlace(Snapshot):
    repeatable = False
    _container: Session | None = None
    _held: Tree = {}

    def _start(self, role: Role, spec: SessionSpec) -> Session:
        if self._container is None:
            self._container = self.site.sandbox.open(self._for_agent(spec))
            self.cleanup.callback(self._container.close)
            self._container.put(spec.files)
        else:
            try:
                self._container.put(trees.difference(self._held, spec.files))
            except OSError as error:  # Only the agent has been in it since it last worked.
                raise Violation("container-broken", f"the container no longer takes files: {error.strerror}") from None
        self._held = spec.files
        return self._container

    def _release(self, session: Session) -> None:
        session.end()

    def collect(self, workspace: Workspace) -> Tree:
        if self._spec.installing:  # All that it made is in the saved image.
            return self._held
        files = super().collect(workspace)
        if workspace.root:
            self._held = files
        return files


def snapshot_kind(task: Task) -> type[Snapshot]:
    return InPlace if task.workdir else Snapshot


def new_snapshot(site: Site) -> Snapshot:
    """With no files yet. Close it after use."""
    return snapshot_kind(site.task)(site)


def open_image(beside: Snapshot, image: str | Dockerfile) -> Workspace:
    """A container of its own, in its image's working folder, until the other snapshot closes."""
    task = beside.task.model_copy(update={"image": image, "workdir": "."})
    snapshot = InPlace(replace(beside.site, task=task, agent_paths=(), agent_network=False, agent_package=None))
    beside.cleanup.callback(snapshot.close)
    return snapshot.open({})
