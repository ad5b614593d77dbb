"""How far a long run is: done, running, spent and time left."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress

import pytest

from ..core.usage import Usage
from ..runs import words

# Make sure of a row below the cursor, write there, and go back: pytest finds its line as it left it.
_BELOW = "\x1bD\x1bM\x1b7\r\n\x1b[2m{}\x1b[0m\x1b[K\x1b8"
_ERASE = "\x1b[J"


class Progress:
    """On a terminal, a status row under pytest's output. In a log, a whole line now and then, between two tests.

    `planned` gives the number of trials to do now. `running` is for when pytest does not know what has started.
    """

    LIVE_AFTER = 3.0
    TICK = 1.0
    LOG_EVERY = 30.0

    def __init__(self, planned: Callable[[], int], running: Callable[[], int] | None = None) -> None:
        self.started: set[str] = set()
        self.planned, self.running = planned, running or self.started.__len__
        self.done = self.passed = self.tokens = 0
        self.cost, self.unpriced = 0.0, False
        self.began = self.logged = time.monotonic()
        self.unlogged: list[str] = []
        """Lines that wait for a place between two tests."""
        self.reporter: pytest.TerminalReporter | None = None
        self.screen: int | None = None
        self.drawn = False
        self.lock = threading.RLock()

    def status(self) -> str:
        planned, elapsed = max(self.planned(), self.done), time.monotonic() - self.began
        parts = [f"{self.done}/{planned} done ({self.passed} passed)"]
        if running := self.running():
            parts.append(f"{running} running")
        if self.cost or self.tokens:
            spent = words.money(self.cost) if self.cost else f"{words.amount(self.tokens)} tokens"
            parts.append(f"{'at least ' if self.cost and self.unpriced else ''}{spent} spent")
        parts.append(f"{words.duration(elapsed)} so far")
        if 0 < self.done < planned:
            parts.append(f"about {words.duration(elapsed / self.done * (planned - self.done))} left")
        return f"codebench: {', '.join(parts)}"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self.began = self.logged = time.monotonic()
        option = session.config.option
        self.reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        plain = option.capture == "no" or os.environ.get("CI") or os.environ.get("TERM", "dumb") == "dumb"
        if plain or not self.reporter or not sys.stdout.isatty() or session.config.getini("log_cli"):
            return (yield)
        with self._live():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self, nodeid: str) -> Generator[None, None, None]:
        self.started.add(nodeid)
        with self._aside():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        with self._aside():
            yield
        if record := getattr(report, "codebench", None):
            usage = Usage(**record["usage"])
            self.done, self.passed = self.done + 1, self.passed + (record["verdict"] == "pass")
            self.cost, self.tokens = self.cost + (usage.cost or 0), self.tokens + (usage.tokens or 0)
            self.unpriced |= usage.cost is None
            if time.monotonic() - self.logged >= self.LOG_EVERY and self.done < self.planned() and self.screen is None:
                self.logged = time.monotonic()
                self.unlogged.append(self.status())
        if record or report.when == "teardown":
            self.started.discard(report.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logfinish(self) -> Generator[None, None, None]:
        with self._aside():
            yield
        while self.unlogged and self.reporter:
            self.reporter.ensure_newline()
            if self.reporter.config.get_terminal_writer().width_of_current_line:
                self.reporter.line("")
            self.reporter.line(self.unlogged.pop(0))

    @contextmanager
    def _live(self) -> Iterator[None]:
        stop = threading.Event()
        self.screen = os.dup(sys.stdout.fileno())  # While a test runs, pytest points the original at its capture.
        ticker = threading.Thread(target=self._tick, args=(stop,), daemon=True)
        ticker.start()
        try:
            yield
        finally:
            stop.set()
            ticker.join()
            with self._aside():
                screen, self.screen = self.screen, None
            os.close(screen)

    def _tick(self, stop: threading.Event) -> None:
        stop.wait(self.LIVE_AFTER)
        while not stop.is_set():
            with self.lock:
                self._draw()
            stop.wait(self.TICK)

    def _draw(self) -> None:
        if self.planned():
            self.drawn = True
            self._write(_BELOW.format(self.status()[: self._width() - 1]))

    def _width(self) -> int:
        with suppress(OSError):
            return os.get_terminal_size(self.screen or 0).columns or 80
        return 80

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Take the status row away while pytest writes."""
        with self.lock:
            if self.drawn:
                self.drawn = False
                self._write(_ERASE)
            yield

    def _write(self, text: str) -> None:
        if self.screen is not None:
            with suppress(OSError):
                os.write(self.screen, text.encode())
