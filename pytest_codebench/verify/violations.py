"""Reasons to fail work whatever the tests say."""

from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.tree import Changes, Tree


def violation(task: Task, start: Tree, changes: Changes, own: Changes) -> tuple[str, str] | None:
    """A reason and its explanation. `own` are the changes of this trial, without those that a chain has carried."""
    protected = (path for path in changes if path in start and trees.matches(path, task.protected))
    touched = [path for path in protected if not (entry := changes[path]) or entry.digest() != start[path].digest()]
    if touched:
        return "tests-modified", f"Protected files were changed: {', '.join(touched[:20])}"
    if task.mode != "agent" and (touched := [path for path in own if not trees.in_git(path)]):
        return "files-changed", f"No file may change in {task.mode} mode: {', '.join(touched[:20])}"
    return None
