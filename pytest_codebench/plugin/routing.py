"""What a trial's threads print or log goes to that trial's item, whichever item pytest is capturing for just then."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import pytest

from . import internals

Output = dict[str, list[str]]
"""Pieces of text by pytest's names for its sections: stdout, stderr and log."""

_output: ContextVar[Output | None] = ContextVar("codebench_output", default=None)


@contextmanager
def collected_output() -> Iterator[Output]:
    output: Output = defaultdict(list)
    token = _output.set(output)
    try:
        yield output
    finally:
        _output.reset(token)


def _routed(write: Callable[[str], int], section: str) -> Callable[[str], int]:
    def route(text: str) -> int:
        if (output := _output.get()) is None:
            return write(text)
        output[section].append(text)
        return len(text)

    return route


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (output := _output.get()) is not None:
            output["log"].append(f"{self.format(record)}\n")


def _from_elsewhere(record: logging.LogRecord) -> bool:
    return _output.get() is None


@contextmanager
def routed_output(config: pytest.Config) -> Iterator[None]:
    with ExitStack() as undo:
        if config.getoption("capture", "no") != "no":
            undo.enter_context(internals.writes_wrapped(config, _routed))
        for handler in internals.log_capturers(config):
            handler.addFilter(_from_elsewhere)
            undo.callback(handler.removeFilter, _from_elsewhere)
        ours = _Handler()
        ours.setFormatter(logging.Formatter("%(levelname)-8s %(name)s:%(filename)s:%(lineno)d %(message)s"))
        logging.root.addHandler(ours)
        undo.callback(logging.root.removeHandler, ours)
        yield
