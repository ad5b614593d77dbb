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


def chain_files(chain: Sequence[LoadedTask], work: Sequence[Changes] | None = None) -> Tree:
    """The files that the last task of a chain starts with, given the work done on those before it.

    Without `work`, each is taken to be solved by its reference.
    """
    if chain[-1].task.lesson:
        chain = chain[-1:]  # It learns from the task before, and starts afresh.
    files: Tree = starting_files(chain[0].task, chain[0].file)
    for at, loaded in enumerate(chain[1:]):
        before = chain[at]
        done = overlay(before.task.solution, files) if work is None else work[at]
        own_history = before.task.git or before.task.setup
        files = trees.merge(files, {p: e for p, e in done.items() if not (own_history and trees.in_git(p))})
        if loaded.task.after is not None:
            files = trees.merge(files, overlay(loaded.task.workspace, files))
        else:
            files = trees.merge(files, _new_in_tier(before, loaded))
    return files


def _new_in_tier(before: LoadedTask, loaded: LoadedTask) -> Changes:
    """What a tier adds to the reference of the tier before: its tests, and files with a planted bug. Protected files
    are always the task's own."""
    start, earlier = starting_files(loaded.task, loaded.file), starting_files(before.task, before.file)
    solved = trees.merge(earlier, overlay(before.task.solution, earlier))
    protected = {path: entry for path, entry in start.items() if trees.matches(path, loaded.task.protected)}
    return trees.difference(solved, start) | protected
