"""Which of an agent's files a graded run may use. The tests, their configuration and the runner are the task's."""

import posixpath
import re
from collections.abc import Callable, Sequence

from ..tasks import tree as trees
from ..tasks.tree import Tree
from .base import VerifyContext

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs"})
_TEST_FILE = re.compile(
    r"tests?_.*\.py|tests\.py|.*_tests\.py|.*_test\.(py|go|cpp|cc|c)|.*[._-](test|spec)\.[cm]?[jt]sx?|.*Test\.(java|kt)"
)


def looks_like_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_TEST_FILE.fullmatch(name)) or not _TEST_FOLDERS.isdisjoint(folders)


def test_material(context: VerifyContext, graded: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path belongs to the tests at `graded`, which are folders, files or test ids.

    A graded folder of tests is the task's as a whole, as is a `tests` folder around a graded file. In a folder that
    also holds source, only what looks like a test is.
    """
    tops = [posixpath.normpath(path.partition("::")[0]) for path in graded]
    whole = {parent for top in tops for parent in trees.parents(top) if posixpath.basename(parent) in _TEST_FOLDERS}
    for top in tops:
        code = (
            path for path, entry in context.original.items() if trees.under(path, top) and path != top and entry.size
        )
        if top != "." and all(looks_like_test(path) or not _is_source(path) for path in code):
            whole.add(top)
    return lambda path: (
        any(trees.under(path, top) for top in whole)
        or (any(trees.under(path, top) for top in tops) and looks_like_test(path))
    )


def _is_source(path: str) -> bool:
    name = posixpath.basename(path)
    return name != "conftest.py" and name.endswith((".py", "js", ".ts", ".go", ".rs"))


def restored(context: VerifyContext, untrusted: Callable[[str], bool]) -> Tree:
    """The agent's files, with every untrusted path put back as the task has it, or removed."""
    files, original = context.files, context.original
    differing = (path for path in files.keys() | original.keys() if files.get(path) is not original.get(path))
    paths = set(filter(untrusted, differing))
    kept = {path: entry for path, entry in files.items() if path not in paths}
    return trees.merge(kept, {path: original[path] for path in sorted(paths) if path in original})
