"""Our side of supervisor.py: starting the fork server and supervisors, and asking those for commands."""

import marshal
import os
import select
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import IO, Any, NamedTuple

from ...core.errors import TrialError
from ...core.process import MAX_OUTPUT, HostProcess, Process, kill_family
from ..base import HASH_SEED, PYTHON_SWITCHES
from ..pythons import INTERPRETER, host_sites

KILLED = 137

_START = """import marshal, sys, os, site  # codebench supervisor
first, second, third = marshal.loads(sys.stdin.buffer.read())
confinement, broker = type(sys)("confinement"), type(sys)("broker")
broker.confinement = confinement
exec(first, vars(confinement))
exec(second, vars(broker))
exec(third)"""


class Confinement(NamedTuple):
    """What a supervisor does to itself before it serves."""

    largest_file: int
    own_network: bool = False
    root: Sequence[tuple[str, ...]] = ()
    """The plan for a root of its own, in new namespaces of every kind."""
    namespaces: int = 0
    """Without such a root: the kinds to make anew, and the part of the plan to lay over the host's root."""
    covers: Sequence[tuple[str, ...]] = ()
    landlock: tuple[int, int, list[tuple[str, int]]] | None = None
    seccomp: tuple[int, bytes] | None = None
    """The number of that system call, and a filter."""
    broker: tuple[dict[str, int], bool, list[str], str] | None = None


Start = Callable[[int, int], "subprocess.Popen[bytes] | None"]
"""Starts supervisor.py, given its control socket and the socket for its errors."""


@cache
def _code() -> bytes:
    """Compiled here, once, and not at every start."""
    files = (Path(__file__).with_name(f"{name}.py") for name in ("confinement", "broker", "supervisor"))
    return marshal.dumps([compile(file.read_bytes(), f"<{file.stem}>", "exec", optimize=2) for file in files])


@lru_cache(maxsize=8)
def _compiled(code: str) -> CodeType:
    return compile(code, "<string>", "exec", dont_inherit=True, optimize=0)


def _send(channel: socket.socket, value: Any) -> None:
    data = marshal.dumps(value)
    channel.sendall(len(data).to_bytes(4) + data)


def _start_python(wrapper: Sequence[str], control: int, errors: int) -> "subprocess.Popen[bytes]":
    """`wrapper` is a command that confines the one after it."""
    env = {"LANG": "C.UTF-8", "PYTHONHASHSEED": HASH_SEED, "PYTHONSAFEPATH": "1"}
    if "LD_LIBRARY_PATH" in os.environ:
        env["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
    popen = subprocess.Popen(
        [*wrapper, INTERPRETER, *PYTHON_SWITCHES, "-S", "-c", _START, str(control)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        cwd="/",
        env=env,
        pass_fds=[control],
        start_new_session=True,
    )
    assert popen.stdin
    with suppress(OSError), popen.stdin:
        popen.stdin.write(_code())
    return popen


class _Peer:
    """A process that runs supervisor.py."""

    def __init__(self, settings: Mapping[str, Any], start: Start) -> None:
        self._control, theirs = socket.socketpair()
        self._errors, stderr = socket.socketpair()
        """Closes once it is gone, and all that it started."""
        self._control.settimeout(60)
        self._errors.settimeout(20)
        if sys.platform == "linux":
            self._control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with theirs, stderr:
            self._popen = start(theirs.fileno(), stderr.fileno())
        with suppress(OSError):
            _send(self._control, settings)
            ready, credentials, _, _ = self._control.recvmsg(1, socket.CMSG_SPACE(12))
            self.pid = int.from_bytes(credentials[0][2][:4], sys.byteorder) if credentials else 0
            """As we see it. Only Linux tells us."""
            if ready:
                return
        cause = self.end().strip().rpartition("\n")[2]
        raise TrialError("runner", f"the sandbox did not start: {cause or 'no reason given'}")

    @property
    def alive(self) -> bool:
        """It writes nothing more to its control socket, so that is readable only when it has closed."""
        poll = select.poll()
        poll.register(self._control, select.POLLIN)
        return not poll.poll(0)

    def end(self) -> str:
        """End everything that it started. Returns what it printed."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        printed = b""
        with self._errors:
            try:
                while len(printed) < MAX_OUTPUT and (chunk := self._errors.recv(1 << 16)):
                    printed += chunk
                if self._popen:
                    self._popen.wait(20)
            except (OSError, subprocess.TimeoutExpired):
                if self._popen:
                    kill_family(self._popen)
        return printed.decode(errors="replace")


class ForkServer(_Peer):
    def __init__(self, wrapper: Sequence[str] = ()) -> None:
        super().__init__({"sites": [str(site) for site in host_sites()]}, partial(_start_python, wrapper))

    def fork(self, confinement: Confinement) -> "Supervisor":
        """The request is F for a plain fork, A for one in new namespaces, and N if the network's is among them."""
        request = b"F" if not confinement.root else b"N" if confinement.own_network else b"A"

        def start(control: int, errors: int) -> None:
            with suppress(OSError):
                socket.send_fds(self._control, [request], [control, errors])

        return Supervisor(confinement._asdict(), start)


class Supervisor(_Peer):
    @classmethod
    def started(cls, wrapper: Sequence[str], confinement: Confinement) -> "Supervisor":
        return cls(confinement._asdict(), partial(_start_python, wrapper))

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], folder: str, code: str, *, service: bool) -> Process:
        """With `code`, a fork of the supervisor runs that, as `argv` would. A `service` does not run as root."""
        reply, theirs = socket.socketpair()
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        reply.settimeout(10)
        with suppress(OSError):  # If a command has killed or stopped the supervisor, this one counts as killed too.
            try:
                socket.send_fds(self._control, [b"S"], [theirs.fileno(), stdin, stdout, stderr])
            finally:
                for descriptor in (theirs.detach(), stdin, stdout, stderr):
                    os.close(descriptor)
            _send(reply, (list(argv), dict(env), folder, code and _compiled(code), service))
        return _Supervised(reply, feed, out, err)

    def listen(self) -> socket.socket:
        reply, theirs = socket.socketpair()
        with reply:
            with theirs:
                socket.send_fds(self._control, [b"L"], [theirs.fileno()])
            cause, descriptors, _, _ = socket.recv_fds(reply, 1000, 1)
        if not descriptors:
            raise TrialError("runner", f"cannot listen in the sandbox: {cause.decode(errors='replace')}")
        listener = socket.socket(fileno=descriptors[0])
        listener.set_inheritable(False)
        return listener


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

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], folder: str, code: str, *, service: bool) -> Process:
        program = shutil.which(argv[0], path=env["PATH"])
        self._started.append(HostProcess([program, *argv[1:]] if program else ["cmd", "/c", "exit 127"], env, folder))
        return self._started[-1]

    def listen(self) -> socket.socket:
        return socket.create_server(("127.0.0.1", 0))

    def end(self) -> str:
        for process in self._started:
            process.kill()
        return ""
