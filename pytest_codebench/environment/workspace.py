"""The files that an agent or a verifier works on, and commands run among them."""

import os
import posixpath
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import Cancelled, WorkspaceError
from ..core.machine import machine_fault
from ..core.process import MAX_OUTPUT, Command, Completed, Process
from ..sandbox.base import PYTHON_SWITCHES, LiveSession, Session
from ..tasks import tree as trees
from ..tasks.tree import Changes, Tree

MAX_READ = 16 << 20

_SHELL = 'command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0"'
# While our own scripts start, nothing may be imported from the workspace. PYTHONPATH is put aside until they have.
_PATH_ASIDE = ["sh", "-c", '_PYTHONPATH=$PYTHONPATH PYTHONPATH= exec "$@"', "sh"]
_PRELUDE = """import sys; sys.path[:] = filter(None, sys.path)
import os; del os.environ["PYTHONSAFEPATH"]; os.environ["PYTHONPATH"] = os.environ.pop("_PYTHONPATH")
"""


def _never() -> bool:
    return False


class Workspace:
    """A folder in a sandbox, made on first use. No path given to a method can lead out of it, even through a link."""

    def __init__(
        self,
        start: Callable[[], Tree],
        open_session: Callable[[Tree], Session],
        interrupt: Callable[[], bool] = _never,
        env: Mapping[str, str] | None = None,
        on_crash: Callable[[str], None] | None = None,
    ) -> None:
        self._find_start, self._on_crash = start, on_crash
        self._start: Tree | None = None
        self._env = dict(env or {})
        self._open_session = open_session
        self._interrupt = interrupt
        self._pending: Tree | None = None
        self._session: Session | None = None
        self._closed = False
        self._lock = threading.RLock()

    @property
    def start(self) -> Tree:
        """The files that it began with."""
        if self._start is None:
            self._start = self._find_start()
        return self._start

    @property
    def session(self) -> Session:
        with self._lock:
            if self._closed:
                raise Cancelled("the workspace is closed")
            if self._session is None:
                self._session = self._open_session(self.files())
            return self._session

    @property
    def root(self) -> str:
        """Its path as commands see it; empty if none has needed it."""
        return self._session.root if self._session else ""

    @property
    def used(self) -> bool:
        return self._session is not None or self._pending is not None

    @property
    def path(self) -> Path:
        """The folder on this machine."""
        if (host := self.session.host) is None:
            raise WorkspaceError("this workspace has no path on this machine")
        return host

    def __fspath__(self) -> str:
        return str(self.path)

    def read(self, path: str | os.PathLike[str]) -> str:
        return self.read_bytes(path).decode(errors="replace")

    def read_bytes(self, path: str | os.PathLike[str]) -> bytes:
        with _explained(path):
            data = self.session.read(self.relative(path), MAX_READ + 1)
        if len(data) > MAX_READ:
            raise WorkspaceError(f"{path}: larger than the limit of {MAX_READ >> 20} MB")
        return data

    def write(self, path: str | os.PathLike[str], content: str | bytes) -> None:
        """Create or replace a file, with the folders above it. An existing file keeps its mode."""
        with _explained(path), self._lock:
            name, mode = self.relative(path), 0o644
            if host := self.session.host:
                if (host / name).is_dir():
                    raise WorkspaceError(f"{path}: Is a directory")
                with suppress(OSError):
                    mode = (host / name).lstat().st_mode & 0o777
            elif (code := self.run(["sh", "-c", '[ -d "$0" ] && exit 9; [ -x "$0" ]', f"./{name}"]).code) == 9:
                raise WorkspaceError(f"{path}: Is a directory")
            elif code == 0:
                mode = 0o755
            self.session.put({name: trees.file_entry(content, mode)})

    def delete(self, path: str | os.PathLike[str]) -> None:
        folder, name = posixpath.split(posixpath.normpath(path))
        with _explained(path):
            self.session.put({trees.inside(f"{self.relative(folder)}/{name}"): None})

    def exists(self, path: str | os.PathLike[str]) -> bool:
        name, host = self.relative(path), self.session.host
        return (host / name).exists() if host else self.run(["test", "-e", f"./{name}"]).code == 0

    def files(self, path: str | os.PathLike[str] = ".") -> Tree:
        """What is in the workspace now, or below one of its folders."""
        if self._session is None and path == ".":
            return self.start if self._pending is None else self._pending
        with _explained(path):
            return self.session.get(self.relative(path))

    def apply(self, changes: Changes) -> None:
        """Lay changes over the workspace. Until something needs the folder, that takes no disk."""
        with self._lock:
            if self._session is None and not self._closed:
                self._pending = trees.merge(self.files(), changes)
            else:
                self.session.put(changes)

    def run(
        self,
        command: str | Sequence[str],
        *,
        seconds: float = 60,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        max_output: int = MAX_OUTPUT,
        on_output: Callable[[bytes], None] | None = None,
        until: Callable[[], bool] = _never,
    ) -> Completed:
        """Run a program, or a string with the shell, in the sandbox. Background processes last as long as the
        workspace's turn does. Once `until` says so, the command is ended as at its deadline."""
        session = self.session
        argv = _shell(command, session) if isinstance(command, str) else [os.fspath(part) for part in command]
        data = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        env = {**self._env, **(env or {})}
        return session.exec(
            Command(argv, seconds, env, data, max_output, on_output, lambda: self._interrupt() or until())
        )

    def run_python(
        self, code: str, *, seconds: float, stdin: bytes, max_output: int = MAX_OUTPUT, python: Sequence[str] = ()
    ) -> Completed:
        """Run a script of ours, which no file of the workspace can hijack. `python` is in place of the session's."""
        session, env = self.session, {**self._env, "PYTHONSAFEPATH": "1"}
        argv = [*(python or [session.python.executable]), *PYTHON_SWITCHES, "-c", _PRELUDE + code]
        if session.python.task_sites is None:  # Only the image knows its PYTHONPATH.
            argv = [*_PATH_ASIDE, *argv]
        else:
            env |= {"_PYTHONPATH": env.get("PYTHONPATH", ""), "PYTHONPATH": ""}
        execute = session.exec if python else getattr(session, "exec_python", session.exec)
        return execute(Command(argv, seconds, env, stdin, max_output, interrupt=self._interrupt))

    def spawn(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> Process:
        """Start a program to talk to through its pipes."""
        return self.session.spawn(argv, {**self._env, **(env or {})})

    def crashed(self, output: str) -> None:
        """Report the last words of the agent's own program, which may show that the sandbox was to blame."""
        if self._on_crash:
            self._on_crash(output)

    def beside(self, user: str | None = None, service: str | None = None, root: str | None = None) -> "Workspace":
        """The task's `container` as another user, or in another compose service or folder. Without one, itself."""
        if not isinstance(session := self.session, LiveSession):
            return self
        return Workspace(dict, lambda files: session.beside(user, service, root), self._interrupt, self._env)

    def interrupted(self) -> bool:
        """Whether to end such a program. Raises if the run is stopping, or the workspace has grown too large."""
        return self._interrupt()

    def start_service(self, command: str, log: str) -> Process:
        """Start a shell command whose output goes to the file `log`."""
        spawn = getattr(self.session, "spawn_service", self.session.spawn)
        process: Process = spawn(["sh", "-c", f'exec </dev/null >"$1" 2>&1; {_SHELL}', command, log], self._env)
        for pipe in (process.stdin, process.stdout, process.stderr):
            pipe.close()
        return process

    def listen(self) -> tuple[socket.socket, int]:
        """A socket for us to accept on, and the port of their loopback at which commands reach it."""
        if forward := getattr(self.session, "forward", None):
            listener = socket.create_server(("127.0.0.1", 0))
            return listener, forward(listener.getsockname()[1])
        listener = self.session.listen()
        return listener, listener.getsockname()[1]

    def relative(self, path: str | os.PathLike[str]) -> str:
        """The path from the workspace's top, with links resolved. Raises WorkspaceError if it leads out."""
        session = self.session
        try:
            if session.host:
                found = Path(os.path.realpath(session.host / path)).relative_to(session.host).as_posix()
            else:
                found = posixpath.relpath(posixpath.join(session.root, path), session.root)
            return trees.inside(found)
        except ValueError:
            raise WorkspaceError(f"{path}: the path is outside the workspace") from None

    def close(self) -> Session | None:
        """Refuse all further use, and hand over the session if one was opened."""
        with self._lock:
            self._closed = True
            return self._session


def _shell(command: str, session: Session) -> list[str]:
    if os.name == "nt" and session.root == str(session.host):
        return ["cmd", "/c", command]
    return ["sh", "-c", _SHELL, command]


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise machine_fault(error) or WorkspaceError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
