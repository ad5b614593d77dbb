"""Files in .gitignore's syntax."""

import posixpath
from collections.abc import Callable
from functools import cache
from typing import Any

from . import tree as trees
from .tree import Tree


def ignoring(files: Tree, name: str = ".gitignore") -> Callable[[str], bool]:
    """Whether the files of that name cover a path. The nearest one that mentions it decides."""

    @cache
    def rules(folder: str) -> Any:
        entry = files.get(posixpath.join(folder, name))
        if not entry or entry.kind == "dir":
            return None
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(entry.read().decode("utf-8-sig", "replace").splitlines())
        except ValueError:
            return None

    def is_ignored(path: str) -> bool:
        folders = [*trees.parents(path), ""]
        said = (spec.check_file(path[len(each) :].lstrip("/")).include for each in folders if (spec := rules(each)))
        return next((answer for answer in said if answer is not None), False)

    return is_ignored
