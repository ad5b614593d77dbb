"""Starting a benchmark run: options become checked values, and the plugins for this process are registered."""

import pytest

from .collecting import Collecting
from .running import Running
from .selecting import Selecting
from .state import State, usage_errors


def start(config: pytest.Config) -> None:
    with usage_errors():
        state = State(config)
        plugins: list[object] = [Collecting(state), Selecting(state), running := Running(state)]
        if state.handed:
            from .workers import WorkerSide

            plugins.append(WorkerSide(state, state.handed))
            if state.options.concurrency > 1 and state.spends:
                from .concurrency import Concurrency

                plugins.append(Concurrency(state, running))
        elif state.options.estimate:
            from .estimating import Estimating

            plugins.append(Estimating(state))
        elif state.spends and not state.is_worker:
            from .progress import Progress
            from .recording import Recording

            concurrency = None
            plugins.append(recording := Recording(state))
            if state.distributed:
                from .workers import ControllerSide

                plugins.append(ControllerSide(state, recording))
            elif state.options.concurrency > 1:
                from .concurrency import Concurrency

                plugins.append(concurrency := Concurrency(state, running))
            plugins.append(Progress(recording.to_do, concurrency.under_way if concurrency else None))
            if config.getoption("htmlpath", None):
                from .html import HtmlColumns

                plugins.append(HtmlColumns(lambda: state.folder))
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"codebench-{type(plugin).__name__.lower()}")
