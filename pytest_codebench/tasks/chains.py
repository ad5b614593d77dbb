"""Chains: tasks that start from an earlier task's trial."""

from collections.abc import Sequence

from . import tree as trees
from .sources import overlay, starting_files
from .suite import LoadedTask, Suite
from .tree import Changes, Tree


def chains(suite: Suite, *, continuous: bool = False) -> dict[str, tuple[LoadedTask, ...]]:
    """For each task's id, the tasks that lead up to it and then itself. With `continuous`, tiers follow each other."""
    found: dict[str, tuple[LoadedTask, ...]] = {}
    last_of_tier: dict[int, str] = {}
    for loaded in suite.tasks:
        task, follows = loaded.task, loaded.task.after
        if continuous and task.tier is not None:
            if follows is None and (lower := [tier for tier in last_of_tier if tier < task.tier]):
                follows = last_of_tier[max(lower)]
            last_of_tier[task.tier] = task.id
        found[task.id] = (*found[follows], loaded) if follows is not None else (loaded,)
    return found


def reference_files(chain: Sequence[LoadedTask]) -> Tree:
    """What the last task of a chain starts with if each task before it was solved by its reference."""
    *earlier, loaded = chain
    if loaded.task.after is None or loaded.task.lesson:  # Half of a lesson pair learns, but starts afresh.
        return starting_files(loaded.task, loaded.file)
    solved = _solved(earlier[-1], reference_files(earlier))
    return trees.merge(solved, overlay(loaded.task.workspace, solved))


def carried_work(chain: Sequence[LoadedTask], work: Changes) -> Changes:
    """The agent's `work` on the task before the last, as changes to the last one's `reference_files`.

    So it stays the agent's: it never runs during setup, and is never taken for the task's own tests. What the task adds
    to the reference before it, such as new tests or a planted bug, is laid over that work, as are its protected files.
    """
    before, task = chain[-2], chain[-1].task
    if task.lesson:
        return {}
    earlier, start = reference_files(chain[:-1]), reference_files(chain)
    solved = _solved(before, earlier)
    own = trees.difference(solved, start) | (overlay(task.workspace, solved) if task.after is not None else {})
    own |= {path: entry for path, entry in start.items() if trees.matches(path, task.protected)}
    made_history = before.task.git or before.task.setup
    left = trees.merge(
        earlier, {path: entry for path, entry in work.items() if not (made_history and trees.in_git(path))}
    )
    return trees.difference(start, trees.merge(left, own))


def _solved(loaded: LoadedTask, files: Tree) -> Tree:
    return trees.merge(files, overlay(loaded.task.solution, files))
