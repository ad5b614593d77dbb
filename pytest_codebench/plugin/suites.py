"""Finding the suites of a run: those named by --suite or by a node id, and those around path arguments."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from ..core.errors import FileError, UsageError
from ..core.registry import Registry
from ..tasks.discovery import is_ours, is_task_name, task_files
from ..tasks.shipped import shipped_suites
from ..tasks.suite import LoadedTask, Suite, enclosing_suite, first_tasks, in_order, load_file, load_suite, locate
from ..verify.build import check_tasks
from .internals import worker_input

_REMEMBERED = "codebench/suites"


class Suites:
    def __init__(
        self, config: pytest.Config, names: list[str], arguments: list[str], registry: Registry, most: int | None
    ) -> None:
        """Of each suite, only the first `most` tasks are kept."""
        self._most = None if any("::" in each or not os.path.exists(each) for each in arguments) else most
        self.config, self.registry, self.here = config, registry, config.invocation_params.dir
        self.named: dict[str, Suite] = {}
        self.sources: dict[str, Path] = {}
        self.selectors: list[str] = []
        """Node ids of named suites that were given as arguments."""
        self._cache = getattr(config, "cache", None)
        self._around: dict[Path, Suite] = {}
        self._broken: dict[Path, UsageError] = {}
        for name in names:
            self._add(locate(name, self.here))
        paths = [each for each in arguments if not self._take_node_id(each)]
        if paths or self.named:
            config.args[:] = paths
        self._load_around([self.here / each.partition("::")[0] for each in config.args])
        if self._cache and self.sources and worker_input(config) is None:
            known = {name: str(path) for name, path in self.sources.items() if name not in shipped_suites()}
            if known:
                self._cache.set(_REMEMBERED, self._cache.get(_REMEMBERED, {}) | known)

    @property
    def all(self) -> list[Suite]:
        return [*self.named.values(), *{id(suite): suite for suite in self._around.values()}.values()]

    @property
    def folders(self) -> list[Path]:
        return [suite.folder for suite in self.all]

    def of_file(self, file: Path) -> Suite | None:
        """The suite of a task file under a path argument. Raises UsageError if the file is broken."""
        if file in self._broken:
            raise self._broken[file]
        return self._around.get(file)

    def _add(self, path: Path) -> None:
        if path in self.sources.values():
            return
        suite = load_suite(path, self.registry, self._most)
        check_tasks(suite.tasks, self.registry)
        if other := self.named.get(suite.name):
            if other.folder != suite.folder:
                raise UsageError(f"two suites are named '{suite.name}': {other.folder} and {suite.folder}")
            suite = replace(
                suite, tasks=in_order((*other.tasks, *(each for each in suite.tasks if each not in other.tasks)))
            )
        self.named[suite.name], self.sources[suite.name] = suite, suite.folder if other else path

    def _take_node_id(self, argument: str) -> bool:
        """A printed node id starts with its suite's name, which need not be a folder here."""
        path, separator, rest = argument.partition("::")
        node = re.sub(r"^(\.\.?/)+", "", path.replace("\\", "/"))  # pytest prints ids from the invocation folder.
        name = node.partition("/")[0]
        if (self.here / path).exists() and not (name in self.named and separator):
            return False
        if name not in self.named:
            known = (self._cache.get(_REMEMBERED, {}) if self._cache else {}) | shipped_suites()
            if name not in known or not Path(known[name]).exists():
                return False
            self._add(Path(known[name]))
        self.selectors.append(node + separator + rest)
        return True

    def _load_around(self, paths: list[Path]) -> None:
        taken = {loaded.file for suite in self.named.values() for loaded in suite.tasks}
        groups: dict[Path, list[Path]] = {}
        suites: dict[Path, Suite] = {}
        for path in (Path(os.path.abspath(each)) for each in paths):
            for file in task_files(path) if path.is_dir() else [path] if is_task_name(path.name) else []:
                if file not in taken and file.is_file() and (file == path or is_ours(file)):
                    taken.add(file)
                    suite = enclosing_suite(file) or self._unnamed(file)
                    groups.setdefault(suites.setdefault(suite.folder, suite).folder, []).append(file)
        for folder, files in groups.items():
            self._load_group(suites[folder], files)

    def _load_group(self, suite: Suite, files: list[Path]) -> None:
        """Errors are kept for the file's collector to report, so that --ignore and the like can pass over it."""

        def load() -> Iterator[LoadedTask]:
            for file in files:
                try:
                    yield from load_file(file, suite)
                except FileError as error:
                    self._broken[file] = error

        try:
            others = (each for each in self.all if each.name == suite.name and each.folder != suite.folder)
            if other := next(others, None):
                raise UsageError(f"two suites are named '{suite.name}': {other.folder} and {suite.folder}")
            suite = replace(suite, tasks=first_tasks(load, self._most))
        except UsageError as error:
            self._broken.setdefault(files[0], error)
        self._around |= dict.fromkeys(files, suite)
        self.sources.setdefault(suite.name, suite.folder)

    def _unnamed(self, file: Path) -> Suite:
        """Without a suite.yaml, the suite is the top folder under the rootdir. So node ids are plain paths."""
        root = self.config.rootpath
        parts = file.relative_to(root).parts[:-1] if file.is_relative_to(root) else None
        folder = file.parent if parts is None else root.joinpath(*parts[:1])
        return Suite(folder.name if folder != root else "tasks", folder)
