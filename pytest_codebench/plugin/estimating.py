"""--estimate: trials are collected and selected as for a run, and then none is run."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..agents.lineup import Contestant
from ..core.usage import Usage
from ..providers.client import Client
from ..providers.pricing import cost_of
from ..runs import words
from ..runs.forecast import Entrant, describe, earlier_records
from ..runs.groups import group_of, grouped
from .fixtures import CASE
from .state import State


class Estimating:
    def __init__(self, state: State) -> None:
        self.state, option = state, state.config.option
        self.at_once = state.options.concurrency * (len(option.tx) if state.distributed else 1)
        self.lines: list[str] = []
        if state.distributed:  # xdist would collect in its workers only.
            option.dist, option.tx = "no", []
            if controller := state.config.pluginmanager.get_plugin("dsession"):
                state.config.pluginmanager.unregister(controller)
            if reporter := state.config.pluginmanager.get_plugin("terminaldistreporter"):
                state.config.pluginmanager.unregister(reporter)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed and not session.config.option.continue_on_collection_errors:
            raise session.Interrupted(f"{words.plural(session.testsfailed, 'error')} during collection")
        options = self.state.options
        cases = (item.stash[CASE] for item in session.items if CASE in item.stash)
        to_do = (case for case in cases if case.planned.key not in self.state.finished)
        entrants = []
        for group in grouped(to_do, lambda case: group_of(case.planned)).values():
            contestant, plan = group[0].spec.contestant, [case.planned for case in group]
            entrants.append(Entrant(plan, _price(contestant), contestant.traits.free, options.rounds))
        self.lines = list(describe(entrants, earlier_records(self._places()), self.at_once, options.max_cost))
        return True

    def _places(self) -> Iterator[Path]:
        state, options = self.state, self.state.options
        named = [state.here / each for each in (options.baseline, options.resume, options.run_dir) if each]
        yield from named
        for folder in (state.config.rootpath / ".codebench" / "runs", state.here, *(each.parent for each in named)):
            yield from (info.parent for info in folder.glob("*/run.json"))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.lines:
            terminalreporter.write_sep("=", "codebench estimate (nothing was sent)")
        for line in self.lines:
            terminalreporter.write_line(words.line(self.state.redact(line)))


def _price(contestant: Contestant) -> Callable[[Usage], float | None]:
    if contestant.traits.free:
        return lambda usage: 0.0
    if isinstance(client := getattr(contestant.agent, "client", None), Client):
        return partial(cost_of, client.endpoint, getattr(contestant.agent, "model", None))
    return lambda usage: None
