"""A port of our loopback, shown on a container's through the engine's `exec`. That needs no shared disk or kernel."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ...core.errors import CodebenchError, TrialError
from ...core.process import Command, Process, communicate
from ...core.text import shorten
from . import relay

RESTARTS = 20

Start = Callable[[Sequence[str]], Process]
"""Runs a Python with these arguments on the container's network."""


class Tunnel:
    def __init__(self, port: int, ways: Sequence[Start], lock: threading.RLock) -> None:
        """It takes the first way that works. Whoever stops the container holds `lock`, and closes the tunnel first."""
        self._port, self._ways, self._lock, self._closed = port, ways, lock, False
        self._process = self._start()
        threading.Thread(target=self._serve, daemon=True).start()

    def _start(self) -> Process:
        code, said = Path(relay.__file__).read_text("utf-8"), ""
        for start in self._ways:
            process = start(["-I", "-S", "-c", code, str(self._port)])
            if process.stdout.read(1) == relay.READY:
                return process
            said = communicate(process, Command((), seconds=10)).output.strip()
        raise TrialError("runner", f"cannot open a port in the container: {shorten(said, 1000)}")

    def _serve(self) -> None:
        """An agent's `pkill python` must not cut it off from its model."""
        with suppress(CodebenchError):
            for _ in range(RESTARTS):
                process = self._process
                with process.stdin, process.stdout, process.stderr:
                    relay.Relay(process.stdout, process.stdin).serve(self._port)
                process.wait(30)
                with self._lock:
                    if self._closed:
                        return
                    self._process = self._start()

    def close(self) -> None:
        self._closed = True
        self._process.stdin.close()
