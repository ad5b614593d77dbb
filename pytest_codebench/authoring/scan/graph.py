"""Reading every file, and joining what they say into a graph."""

import multiprocessing
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ...core.process import core_count
from ...core.text import decode
from . import syntax
from .files import commit_of, language_of, list_files, role_of
from .resolve import Resolver, nearest

MAX_PARSED = 1 << 20
_WORTH_PROCESSES = 500
_KINDS = {"Python": "import", "JavaScript": "import", "C": "include", "Shell": "include"}

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class File:
    path: str
    language: str
    role: str
    lines: int
    facts: syntax.Facts

    @property
    def family(self) -> str:
        return syntax.FAMILIES.get(self.language, self.language)


@dataclass(frozen=True, order=True)
class Edge:
    source: str
    target: str
    kind: str
    """import, include, link or symbol"""
    symbols: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scan:
    name: str
    commit: str | None
    folder: Path
    files: Mapping[str, File]
    edges: tuple[Edge, ...]

    def text(self, path: str) -> str:
        return _text(self.folder, path) if path in self.files else ""

    def having(self, role: str) -> list[File]:
        return [file for file in self.files.values() if file.role == role]

    @cached_property
    def users(self) -> Mapping[str, set[str]]:
        """For each file, the code that depends on it directly."""
        users = defaultdict(set)
        for edge in self.edges:
            if edge.kind != "link":
                users[edge.target].add(edge.source)
        return users

    def affected(self, paths: Iterable[str]) -> set[str]:
        """The files and all that depends on them, however indirectly."""
        found, pending = set(), set(paths)
        while pending:
            found |= pending
            pending = {user for path in pending for user in self.users[path]} - found
        return found


def scan(folder: Path, name: str, progress: Progress = lambda *_: None, paths: list[str] | None = None) -> Scan:
    paths, files = paths or list_files(folder), {}
    for file in _read_all(folder, paths):
        files[file.path] = file
        progress(len(files), len(paths))
    imports = set(_imports(files, Resolver(paths, partial(_text, folder))))
    return Scan(name, commit_of("HEAD", folder), folder, files, tuple(sorted(imports.union(_symbols(files, imports)))))


def _text(folder: Path, path: str) -> str:
    try:
        return decode((folder / path).read_bytes(), "replace")
    except OSError:
        return ""


def _read_all(folder: Path, paths: list[str]) -> Iterator[File]:
    if len(paths) < _WORTH_PROCESSES:
        yield from map(partial(_read, folder), paths)
        return
    # Processes, because parsing holds the interpreter's lock.
    with ProcessPoolExecutor(min(core_count(), 8), multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(partial(_read, folder), paths, chunksize=50)


def _read(folder: Path, path: str) -> File:
    role, data, lines = role_of(path), b"", 0
    with suppress(OSError), (folder / path).open("rb") as file:
        data = file.read(MAX_PARSED + 1)
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            data = _text(folder, path).encode()
        if b"\0" in data[:8000]:
            return File(path, "Binary", role, 0, syntax.Facts())
        lines = len(data.splitlines()) + sum(part.count(b"\n") for part in iter(lambda: file.read(1 << 20), b""))
    language = language_of(path, data)
    grammar = syntax.grammar_of(path, language)
    wanted = len(data) <= MAX_PARSED and role != "generated"
    facts = syntax.read(data, grammar) if grammar and wanted else syntax.Facts()
    return File(path, language, "source" if role == "other" and language in _KINDS else role, lines, facts)


def _imports(files: Mapping[str, File], resolver: Resolver) -> Iterator[Edge]:
    for path, file in files.items():
        for written in set(file.facts.imports):
            if (target := resolver.resolve(path, file.family, written)) and target != path:
                yield Edge(path, target, _KINDS.get(file.family, "link"))


def _symbols(files: Mapping[str, File], imports: Iterable[Edge]) -> Iterator[Edge]:
    """From a name's use to its definition: through re-exports where there are modules, else as a linker would."""
    imported, definers = defaultdict(set), defaultdict(set)
    for edge in imports:
        imported[edge.source].add(edge.target)
    for path, file in files.items():
        for name in file.facts.defines:
            definers[file.family, name].add(path)
    for path, file in files.items():
        used = defaultdict(list)
        direct = imported[path]
        further = (
            {each for other in direct for each in imported[other]} if _KINDS.get(file.family) == "import" else None
        )
        for name in sorted(file.facts.uses - file.facts.defines - file.facts.private):
            found = definers.get((file.family, name), set())
            if target := nearest(path, found & direct or (found if further is None else found & further)):
                used[target].append(name)
        yield from (Edge(path, target, "symbol", tuple(names)) for target, names in used.items())


def counted(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(sorted(values)).most_common())
