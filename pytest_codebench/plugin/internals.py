"""All our use of what pytest and xdist document lightly or not at all. When a new release breaks us, look here."""

import inspect
import logging
import sys
import threading
import time
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest


def option_names(parser: pytest.Parser) -> set[str]:
    groups = (*parser._groups, parser._anonymous)
    return {name for group in groups for option in group.options for name in option.names()}


def first_parse(config: pytest.Config) -> Any:
    """The options as pytest read them before it loaded any conftest.py. Changes decide which it loads."""
    return config.known_args_namespace


def node_id(path: str) -> Any:
    """What a collector takes as its `nodeid`: an object since pytest 9.2, text before."""
    from _pytest import nodes

    return kind(path=path) if (kind := getattr(nodes, "NodeId", None)) else path


class TaskFile(pytest.Module):
    """The parent of a file's trials. Only a Module can have items with real fixtures and parametrization.

    pytest never collects it itself: `--lf` would skip it, or thin it out, by a path that it may not have.
    """

    def _getobj(self) -> types.ModuleType:
        return types.ModuleType(self.name)

    def items(self, name: str, fixtures: tuple[str, ...], line: int) -> list[pytest.Function]:
        def function(**_: Any) -> None:
            """Never called, since a hook takes the call. Each task has its own: pytest keeps marks on it."""

        parameters = [inspect.Parameter(fixture, inspect.Parameter.KEYWORD_ONLY) for fixture in fixtures]
        vars(function).update(__test__=True, __signature__=inspect.Signature(parameters))
        setattr(self.obj, name, function)
        made: list[pytest.Function] = self.ihook.pytest_pycollect_makeitem(collector=self, name=name, obj=function)
        place = self.config.rootpath / self.nodeid
        for item in made:
            vars(item)["reportinfo"] = lambda name=item.name: (place, line - 1, name)
        return made


def fixtures_of(item: pytest.Function) -> list[tuple[str, str, list[Callable[..., Any]]]]:
    """Each fixture that the item uses: its name, its scope, and its function with those that it overrides."""
    found = item._fixtureinfo.name2fixturedefs.items()
    return [(name, defs[-1].scope, [each.func for each in defs]) for name, defs in found]


def tear_down_all_but(item: pytest.Item) -> None:
    """pytest expects to have been told which item comes next. With trials in flight, that cannot be known."""
    item.session._setupstate.teardown_exact(item)


def set_up_silently(item: pytest.Function, look: Callable[[], None]) -> None:
    """Set an item up, call `look` if that worked, and tear it down, reporting nothing. It can then be run again."""
    from _pytest.runner import call_and_report

    parent: Any = item.parent
    tear_down_all_but(item)
    try:
        if call_and_report(item, "setup", log=False).passed:
            look()
        call_and_report(item, "teardown", log=False, nextitem=parent)
    finally:
        item._initrequest()
        item._report_sections.clear()
        item.user_properties.clear()


def parameters_of(item: pytest.Item) -> tuple[dict[str, Any], str]:
    """Its parameters, and their part of its id."""
    callspec = getattr(item, "callspec", None)
    return (callspec.params, callspec.id) if callspec else ({}, "")


def worker_input(config: pytest.Config) -> dict[str, Any] | None:
    return getattr(config, "workerinput", None)


def count_as_error(report: pytest.TestReport) -> None:
    """pytest and JUnit tell an error from a failure by its phase alone."""
    report.when = "setup"


def is_xfail(report: pytest.TestReport) -> bool:
    return hasattr(report, "wasxfail")


def attached(report: pytest.TestReport) -> dict[str, Any]:
    """A report's attributes. xdist sends those that plugins add, and adds `node`, the worker."""
    return vars(report)


@contextmanager
def errors_hidden(terminal: Any, hidden: Callable[[Any], bool]) -> Iterator[None]:
    """Keep some reports out of pytest's section of errors, but in its count."""
    errors = terminal.stats.get("error", [])
    every = list(errors)
    errors[:] = [report for report in every if not hidden(report)]
    try:
        yield
    finally:
        errors[:] = every


@contextmanager
def writes_wrapped(config: pytest.Config, wrap: Callable[[Any, str], Callable[[str], int]]) -> Iterator[None]:
    """pytest swaps sys.stdout at every phase, so it is the streams' own `write` that is replaced."""
    streams: dict[Any, str] = {sys.stdout: "stdout", sys.stderr: "stderr"}
    manager: Any = config.pluginmanager.get_plugin("capturemanager")
    manager.resume_global_capture()
    streams |= {sys.stdout: "stdout", sys.stderr: "stderr"}
    manager.suspend_global_capture()
    for stream, section in streams.items():
        vars(stream)["write"] = wrap(stream.write, section)
    try:
        yield
    finally:
        for stream in streams:
            del vars(stream)["write"]


def log_capturers(config: pytest.Config) -> list[logging.Handler]:
    plugin = config.pluginmanager.get_plugin("logging-plugin")
    return [plugin.report_handler, plugin.caplog_handler] if plugin else []


def forget_deselection(config: pytest.Config, items: list[pytest.Item]) -> None:
    """There is a hook to announce that items are deselected, and none to take that back."""
    if terminal := config.pluginmanager.get_plugin("terminalreporter"):
        back = set(items)
        terminal.stats["deselected"] = [item for item in terminal.stats.get("deselected", []) if item not in back]


def send_from_any_thread(channel: Any) -> None:
    """execnet takes no lock to send, so on a socket two threads' messages could be mixed."""
    gateway = channel.gateway
    send, lock = gateway._send, threading.RLock()

    def send_alone(*arguments: Any, **named: Any) -> None:
        with lock:
            send(*arguments, **named)

    gateway._send = send_alone


def treat_as_popen(spec: Any, popen: bool) -> None:
    """xdist gives a `popen` worker our own sys.path and temp folder, which one in a container does not have."""
    if "popen" in str(spec).split("//"):
        spec.popen = popen or None


class Assignments:
    """In an xdist worker, in place of its own loop: the items that the controller sends, and word of each one's end."""

    def __init__(self, session: pytest.Session, arrived: Callable[[list[pytest.Item] | None], None]) -> None:
        """`arrived` is called in another thread, and with None when the worker is to stop."""
        plugins: set[Any] = session.config.pluginmanager.get_plugins()
        self._worker = next(each for each in plugins if type(each).__name__ == "WorkerInteractor")
        self._indices = {item: index for index, item in enumerate(session.items)}

        def hear(command: Any) -> None:
            is_work = command and command[0] == "runtests"
            arrived([session.items[index] for index in command[1]["indices"]] if is_work else None)

        self._worker.channel.setcallback(hear, endmarker=None)

    @contextmanager
    def reporting(self, item: pytest.Item) -> Iterator[None]:
        self._worker.item_index, started = self._indices[item], time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        self._worker.sendevent("runtest_protocol_complete", item_index=self._indices[item], duration=seconds)


def worker_output(holder: Any) -> dict[str, Any]:
    """What a worker leaves for the controller: on its config there, and on its node here."""
    return getattr(holder, "workeroutput", {})


def conftest_folders(config: pytest.Config) -> list[Path]:
    """The folders whose conftest.py applies in the invocation folder, outermost first."""
    here = config.invocation_params.dir
    above = [folder for folder in here.parents if folder.is_relative_to(config.rootpath)]
    return [*reversed(above), here]
