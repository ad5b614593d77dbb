"""--concurrency: trials run ahead in threads, and each item takes its ordinary turn once its record is there.

pytest's fixtures and reports stay on the main thread, one item at a time. An item is first set up in silence, so skip
marks and overridden fixtures decide whether and how its trial starts. That is done ahead of time, so a thread that
has finished one trial need not wait for the main thread to start its next.
"""

import inspect
import queue
import threading
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import pytest

from ..bench import TrialSpec
from ..core.errors import Cancelled
from ..core.record import Record, TrialKey
from . import internals
from .cases import Case
from .fixtures import CASE, TRIAL_FIXTURES
from .routing import collected_output, routed_output
from .running import Running
from .state import State


def _obstacle(item: pytest.Function, case: Case) -> str | None:
    """Why its trial cannot outlast its fixtures, which are torn down before the next item is set up."""
    if case.scripted:
        return "it is a Python test"
    for name, scope, functions in internals.fixtures_of(item):
        if name not in TRIAL_FIXTURES and scope != "session":
            return f"it uses the {scope}-scoped fixture '{name}'"
        if name in TRIAL_FIXTURES and name != "codebench_case" and any(map(inspect.isgeneratorfunction, functions)):
            return f"its fixture '{name}' has a teardown"
        if scope == "session" and name in internals.parameters_of(item)[0]:
            return "it uses a parametrized session-scoped fixture"
    return None


class Concurrency:
    def __init__(self, state: State, running: Running) -> None:
        self.state, self.running = state, running
        self.active: dict[TrialKey, pytest.Function] = {}
        """Items that have been set up and not yet reported."""
        self._threads = 0
        self._ready: queue.SimpleQueue[tuple[Case, TrialSpec] | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[Case | None] = queue.SimpleQueue()
        """None only wakes the main thread."""
        self._assignments: internals.Assignments | None = None
        self._stopping = False
        self._pending: deque[pytest.Item] = deque()
        self._held_back: dict[TrialKey, list[pytest.Item]] = {}
        """Links that wait for an earlier one, by its key."""
        self._waiting: set[TrialKey] = set()
        self.alone: Counter[str] = Counter()
        """How many items ran alone, by the reason."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if self.state.is_worker:
            self._assignments = internals.Assignments(session, self._take)
        elif session.testsfailed and not session.config.option.continue_on_collection_errors:
            return None
        else:
            self._pending.extend(session.items)
        with routed_output(session.config), self._ending_trials():
            while self._has_work() and not (session.shouldfail or session.shouldstop):
                if not self._done.empty() or not self._advance():
                    with suppress(queue.Empty):
                        self._report(self._done.get(timeout=0.2))
        if self.state.is_worker:  # The controller ends the run.
            return True
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
        return True

    def _take(self, items: list[pytest.Item] | None) -> None:
        """The controller says to stop when all is done, or when the run is to end early."""
        self._pending.extend(items or ())
        self._stopping |= items is None
        self._done.put(None)

    def _has_work(self) -> bool:
        return not self._stopping if self._assignments else bool(self._pending or self.active)

    @contextmanager
    def _ending_trials(self) -> Iterator[None]:
        """However the loop ends, running trials are cancelled and finished ones are reported."""
        try:
            yield
        finally:
            self.running.cancel.set()
            self._pending.clear()
            self._held_back.clear()
            with suppress(queue.Empty):
                while self.active:
                    self._report(self._done.get(timeout=30))
            for _ in range(self._threads):
                self._ready.put(None)

    def under_way(self) -> int:
        return max(0, min(len(self.active) - self._done.qsize(), self.state.options.concurrency))

    def _advance(self) -> bool:
        """Take one step with the next item. False if that has to wait for a running trial."""
        # With -x, a failure must be seen before another trial starts, so none may stand ready.
        most = self.state.options.concurrency * (1 if self.state.config.option.maxfail else 2)
        if not self._pending or len(self.active) >= most:
            return False
        item = self._pending[0]
        case = item.stash.get(CASE, None)
        if case is None or not isinstance(item, pytest.Function) or (why := _obstacle(item, case)):
            if self.active:
                return False
            if case:
                self.alone[str(why)] += 1
            self._protocol(self._pending.popleft())
        elif blocker := next(
            (key for key in reversed(case.earlier) if key in self.active or key in self._waiting), None
        ):
            self._held_back.setdefault(blocker, []).append(self._pending.popleft())
            self._waiting.add(case.planned.key)
        else:
            self._pending.popleft()
            self._waiting.discard(case.planned.key)
            self._start(item, case)
        return True

    def _start(self, item: pytest.Function, case: Case) -> None:
        specs: list[TrialSpec] = []

        def look() -> None:
            with suppress(Exception):  # It will be raised again, and reported, in the item's own turn.
                specs.append(case.as_set_up(item.funcargs))

        self.state.rehearsing = True
        try:
            internals.set_up_silently(item, look)
        finally:
            self.state.rehearsing = False
        self.active[case.planned.key] = item
        if not specs:
            self._done.put(case)
            return
        self._ready.put((case, specs[0]))
        if self._threads < self.state.options.concurrency:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while ready := self._ready.get():
            case, spec = ready
            result = Future[Record]()
            try:
                with collected_output() as case.output:
                    if not self.running.cancel.is_set():
                        result.set_result(self.running.run(case, spec))
            except Cancelled:
                pass
            except BaseException as error:
                result.set_exception(error)
            case.result = result if result.done() else None
            if self.state.unwritable:  # What another trial spends would be lost.
                self.running.cancel.set()
            self._done.put(case)

    def _report(self, case: Case | None) -> None:
        if case is None:
            return
        item = self.active.pop(case.planned.key)
        self._pending.extendleft(reversed(self._held_back.pop(case.planned.key, [])))
        if case.result or not self.running.cancel.is_set():
            self._protocol(item)

    def _protocol(self, item: pytest.Item) -> None:
        # While trials run there must be a next item, or session fixtures would be torn down under them.
        following: Any = next(iter(self.active.values()), None) or (self._pending[0] if self._pending else None)
        if self._assignments:
            following = following or item.parent  # More may come.
        internals.tear_down_all_but(item)
        with self._assignments.reporting(item) if self._assignments else nullcontext():
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        internals.worker_output(session.config)["codebench_alone"] = dict(self.alone)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write_alone(self.alone, terminalreporter)


def write_alone(alone: Counter[str], terminalreporter: Any) -> None:
    for why, count in alone.items():
        terminalreporter.write_line(f"codebench: {count} ran alone despite --concurrency, because {why}")
