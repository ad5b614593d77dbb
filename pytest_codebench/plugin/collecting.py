"""Tasks as pytest items."""

import itertools
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from ..agents.lineup import Contestant, Lineup
from ..bench import TrialSpec
from ..core.errors import UsageError
from ..core.text import printable
from ..tasks.chains import chains
from ..tasks.discovery import is_task_name
from ..tasks.model import Task
from ..tasks.suite import LoadedTask, Suite
from ..verify.build import check_tasks
from .cases import Case, Cell, source_of
from .fixtures import CASE, TRIAL_FIXTURES
from .internals import TaskFile, conftest_folders, node_id, parameters_of
from .options import PROJECT_MARKERS
from .state import State

# Markers that act even where their plugin has not registered them.
_RESERVED = {"skip", "skipif", "xfail", "timeout", "parametrize", "usefixtures", "filterwarnings", "flaky", "asyncio"}


class Tasks(pytest.Collector):
    """A suite, or one task file under a path argument."""

    def __init__(self, *, make: Any, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._make = make

    def collect(self) -> Iterable[pytest.Item]:
        try:
            return list(self._make(self))
        except UsageError as error:
            raise self.CollectError(printable(str(error))) from None


class Folder(pytest.Directory):
    """Stands for a folder of the project, so that its conftest.py applies but none of its tests is collected."""

    children: Sequence[pytest.Collector] = ()

    def collect(self) -> Iterable[pytest.Collector]:
        return self.children


class Collecting:
    def __init__(self, state: State) -> None:
        self.state, self.config = state, state.config
        self._folders: dict[Path, pytest.Collector] = {}
        self._marks: dict[str, pytest.MarkDecorator] = {}
        self._chains: dict[int, dict[str, tuple[LoadedTask, ...]]] = {}
        self._numbers = itertools.count()
        self._making: LoadedTask | None = None

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Directory):
            self._folders.setdefault(collector.path, collector)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """Named suites hang under the invocation folder, wherever their files are."""
        report = yield
        if isinstance(collector, pytest.Session) and report.passed and self.state.suites.named:
            parent: pytest.Collector = collector
            siblings = report.result
            for path in conftest_folders(self.config):
                if path not in self._folders:
                    siblings.append(folder := Folder.from_parent(parent, path=path))
                    folder.children = siblings = []
                    self._folders[path] = folder
                parent = self._folders[path]
            for suite in self.state.suites.named.values():
                make = partial(self._items, suite, suite.tasks)
                siblings.append(Tasks.from_parent(parent, name=suite.name, nodeid=node_id(suite.name), make=make))
        return report

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not is_task_name(file_path.name) or not self.state.options.agent:
            return None

        def make(collector: Tasks) -> Iterator[pytest.Item]:
            if suite := self.state.suites.of_file(file_path):
                tasks = [loaded for loaded in suite.tasks if loaded.file == file_path]
                check_tasks(tasks, self.state.registry)  # Only now has every conftest.py added its verifiers.
                yield from self._items(suite, tasks, collector)

        shown = os.path.relpath(file_path, self.config.rootpath).replace(os.sep, "/")
        return Tasks.from_parent(parent, name=file_path.name, path=file_path, nodeid=node_id(shown), make=make)

    def _items(self, suite: Suite, tasks: Iterable[LoadedTask], parent: Tasks) -> Iterator[pytest.Item]:
        files: dict[Path | None, TaskFile] = {}
        if id(suite) not in self._chains:
            self._chains[id(suite)] = chains(suite, continuous=self.state.options.continuous)
        for loaded in tasks:
            if loaded.file not in files:
                files[loaded.file] = self._file(suite, loaded.file, parent)
            self._making, task = loaded, loaded.task
            line = loaded.row.line if loaded.row else 1
            for item in files[loaded.file].items(_item_name(task.id), TRIAL_FIXTURES, line):
                self._attach(item, suite, loaded).chain = self._chains[id(suite)][task.id][:-1]
                for word in dict.fromkeys(filter(None, (suite.name, task.kind, task.mode, *task.tags))):
                    item.add_marker(self._mark(word))
                    item.extra_keyword_matches.add(word)
                yield item

    def _file(self, suite: Suite, file: Path | None, parent: Tasks) -> TaskFile:
        inside = file and file != suite.folder and file.is_relative_to(suite.folder)
        name = file.relative_to(suite.folder).as_posix() if file and inside else (file or suite.folder).name
        plain = parent.path == file and suite.folder == self.config.rootpath and suite.settings.name is None
        shown = name if plain else f"{suite.name}/{name}"
        return TaskFile.from_parent(parent, path=parent.path, name=name, nodeid=node_id(shown))

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "codebench_case" in metafunc.fixturenames and self.state.options.agent:
            loaded = self._making if isinstance(metafunc.definition.parent, TaskFile) else None
            # The arms take turns, so that a provider's slow hour or the budget's end meets them alike.
            cells = sorted(self._cells(loaded), key=lambda cell: cell.attempt)
            metafunc.parametrize("codebench_case", cells, indirect=True, ids=[cell.id for cell in cells])

    def _cells(self, loaded: LoadedTask | None) -> Iterator[Cell]:
        options, task = self.state.options, loaded.task if loaded else None
        contestants = self.state.for_skill[loaded.skill] if loaded and loaded.skill else self.state.contestants
        arms = {
            "with": ["with-lessons"],
            "without": ["without-lessons"],
            "compare": ["with-lessons", "without-lessons"],
        }
        variants: Sequence[str | None] = arms[options.lessons] if task and task.lesson else [None]
        for contestant in (variant for each in contestants for variant in each.variants):
            own = contestant.traits.attempts
            attempts = max(1, own(task.id)) if own and task else options.repeat
            for arm in variants:
                for attempt in range(1, attempts + 1):
                    parts = (contestant.label, arm if len(variants) > 1 else "", contestant.variant)
                    name = "-".join(filter(None, (*parts, str(attempt) if attempts > 1 else "")))
                    yield Cell(contestant, attempt, arm, name)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """Python tests that use our fixtures are trials too."""
        made = yield
        for item in made if isinstance(made, list) and not isinstance(collector, TaskFile) else ():
            if isinstance(item, pytest.Function) and "codebench_case" in parameters_of(item)[0]:
                file, _, name = item.nodeid.partition("::")
                task = Task(
                    id=name.partition("[")[0][-200:], prompt=source_of(item.function) or "-", verify=("exit_0",)
                )
                self._attach(item, Suite(file or item.path.name, item.path.parent), LoadedTask(task)).scripted = True
        return made

    def _attach(self, item: pytest.Function, suite: Suite, loaded: LoadedTask) -> Case:
        parameters, ids = parameters_of(item)
        cell: Cell = parameters.get("codebench_case") or Cell(self._nobody, 1, None, "")
        others = ids.replace(cell.id, "", 1).strip("-")
        variant = "-".join(filter(None, (cell.arm, cell.contestant.variant, others))) or None
        spec = TrialSpec(self.state.bench, suite, loaded, cell.contestant, cell.attempt, variant)
        item.stash[CASE] = case = Case(self.state, spec, next(self._numbers))
        item.add_marker(pytest.mark.codebench)
        if self._own_deadlines and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(0))
        return case

    @cached_property
    def _nobody(self) -> Contestant:
        """For --collect-only without an agent."""
        return Lineup(["noop"]).contestants(self.state.registry)[0]

    @cached_property
    def _own_deadlines(self) -> bool:
        """A project's default timeout is meant for its own tests. One typed for this run holds."""
        typed = any(str(word).partition("=")[0] == "--timeout" for word in self.config.invocation_params.args)
        return self.config.pluginmanager.hasplugin("timeout") and not typed

    @cached_property
    def _owned(self) -> set[str]:
        lines = set(self.config.getini("markers")) - set(self.config.stash.get(PROJECT_MARKERS, []))
        return _RESERVED | {re.split(r"[:(]", line)[0].strip() for line in lines} - {"codebench"}

    def _mark(self, word: str) -> pytest.MarkDecorator:
        if word not in self._marks:
            name = re.sub(r"\W", "_", word)
            name = f"tag_{name}" if name in self._owned or name.startswith("_") else name
            self.config.addinivalue_line("markers", f"{name}: a benchmark suite, kind, mode or tag")
            self._marks[word] = getattr(pytest.mark, name)
        return self._marks[word]


def _item_name(task_id: str) -> str:
    """pytest parses it as part of a node id, and puts it in an environment variable."""
    name = re.sub(r":{2,}", ":", " ".join(printable(task_id).split())).translate(str.maketrans("[]", "()"))
    encoding = sys.getfilesystemencoding()
    return name.encode(encoding, "backslashreplace").decode(encoding)
