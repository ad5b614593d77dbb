"""Feeding a process, collecting a bounded amount of its output, and ending it on time."""

import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Protocol

from .errors import TrialError
from .text import shorten, without_login

MAX_OUTPUT = 1_000_000


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    seconds: float = 60
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    max_output: int = MAX_OUTPUT
    """Bytes kept of each stream. Past that the middle is dropped."""
    on_output: Callable[[bytes], None] | None = None
    """Gets both streams as they arrive, up to `max_output` bytes each."""
    interrupt: Callable[[], bool] | None = None
    """Asked many times a second. True ends the command as its deadline would; so does an exception, which is raised."""


@dataclass(frozen=True)
class Completed:
    code: int | None
    """None if we ended it."""
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False

    @property
    def timed_out(self) -> bool:
        return self.code is None

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class Process(Protocol):
    """A started command with unbuffered pipes."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]

    def wait(self, seconds: float) -> int | None:
        """The exit code, or None if it still runs after that long."""

    def kill(self) -> None:
        """End it and its process group."""


class HostProcess:
    """A process on this machine, unconfined."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str] | None = None, cwd: str | None = None) -> None:
        pipe = subprocess.PIPE
        self._popen = popen = subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd)
        assert popen.stdin and popen.stdout and popen.stderr
        self.stdin, self.stdout, self.stderr = popen.stdin, popen.stdout, popen.stderr

    def wait(self, seconds: float) -> int | None:
        try:
            return self._popen.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def kill(self) -> None:
        kill_family(self._popen)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def kill_family(popen: "subprocess.Popen[bytes]") -> None:
    """End a process and the descendants that can still be traced to it."""
    import psutil

    if popen.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(popen.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        popen.kill()
        popen.wait()


class _Reader:
    """Reads a pipe to its end, which a background process can put off until long after the command has exited."""

    def __init__(self, pipe: IO[bytes], command: Command, exited: threading.Event) -> None:
        self.pipe, self.command, self.exited = pipe, command, exited
        self.head, self.tail, self.size = bytearray(), bytearray(), 0
        self.drained = threading.Event()
        self.poll = select.poll() if hasattr(select, "poll") else None
        if self.poll:
            self.poll.register(pipe, select.POLLIN)
        if self.poll and any(events & select.POLLHUP for _, events in self.poll.poll(0)):
            self.run()  # Nothing can write to it any more, so this cannot block.
        else:
            threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        try:
            while chunk := self._next():
                if not self.drained.is_set():
                    self._keep(chunk)
        finally:
            self.drained.set()
            self.pipe.close()

    def _next(self) -> bytes:
        while self.poll and not self.drained.is_set():
            exited = self.exited.is_set()
            if self.poll.poll(50):
                break
            if exited:
                self.drained.set()
        return os.read(self.pipe.fileno(), 1 << 16)

    def _keep(self, chunk: bytes) -> None:
        half = self.command.max_output // 2
        if self.command.on_output and self.size < self.command.max_output:
            self.command.on_output(chunk)
        self.size += len(chunk)
        room = half - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        del self.tail[: max(0, len(self.tail) - half)]

    def text(self) -> str:
        self.drained.wait(2)
        self.drained.set()
        lost = self.size - len(self.head) - len(self.tail)
        gap = f"\n[... {lost} bytes left out ...]\n".encode() if lost > 0 else b""
        return (self.head + gap + self.tail).decode(errors="replace")


def _feed(pipe: IO[bytes], data: bytes) -> None:
    view = memoryview(data)
    with suppress(OSError), pipe:
        while view:
            view = view[pipe.write(view) :]


def communicate(process: Process, command: Command) -> Completed:
    """See a started command to its end or its deadline."""
    if len(command.stdin) <= 4096:  # Fits any pipe, so it cannot block.
        _feed(process.stdin, command.stdin)
    else:
        threading.Thread(target=_feed, args=(process.stdin, command.stdin), daemon=True).start()
    exited, deadline, code = threading.Event(), time.monotonic() + command.seconds, None
    try:
        process.wait(0.025)  # A command that is over by then needs no threads.
        out, err = _Reader(process.stdout, command, exited), _Reader(process.stderr, command, exited)
        while (code := process.wait(0.05)) is None:
            if time.monotonic() > deadline or (command.interrupt and command.interrupt()):
                break
    finally:
        if code is None:
            process.kill()
        exited.set()
    return Completed(code, out.text(), err.text(), max(out.size, err.size) > command.max_output)


def run_tool(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes | IO[bytes] = b"",
    seconds: float = 900,
) -> bytes:
    """Run a trusted program of the user's (git, pip, npm) on the host and return its stdout. `env` adds variables."""
    name = without_login(" ".join(argv[:4]))
    # A git hook that runs us exports these, and they would point our own git commands at the user's repository.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")}
    data, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
    try:
        done = subprocess.run(
            argv,
            cwd=cwd,
            env={**inherited, **(env or {})},
            input=data,
            stdin=file,
            capture_output=True,
            timeout=seconds,
        )
    except FileNotFoundError:
        raise TrialError("runner", f"{argv[0]} is needed here but is not installed") from None
    except subprocess.TimeoutExpired:
        raise TrialError("setup", f"`{name}` did not finish in {seconds:g} s") from None
    if done.returncode:
        said = without_login((done.stderr or done.stdout).decode(errors="replace").strip())
        raise TrialError("setup", f"`{name}` failed: {shorten(said, 2000)}")
    return done.stdout
