"""Dependencies that the work asks for, and that grading did not install."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from typing import Any

from ..tasks.tree import Changes, Tree
from .trust.material import text_of

MISSING_MODULE = re.compile(r"No module named|Cannot find (module|package)|no required module provides")

_LISTS = re.compile(r"(.*/)?(requirements[^/]*|requirements/[^/]*)\.(txt|in)")
_TABLES: dict[str, Callable[[str], Any]] = {"package.json": json.loads, "pyproject.toml": tomllib.loads}


def not_installed(start: Tree, changes: Changes) -> tuple[str, ...]:
    """The files in which the work changes what the project depends on."""
    files = {path: entry for path, entry in changes.items() if entry and "node_modules/" not in path}
    return tuple(path for path in files if _declared(files, path) != _declared(start, path))


def _declared(files: Tree, path: str) -> list[Any]:
    load = _TABLES.get(posixpath.basename(path))
    if not (load or _LISTS.fullmatch(path)):
        return []
    text = text_of(files, path)
    try:
        return _dependencies(load(text)) if load else re.sub(r"#.*", "", text).split()
    except (ValueError, RecursionError):
        return []


def _dependencies(table: Any) -> list[Any]:
    items = table.items() if isinstance(table, dict) else ()
    return [each for key, value in items for each in ([value] if "dependenc" in key.lower() else _dependencies(value))]
