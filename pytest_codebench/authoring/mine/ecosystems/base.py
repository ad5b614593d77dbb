"""What an ecosystem reads, and what it answers."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ....core.text import decode
from ....tasks import tree as trees
from ...scan.files import role_of
from ..recipe import Recipe


@dataclass(frozen=True)
class Era:
    """When a commit was made. Empty for a folder without history."""

    day: str = ""
    tag: str = ""


@dataclass(frozen=True)
class Revision:
    """The project's files at one commit."""

    folder: Path
    era_of: Callable[[Sequence[str]], Era] = lambda paths: Era()
    """That of the last commit to change one of the paths, or with none its own."""
    newest: "Revision | None" = None

    @cached_property
    def paths(self) -> list[str]:
        return sorted(path for path, entry in trees.scan(self.folder).items() if entry.kind == "file")

    def matching(self, pattern: str, *roles: str) -> list[str]:
        found = (path for path in self.paths if re.fullmatch(pattern, path))
        return [path for path in found if not roles or role_of(path) in roles]

    def has(self, path: str) -> bool:
        return (self.folder / path).is_file() and not (self.folder / path).is_symlink()

    def text(self, path: str) -> str:
        return decode((self.folder / path).read_bytes(), "replace") if self.has(path) else ""

    def texts(self, paths: Iterable[str]) -> str:
        return "\n".join(map(self.text, paths))

    def toml(self, path: str) -> dict[str, Any]:
        """Empty if it is damaged: the installer or the runner will say how, in its own words."""
        try:
            return tomllib.loads(self.text(path))
        except ValueError:
            return {}


@dataclass(frozen=True)
class Way:
    """One way to install a revision. An ecosystem offers the quickest first, and the most tolerant last."""

    name: str
    recipe: Recipe
    copies: str = ""
    """A shell command that prints the code of any other copy of the project that was installed."""


@dataclass(frozen=True)
class Ecosystem:
    name: str
    tests: Callable[[Revision], list[str]]
    """Its test files. The ecosystem that finds the most is the project's."""
    ways: Callable[[Revision], Iterator[Way]]


def table(data: Any, *keys: str) -> dict[str, Any]:
    """A table within a manifest, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
