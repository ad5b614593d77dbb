"""A task's starting point in a sandbox, and the workspaces that are opened from it, one after another."""

import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ..core.errors import Cancelled, TrialError, Violation
from ..core.storage import cache_lock, remove_tree
from ..core.text import shorten
from ..sandbox.base import HASH_SEED, Package, Sandbox, Session, SessionSpec
from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.tree import Changes, Tree
from .installed import Installed
from .programs import package_versions
from .quota import Quota
from .services import start_services
from .slots import Slot, Slots
from .work import taken_work
from .workspace import Workspace

Role = Literal["bare", "install", "setup", "agent", "grading"]
"""The agent's workspace gets the task's services, and a graded one its build as well."""
Log = Callable[[bytes], None]

GIT_INIT = (
    "git init -q -b main --template= && git config user.name Agent && git config user.email agent@example.com && "
    "git add -A && GIT_AUTHOR_DATE='946684800 +0000' GIT_COMMITTER_DATE='946684800 +0000' "
    "git commit -q --allow-empty -m Start"
)


@dataclass(frozen=True)
class Site:
    """Where a task runs, and what its sessions may reach."""

    sandbox: Sandbox
    task: Task
    slots: Slots = field(default_factory=Slots)
    hidden: tuple[Path, ...] = ()
    cancel: threading.Event = field(default_factory=threading.Event)
    agent_paths: tuple[Path, ...] = ()
    agent_network: bool = False
    agent_installations: tuple[Path, ...] = ()
    agent_package: Package | None = None
    notes: list[str] = field(default_factory=list)
    """Gets what the trial's record should mention."""
    shortages: list[str] = field(default_factory=list)
    """Gets what the machine was seen to run out of while the task's commands ran."""
    passed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables of --pass-env."""
    solving: bool = False
    """The agent is the reference."""

    @property
    def place(self) -> tuple[object, ...]:
        """Tasks with equal places find the same programs."""
        task = self.task
        return self.sandbox.name, self.sandbox.runs_images and task.image, task.requirements, task.env.get("PATH")

    def identify(self, saved: str | None = None) -> str:
        """Names the image or the packages. Raises TrialError if what was `saved` is gone, as an image may be."""
        identify = getattr(self.sandbox, "identify", None)
        return str(identify(self.spec(saved=saved)) if identify else self.place)

    def difference(self, output: str) -> str | None:
        """A limit of this sandbox alone that the output shows. A failure would then say nothing about the work."""
        find = getattr(self.sandbox, "difference", None)
        return find(output) if find else None

    def excuse(self, output: str) -> None:
        if difference := self.difference(output):
            self.shortages.append(difference)

    def own_ports(self) -> AbstractContextManager[None]:
        """Trials whose services share the machine's loopback take turns, or one would talk to another's database."""
        online = (self.task.network or self.agent_network) and not self.sandbox.runs_images
        shared = getattr(self.sandbox, "shares_ports", "network" not in self.sandbox.stops)
        if self.task.services and (online or shared):
            return cache_lock("services", cancel=self.cancel)
        return nullcontext()

    def spec(self, workspace: Path = Path(), folder: Path = Path(), **fields: Any) -> SessionSpec:
        task = self.task
        own = {"requirements": task.requirements, "image": task.image, "workdir": task.workdir, "limits": task.limits}
        return SessionSpec(workspace, folder, **{"hidden": self.hidden, "network": task.network, **own, **fields})


class Snapshot:
    """All its workspaces are at one path, so that absolute paths written during setup stay true."""

    repeatable = True
    """Every workspace is fresh, so any work can be graded, any number of times."""

    def __init__(self, site: Site) -> None:
        self.site, self.task = site, site.task
        self.files: Tree = {}
        """What the agent starts with."""
        self.installed: Changes = {}
        """The part of that which the task's install added."""
        self.origin: list[str] = []
        """Names what install and setup have resolved."""
        self.cleanup = ExitStack()
        self._slot: Slot | None = None
        self._install: Installed | None = None
        self._saved: str | None = None
        self._home: Tree | None = None
        self._current: Workspace | None = None
        self._spec = site.spec()
        self._keeps_folder = False
        self._next_look = 0.0

    @property
    def slot(self) -> Slot:
        self._slot = self._slot or self.cleanup.enter_context(self.site.slots.lend())
        return self._slot

    def prepare(self, files: Tree, installed: Installed | None, log: Log) -> None:
        """Lay the install's result among the task's files, and run the task's setup on them."""
        if installed:
            made, self._home = installed.at(self.slot.folder)
            self.installed = {path: entry for path, entry in made.items() if path not in files}
            self._install, self._saved = installed, installed.saved
            self.origin.append(installed.id)
            # In this order, what the install built is newer than its inputs, and older than all that it never saw.
            seen = {path: entry for path, entry in files.items() if path in installed.inputs}
            files = trees.merge(trees.merge(seen, made), {p: entry for p, entry in files.items() if p not in seen})
        self.files = self._set_up(files, log)

    def _set_up(self, files: Tree, log: Log) -> Tree:
        commands = [*self.task.setup, GIT_INIT] if self.task.git else self.task.setup
        if not commands and self.repeatable:
            return files
        workspace = self.open(files, "setup")
        session = workspace.session
        try:
            if failure := run_commands(workspace, commands, self.task.limits.setup_seconds, log):
                raise TrialError("setup", f"the setup command {failure}")
            if self.task.setup and self.repeatable:
                self.origin.append(package_versions(workspace))
                self._saved = self.save(session)[0]
            return self.collect(workspace)
        except Violation as error:
            raise TrialError("setup", f"during setup, {error}") from None

    def open(self, files: Tree, role: Role = "bare", *, keep_as: str | None = None) -> Workspace:
        """A new workspace with these files, in place of the last one."""
        self.finish()
        task, start = self.task, partial(self._open_session, role, keep_as)
        env = {"PYTHONHASHSEED": HASH_SEED, **self._variables(role)}
        workspace = self._current = Workspace(lambda: files, start, self._interrupt, env, self.site.excuse)
        if role == "grading" and (failure := run_commands(workspace, task.build, task.limits.verify_seconds)):
            raise Violation("build-failed", f"the build command {failure}")
        if self._starts_services(role):
            try:
                start_services(workspace, task, self.cleanup)
            except TrialError as error:
                if role == "agent":
                    raise
                self.open(self.files, "agent")  # Raises unless the service does get ready without the work.
                raise Violation("service-failed", str(error)) from None
        return workspace

    def _variables(self, role: Role) -> Mapping[str, str]:
        return self.task.env

    def _starts_services(self, role: Role) -> bool:
        return role in ("agent", "grading")

    def _end(self, session: Session) -> None:
        session.end()

    def _open_session(self, role: Role, keep_as: str | None, files: Tree) -> Session:
        site, slot = self.site, self.slot
        spec = site.spec(slot.workspace.folder, slot.new_folder(), cleanup=self.cleanup, files=files, saved=self._saved)
        self.cleanup.callback(remove_tree, spec.folder)
        if self._install:
            spec = replace(spec, moved=self._install.moves(slot.folder, spec.folder))
        if role == "install":
            spec = replace(spec, installing=True, keep_as=keep_as, cleanup=ExitStack())
        if role == "install" or self._home is not None:
            slot.home.lay(self._home or {})
            spec = replace(spec, home=slot.home.folder)
        self._spec, self._keeps_folder = spec, role in ("install", "setup")
        self._next_look = time.monotonic() + 0.5
        return self._start(role, spec)

    def _start(self, role: Role, spec: SessionSpec) -> Session:
        self.slot.workspace.lay(spec.files if getattr(self.site.sandbox, "shares_disk", True) else {})
        if role == "agent":
            spec = self._for_agent(spec)
        if role == "setup" and self.task.setup:
            spec = replace(spec, installing=True)
        return self.site.sandbox.open(spec)

    def _for_agent(self, spec: SessionSpec) -> SessionSpec:
        site = self.site
        spec = replace(spec, installations=site.agent_installations, package=site.agent_package)
        return replace(spec, readable=site.agent_paths, network=spec.network or site.agent_network)

    def _quota(self) -> Quota:
        return Quota(self.task.limits.workspace_mb, self._spec.files, self._home or {})

    def _interrupt(self) -> bool:
        if self.site.cancel.is_set():
            raise Cancelled
        self._watch_the_disk()
        if (now := time.monotonic()) > self._next_look and self.repeatable:
            spec = self._spec
            self._quota().add_folders(filter(None, (spec.workspace, spec.folder, spec.home)))
            self._next_look = now + max(0.5, 20 * (time.monotonic() - now))
        return False

    def _watch_the_disk(self) -> None:
        folder = tempfile.gettempdir()
        if not self.site.shortages and shutil.disk_usage(folder).free < 1 << 20:
            self.site.shortages.append(f"the disk of {folder} was full")

    def save(self, session: Session) -> tuple[str, Path]:
        """What the session has installed outside the workspace: the sandbox's name for it, and the session's folder."""
        session.end()
        return session.save(), self._spec.folder

    def finish(self) -> None:
        """End the current workspace's processes. Raises Violation if they wrote too much."""
        workspace, self._current = self._current, None
        if workspace and (session := workspace.close()):
            self._release(session)

    def _release(self, session: Session) -> None:
        self._watch_the_disk()
        try:
            session.close()
        except Exception as error:
            self._could_not_clean_up(error)
            session.end()
        quota = self._quota()
        self.slot.workspace.survey(quota)
        if self._spec.home:
            self.slot.home.survey(quota)
        quota.add_folders([self._spec.folder])
        if not self._keeps_folder:
            remove_tree(self._spec.folder)

    def discard(self) -> None:
        with suppress(Violation):
            self.finish()

    def collect(self, workspace: Workspace) -> Tree:
        """End the workspace's processes, and return its files. They stay readable until the snapshot closes."""
        if (session := workspace.close()) is None:
            return workspace.files()
        if session.host is None:
            self._end(session)
            self._keeps_folder, files = True, session.get()  # The sandbox may have stored them in its folder.
            self.finish()
            return files
        self.finish()
        return self.slot.workspace.take(self.new_store())

    def new_store(self) -> Path:
        self.cleanup.callback(remove_tree, store := self.slot.new_folder())
        return store

    def take_work(self, start: Tree, workspace: Workspace, ignore: Iterable[str]) -> Changes:
        """What the agent changed. Its changes to what the install made are left out."""
        root = workspace.root if self.repeatable else None
        changes, dropped = taken_work(start, self.collect(workspace), root, ignore)
        if dropped:
            self.site.notes.append(f"links that lead outside or nowhere were left out: {', '.join(dropped[:5])}")
        if undone := [path for path in changes if self.installed.get(path)]:
            self.site.notes.append(f"changes to installed files were left out: {', '.join(undone[:5])}")
        return {path: entry for path, entry in changes.items() if not self.installed.get(path)}

    def close(self) -> None:
        """Never raises: the work may have been paid for and graded."""
        self.cleanup.callback(self.discard)
        try:
            self.cleanup.close()
        except Exception as error:
            self._could_not_clean_up(error)

    def _could_not_clean_up(self, error: Exception) -> None:
        self.site.notes.append(f"clean-up failed: {shorten(f'{type(error).__name__}: {error}', 300)}")
        self.retire()

    def retire(self) -> None:
        """Something may still be at work in our folder, so no other trial gets it."""
        if self._slot:
            self._slot.reusable = False


def run_commands(workspace: Workspace, commands: Sequence[str], seconds: float, log: Log | None = None) -> str | None:
    """Run them in turn within one deadline. Returns what the first to fail did."""
    deadline = time.monotonic() + seconds
    for command in commands:
        if log:
            log(f"$ {command}\n".encode(errors="replace"))
        done = workspace.run(command, seconds=deadline - time.monotonic(), on_output=log)
        if done.code != 0:
            how = f"did not finish in {seconds:g} s" if done.timed_out else f"exited with {done.code}"
            return f"`{command}` {how}:\n{shorten(done.output, 2000)}"
    return None
