"""The pytest entry point. Every pytest run loads this, so it holds only the options and a gate."""

from collections.abc import Generator
from pathlib import Path

import pytest

from ..core import hooks
from . import arguments, fixtures, options
from .ignoring import TaskContent


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.register(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    early_config.stash[options.PROJECT_MARKERS] = list(early_config.getini("markers"))
    strays = arguments.keep_conftests_unloaded(early_config, args)
    yield
    arguments.expand_short_options(early_config, parser, args, strays)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "codebench: a benchmark trial")
    fixtures.register(config)
    config.pluginmanager.register(TaskContent(Path(config.rootpath)), "codebench-ignoring")
    if options.is_benchmark(config) and not config.option.help:
        from .startup import start

        start(config)
