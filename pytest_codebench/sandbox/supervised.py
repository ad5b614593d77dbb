"""Our side of the supervisor: starting it, and asking it for commands."""

import marshal
import os
import select
import shutil
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType
from typing import IO, Any, NamedTuple

from ..core.errors import TrialError
from ..core.process import MAX_OUTPUT, HostProcess, Process, kill_family
from .pythons import INTERPRETER

KILLED = 137
FORKED = "-Xforked"
"""After this, `-I -B -Xutf8 -c CODE` for the session's Python runs in a fork of the supervisor, which saves a start."""

_START = """import marshal, sys, os, site  # codebench supervisor
first, second = marshal.loads(sys.stdin.buffer.read())
exec(first, vars(confinement := type(sys)("confinement")))
exec(second)"""


class Confinement(NamedTuple):
    """What a supervisor does to itself before it serves."""

    largest_file: int | None = None
    folders: Sequence[tuple[str, Sequence[tuple[str, str, bytes, int]]]] = ()
    """Folders to make, such as that of the session's Python, with the path, kind, content and mode of each entry."""
    own_network: bool = False
    landlock: tuple[int, int, list[tuple[str, int]]] | None = None
    own_root: tuple[dict[str, str], str, str, list[str]] | None = None
    template: bool = False
    """It runs no command, and is only forked from."""
    sites: Sequence[str] = ()
    """Where a template's forks will look for packages."""


Start = Callable[[int, int], "subprocess.Popen[bytes] | None"]
"""Starts a supervisor, given its control socket and the pipe for its errors."""


@cache
def _code() -> bytes:
    """Compiled here, once, and not at every start."""
    files = (Path(__file__).with_name(f"{name}.py") for name in ("confinement", "supervisor"))
    return marshal.dumps([compile(file.read_bytes(), f"<{file.stem}>", "exec", optimize=2) for file in files])


@lru_cache(maxsize=8)
def _compiled(code: str) -> CodeType:
    return compile(code, "<string>", "exec", dont_inherit=True, optimize=0)


def _send(channel: socket.socket, value: Any) -> None:
    data = marshal.dumps(value)
    channel.sendall(len(data).to_bytes(4) + data)


def afresh(
    control: int, errors: int, wrapper: Sequence[str] = (), files: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """`wrapper` is a command that confines the one after it, and uses up `files`."""
    popen = subprocess.Popen(
        [*wrapper, INTERPRETER, "-I", "-B", "-Xutf8", "-S", "-c", _START, str(control)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        cwd="/",
        env={"LANG": "C.UTF-8"} | {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
        pass_fds=[control, *files],
        start_new_session=True,
    )
    assert popen.stdin
    with suppress(OSError), popen.stdin:
        popen.stdin.write(_code())
    return popen


class Supervisor:
    def __init__(self, confinement: Confinement, start: Start = afresh) -> None:
        self._control, theirs = socket.socketpair()
        self._errors, stderr = socket.socketpair()
        """Closes once the supervisor is gone, and all that it started."""
        self._control.settimeout(60)
        self._errors.settimeout(20)
        with theirs, stderr:
            self._popen = start(theirs.fileno(), stderr.fileno())
        with suppress(OSError):
            _send(self._control, confinement._asdict())
            if self._control.recv(1):
                return
        said = self.end().strip().rpartition("\n")[2]
        raise TrialError("runner", f"the sandbox did not start: {said or 'no reason given'}")

    @property
    def alive(self) -> bool:
        """It writes nothing more to its control socket, so that is readable only when it has closed."""
        poll = select.poll()
        poll.register(self._control, select.POLLIN)
        return not poll.poll(0)

    def fork(self, control: int, errors: int) -> None:
        """A `Start` from this template. It keeps `errors` open until the fork is gone, and kills that if we hang up."""
        with suppress(OSError):
            socket.send_fds(self._control, [b"F"], [errors, control])

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], folder: str) -> Process:
        reply, theirs = socket.socketpair()
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        reply.settimeout(10)
        with suppress(OSError):  # If a command has killed or stopped the supervisor, this one counts as killed too.
            try:
                socket.send_fds(self._control, [b"S"], [theirs.fileno(), stdin, stdout, stderr])
            finally:
                for descriptor in (theirs.detach(), stdin, stdout, stderr):
                    os.close(descriptor)
            _send(reply, (list(argv), dict(env), folder, _compiled(argv[-1]) if FORKED in argv[1:2] else None))
        return _Supervised(reply, feed, out, err)

    def listen(self) -> socket.socket:
        reply, theirs = socket.socketpair()
        with reply:
            with theirs:
                socket.send_fds(self._control, [b"L"], [theirs.fileno()])
            listener = socket.socket(fileno=socket.recv_fds(reply, 1, 1)[1][0])
        listener.set_inheritable(False)
        return listener

    def end(self) -> str:
        """End everything that it started. Returns what it printed."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        said = b""
        with self._errors:
            try:
                while len(said) < MAX_OUTPUT and (chunk := self._errors.recv(1 << 16)):
                    said += chunk
                if self._popen:
                    self._popen.wait(20)
            except (OSError, subprocess.TimeoutExpired):
                if self._popen:
                    kill_family(self._popen)
        return said.decode(errors="replace")


class _Supervised:
    def __init__(self, reply: socket.socket, stdin: int, stdout: int, stderr: int) -> None:
        self._reply = reply
        self._code: int | None = None
        self.stdin: IO[bytes] = open(stdin, "wb", 0)  # noqa: SIM115
        self.stdout: IO[bytes] = open(stdout, "rb", 0)  # noqa: SIM115
        self.stderr: IO[bytes] = open(stderr, "rb", 0)  # noqa: SIM115

    def wait(self, seconds: float) -> int | None:
        if self._code is None:
            try:
                self._reply.settimeout(seconds)
                self._code = next(iter(self._reply.recv(1)), KILLED)
            except (TimeoutError, BlockingIOError):
                return None
            except OSError:
                self._code = KILLED
            self._reply.close()
        return self._code

    def kill(self) -> None:
        self._reply.close()


class Unsupervised:
    """Stands in on Windows, where processes can only be followed by their parent's id."""

    alive = True

    def __init__(self) -> None:
        self._started: list[Process] = []

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], folder: str) -> Process:
        program = shutil.which(argv[0], path=env["PATH"])
        self._started.append(HostProcess([program, *argv[1:]] if program else ["cmd", "/c", "exit 127"], env, folder))
        return self._started[-1]

    def listen(self) -> socket.socket:
        return socket.create_server(("127.0.0.1", 0))

    def end(self) -> str:
        for process in self._started:
            process.kill()
        return ""
