"""Which of an agent's files a graded run may use. The tests, all that only they use, and the runner are the task's.

A runner says what is its own. For the rest, the task's reference tells: what it leaves alone and the tests depend on
is put back, and what it changes is the agent's to change.
"""

import posixpath
import re
from collections.abc import Callable

from ...tasks import tree as trees
from ...tasks.tree import Entry, Tree
from ..base import VerifyContext
from . import manifests
from .material import is_runner_file, looks_like_test, made_by_make, mentions, serves_the_tests, test_material
from .shadows import shadowed_modules, supplied_packages

__all__ = ["for_command", "looks_like_test", "restored", "test_material", "words_of"]

_CHECKING = ("test", "check", "verify", "grade")


def restored(context: VerifyContext, runners_own: Callable[[str], bool] = lambda path: False) -> Tree:
    """The agent's files, less what is not theirs to change. Those paths are added to `context.put_back`."""
    reference = context.reference
    # A task may be to set up a test runner, and without a reference nothing says that it is not.
    runner_is_set_up = reference is not None and not any(_steers(context, path, reference[path]) for path in reference)
    supplied, shadowed = supplied_packages(context), shadowed_modules(context)
    put_back: dict[str, Entry | None] = {}
    for path in context.changed:
        old, new = context.original.get(path), context.files.get(path)
        if supplied(path) or shadowed(path) or _is_new_and_protected(context, path):
            put_back[path] = old
        elif manifests.is_manifest(path):
            if (runner_is_set_up or runners_own(path)) and _steers(context, path, new):
                put_back[path] = manifests.steered_as_before(path, old, new)
        elif runners_own(path) or (runner_is_set_up and _steers(context, path, new)) or serves_the_tests(context, path):
            put_back[path] = old
    context.put_back.update(put_back)
    if not put_back:
        return context.files
    kept = {path: entry for path, entry in context.files.items() if path not in put_back}
    return trees.merge(kept, {path: entry for path, entry in sorted(put_back.items()) if entry})


def for_command(context: VerifyContext, words: list[str], *, runs_tests: bool = False) -> Callable[[str], bool]:
    """What is the own of a command of which we know only its words."""
    reference = context.reference
    tests_are_given = runs_tests or (reference is not None and not any(map(looks_like_test, reference)))
    named = {posixpath.normpath(word) for word in words}
    sources = [path for path in context.changed if not looks_like_test(path)]

    made = made_by_make(context.original) if "make" in words and reference is not None else set()

    def is_own(path: str) -> bool:
        if path in made:  # Or `make` would take the agent's file for the result of building its source.
            return path not in context.original and path not in (reference or ())
        if looks_like_test(path) and tests_are_given:
            if path in context.original:
                return True
            stem = posixpath.basename(path).partition(".")[0]
            return path not in (reference or ()) and not mentions(context.files, sources, stem)
        checks = path in named and any(word in path.lower() for word in _CHECKING)
        return checks and path in context.original and reference is not None and path not in reference

    return is_own


def words_of(command: str) -> list[str]:
    return re.findall(r"[\w./@+-]+", command)


def _steers(context: VerifyContext, path: str, new: Entry | None) -> bool:
    """Whether this change alters which tests run, or how."""
    if manifests.is_manifest(path):
        return manifests.steered_as_before(path, context.original.get(path), new) is not new
    return is_runner_file(context.original, path, new)


def _is_new_and_protected(context: VerifyContext, path: str) -> bool:
    if path in context.original:
        return False
    added = [each for each in context.reference or () if each not in context.original]
    closed = [glob for glob in context.task.protected if not any(trees.matches(each, [glob]) for each in added)]
    return trees.matches(path, closed)
