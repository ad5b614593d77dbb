"""What every sandbox offers."""

import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from ..core.process import Command, Completed, Process
from ..tasks.model import Container, Dockerfile, Limits
from ..tasks.tree import Changes, Tree

MAX_ENTRIES = 200_000
"""Files and folders that a workspace may gain."""
MAX_PATH = 1000
"""Characters in the longest path that is read back from a workspace."""

HASH_SEED = "0"
"""PYTHONHASHSEED, unless a task sets its own: the order of a set must not decide a verdict."""
PYTHON_SWITCHES = ("-s", "-B", "-Xutf8")
"""For our own scripts. -I would also ignore the hash seed."""
COMMON_VARIABLES = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "GIT_CONFIG_NOSYSTEM": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # An agent's own pytest would load our entry point, whose code may be hidden from it.
    "PYTEST_ADDOPTS": "-p no:codebench",
}

Protection = Literal["writes", "reads", "metadata", "network", "sockets", "signals", "processes", "resources"]
"""What a sandbox can stop: writing and reading other files; changing their modes and times; reaching outside hosts and
the host's loopback; connecting to the host's unix sockets; signalling and listing its processes; and passing the
task's memory, CPU and process limits."""


@dataclass(frozen=True)
class Package:
    """Where an agent's program comes from, for a sandbox that cannot run this machine's copy."""

    installer: Literal["npm", "pip"]
    name: str
    command: str
    version: str | None = None

    @property
    def how_to_get(self) -> str:
        return f"{'npm install -g' if self.installer == 'npm' else 'pipx install'} {self.name}"


@dataclass(frozen=True)
class SessionSpec:
    workspace: Path
    """A host folder that already holds the files. Unused with `workdir`, or if the sandbox shares no disk."""
    folder: Path
    """An empty host folder of the session's own, for its HOME and temp folder."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """Unwound when the trial ends: for what must outlive the session."""
    readable: tuple[Path, ...] = ()
    """Host paths to show read-only, besides the toolchains."""
    hidden: tuple[Path, ...] = ()
    """Host paths to hide even where they lie inside something readable."""
    network: bool = False
    installing: bool = False
    """This session runs `install` or `setup`: it gets the network and the user's installer settings."""
    saved: str | None = None
    """What `save` returned in the last such session."""
    requirements: tuple[str, ...] = ()
    image: str | Dockerfile | None = None
    workdir: str | None = None
    limits: Limits = field(default_factory=Limits)
    files: Tree = field(default_factory=dict)
    """What the workspace is to hold, for a sandbox that shares no disk."""
    home: Path | None = None
    """A host folder to use as HOME, with the toolchains' caches from the task's `install`."""
    keep_as: str | None = None
    """A name under which `save` keeps its result for later runs. `folder` is kept too, and `cleanup` never unwound."""
    moved: tuple[tuple[str, str], ...] = ()
    """Host paths as the task's `install` saw them, each with the path that stands in its place now."""
    installations: tuple[Path, ...] = ()
    """The part of `readable` that is this machine's copy of the agent's program or interpreter."""
    package: Package | None = None
    container: Container | None = None
    """The task's. With it, the session is a `LiveSession`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """For that container's entry point."""
    passed: tuple[str, ...] = ()
    """Variables of this process that the task may have. Their values belong in no file or command line."""


@dataclass(frozen=True)
class Python:
    """The interpreter in a session, with paths as its commands see them."""

    executable: str
    task_sites: tuple[str, ...] | None = ()
    """Where the task's requirements and setup installed packages. None if all are the task's, as in an image."""
    fallback_sites: tuple[str, ...] = ()
    """Where to find pytest if the interpreter has none."""


class Session(Protocol):
    """One confined place. Its commands share files, loopback and background processes until `end`.

    File methods take paths relative to the workspace. They never follow a link on the host, and raise OSError.

    It may also have:
    - `forward(port) -> int`, in place of `listen`: commands reach that port of the host's loopback at the one returned;
    - `spawn_service(argv, env)`: as `spawn`, but never as root;
    - `exec_python(command)`: as `exec`, for `python.executable ... -c CODE`, if it knows a quicker way.
    """

    root: str
    """The workspace as commands see it."""
    temp: str
    """The temp folder as commands see it."""
    host: Path | None
    """The workspace on this machine, if it is here."""
    python: Python

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Process:
        """Start a command in the workspace. `env` adds to a scrubbed environment. A missing program exits 127."""

    def exec(self, command: Command) -> Completed: ...

    def put(self, changes: Changes) -> None: ...

    def get(self, path: str = ".") -> Tree:
        """All that is below a folder, by paths relative to the workspace."""

    def read(self, path: str, limit: int) -> bytes:
        """The first `limit` bytes of a regular file."""

    def listen(self) -> socket.socket:
        """A listening TCP socket on the loopback that commands see, for the host to accept on."""

    def end(self) -> None:
        """End every process, and return only when all are gone. Later commands still work."""

    def save(self) -> str:
        """Keep what was installed outside the workspace, for later sessions."""

    def close(self) -> None: ...


@runtime_checkable
class LiveSession(Session, Protocol):
    """For a task with `container`."""

    user: str | None
    """Whose commands and files it makes from now on. None is the image's user."""
    variables: dict[str, str]
    """For every command from now on."""

    def boot(self) -> None:
        """Start it, and any compose services. Raises TrialError."""

    def beside(self, user: str | None = None, service: str | None = None, root: str | None = None) -> Session:
        """The same place as another user, in another compose service or in another folder. It needs no closing."""


class Sandbox(Protocol):
    """It may also have:
    - `shares_disk = False`: its sessions start from `SessionSpec.files`, and are read back by `get`;
    - `identify(spec) -> str`: names the image or packages that such a session gets, for the keys of caches. It raises
      TrialError if what `spec.saved` names is gone;
    - `note`: a line for the run's header;
    - `shares_ports`: whether sessions listen on one loopback. By default they do unless it stops `network`;
    - `difference(output) -> str | None`: names a limit of its own, one that no task expects, that this output shows.
    """

    name: str
    runs_images: bool
    """Commands run in the task's `image` rather than with this machine's programs."""

    @property
    def stops(self) -> frozenset[Protection]: ...

    def problem(self) -> str | None:
        """Why it does not work on this machine, or None. Found by trying it."""

    def open(self, spec: SessionSpec) -> Session:
        """Raises TrialError."""
