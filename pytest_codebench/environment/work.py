"""What counts as an agent's work."""

import os
import posixpath
from collections.abc import Iterable

from ..sandbox.pythons import INTERPRETER
from ..tasks import tree as trees
from ..tasks.tree import Changes, Entry, Tree


def own_part(start: Tree, carried: Changes, changes: Changes) -> tuple[Tree, Changes]:
    """What the agent found when its trial began, and what it changed of that."""
    if not carried:
        return start, changes
    found = trees.merge(start, carried)
    return found, trees.difference(found, trees.merge(start, changes))


def taken_work(start: Tree, left: Tree, root: str | None, ignore: Iterable[str]) -> tuple[Changes, list[str]]:
    """What the agent changed, without its litter; and the links that were dropped from that.

    A link that leads out, or nowhere, could lead to a hidden test or an answer once those are laid beside it.
    Without a `root` all links stay: the agent had the whole container, and is graded in it.
    """
    found = trees.difference(start, left)
    links = {path: _relative_link(path, entry, root) for path, entry in found.items() if entry and entry.kind == "link"}
    dropped = []
    if links and root is not None:
        left = {**left, **links}
        present = {".", *left, *trees.folders_of(left)}
        dropped = [path for path in links if trees.resolve(left, path) not in present and not _to_toolchain(left, path)]
    changes = {**found, **links, **dict.fromkeys(dropped)}
    litter = {path for path in changes if path not in start and trees.matches(path, ignore)}
    kept = {path: entry for path, entry in changes.items() if path not in litter and (entry or path in start)}
    return kept, [path for path in dropped if path not in litter]


def _to_toolchain(files: Tree, path: str) -> bool:
    """As the links of a virtual environment do."""
    for _ in range(8):
        if (entry := files.get(path)) is None or entry.kind != "link":
            return False
        path = posixpath.join(posixpath.dirname(path), os.fsdecode(entry.data))
        if path.startswith(("/usr/", "/bin/", f"{os.path.dirname(INTERPRETER)}/")):
            return ".." not in path.split("/")
    return False


def _relative_link(path: str, link: Entry, root: str | None) -> Entry:
    top = f"{root}/".encode()
    if not root or not link.data.startswith(top):
        return link
    return Entry("link", b"../" * path.count("/") + link.data.removeprefix(top))
