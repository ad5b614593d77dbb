"""Our side of the supervisor: starting it, and asking it for commands."""

import marshal
import os
import shutil
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from ..core.errors import TrialError
from ..core.process import HostProcess, Process, kill_family
from .pythons import INTERPRETER

KILLED = 137
FORKED = "-Xforked"
"""After this, `-I -B -Xutf8 -c CODE` for the session's Python runs in a fork of the supervisor, which saves a start."""

_START = "import marshal, sys, os; exec(marshal.loads(sys.stdin.buffer.read()))  # codebench supervisor"


@cache
def _code() -> bytes:
    """Compiled here, once, and not at every start."""
    source = Path(__file__).with_name("supervisor.py").read_text(encoding="utf-8")
    return marshal.dumps(compile(source, "<supervisor>", "exec", optimize=2))


def _send(channel: socket.socket, value: Any) -> None:
    data = marshal.dumps(value)
    channel.sendall(len(data).to_bytes(4) + data)


class Supervisor:
    """`wrapper` is a command that confines the one after it, and uses up `files`. supervisor.py reads `settings`."""

    def __init__(self, wrapper: Sequence[str], settings: tuple[Any, ...], files: Sequence[int] = ()) -> None:
        self._control, theirs = socket.socketpair()
        self._control.settimeout(60)
        with theirs:
            self._popen = subprocess.Popen(
                [*wrapper, INTERPRETER, "-I", "-B", "-Xutf8", "-S", "-c", _START, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env={"LANG": "C.UTF-8"}
                | {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                pass_fds=[theirs.fileno(), *files],
                start_new_session=True,
            )
        feed, self._popen.stdin = self._popen.stdin, None
        assert feed
        with suppress(OSError):
            with feed:
                feed.write(_code())
            _send(self._control, settings)
            if self._control.recv(1):
                return
        said = self.end().strip().rpartition("\n")[2]
        raise TrialError("runner", f"the sandbox did not start: {said or 'no reason given'}")

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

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
            _send(reply, (list(argv), dict(env), folder))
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
        try:
            return self._popen.communicate(timeout=20)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            kill_family(self._popen)
            return ""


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
