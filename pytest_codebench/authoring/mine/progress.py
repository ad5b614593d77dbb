"""Telling the user what mining is doing, so that no phase is silent for long."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 6


class Progress:
    """Shared by the threads."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self._show = show
        self._began = self._last = time.monotonic()
        self._doing: dict[int, tuple[str, str]] = {}

    def say(self, line: str) -> None:
        self._last = time.monotonic()
        self._show(line)

    @contextmanager
    def on(self, subject: str) -> Iterator[None]:
        self._doing[threading.get_ident()] = subject, ""
        try:
            yield
        finally:
            del self._doing[threading.get_ident()]

    def step(self, name: str) -> None:
        """What this thread is doing with its subject."""
        if doing := self._doing.get(threading.get_ident()):
            self._doing[threading.get_ident()] = doing[0], name

    @contextmanager
    def ticking(self) -> Iterator[None]:
        over = threading.Event()

        def tick() -> None:
            while not over.wait(1):
                if time.monotonic() - self._last >= QUIET_SECONDS:
                    doing = "; ".join(": ".join(filter(None, each)) for each in self._doing.copy().values())
                    self.say(f"  {time.monotonic() - self._began:.0f} s: {doing or 'working'}")

        threading.Thread(target=tick, daemon=True).start()
        try:
            yield
        finally:
            over.set()
