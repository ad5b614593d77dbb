"""What a session's commands may see of this machine, as data."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ...core import machine
from .. import visibility


class Mount(NamedTuple):
    """One step in making a root from nothing. Later steps lie over earlier ones."""

    kind: Literal["read", "write", "hide", "link", "seal"]
    """`seal` makes a part of the session's own /proc read-only."""
    path: str
    source: str = ""
    """The host path to show there, or a link's target."""


Plan = tuple[Mount, ...]


def showing(kind: Literal["read", "write"], *paths: str | Path) -> Plan:
    return tuple(Mount(kind, str(path), str(path)) for path in paths)


def view(shown: tuple[Path, ...], hidden: tuple[Path, ...]) -> Plan:
    """The toolchains and `shown`, read-only, without the home folder and `hidden`."""
    return _view(shown, hidden, os.environ.get("PATH"))


@lru_cache(maxsize=64)
def _view(shown: tuple[Path, ...], hidden: tuple[Path, ...], _search_path: str | None) -> Plan:
    toolchains = visibility.toolchains(hidden)
    readable = [path for path in (*toolchains, *shown) if path.exists()]
    layers = visibility.layers(readable, (machine.home(), *hidden, *visibility.shipped_copies(toolchains)))
    mounts = [Mount("read" if visible else "hide", str(path), str(path)) for path, visible in layers]
    reachable = {path for path, visible in layers if visible}
    for path in sorted(readable, key=lambda each: len(each.parts)):
        if reachable.isdisjoint((path, *path.parents)):  # It is another name for something shown, such as /bin.
            mounts.append(Mount("link", str(path), os.path.realpath(path)))
            reachable.add(path)
    return tuple(mounts)
