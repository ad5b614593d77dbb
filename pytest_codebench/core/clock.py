"""A deadline that can be paused and cancelled."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import Cancelled


class Clock:
    """Counts down the time that an agent has. Waiting out a provider's fault is not the agent's time."""

    def __init__(self, seconds: float, cancel: threading.Event | None = None) -> None:
        self.cancel = cancel or threading.Event()
        self._deadline = time.monotonic() + seconds
        self._pauses = 0
        self._paused_at = 0.0
        self._lock = threading.Lock()

    @property
    def remaining(self) -> float:
        """Seconds left; negative when overdue."""
        with self._lock:
            return self._deadline - (self._paused_at if self._pauses else time.monotonic())

    def refund(self, seconds: float) -> None:
        """Give back time that turned out to be lost to someone else."""
        with self._lock:
            self._deadline += seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            self._pauses += 1
            if self._pauses == 1:
                self._paused_at = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                if not self._pauses:
                    self._deadline += time.monotonic() - self._paused_at

    def wait(self, seconds: float) -> None:
        """Sleep off the clock. Raises Cancelled as soon as the run stops."""
        with self.paused():
            if self.cancel.wait(seconds):
                raise Cancelled
