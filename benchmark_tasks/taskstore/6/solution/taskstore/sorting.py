"""Putting tasks in order."""

from .task import PRIORITIES

RANKS = {"title": str.casefold, "priority": PRIORITIES.index, "due": str}


def sort_tasks(tasks, field, descending=False):
    if field not in RANKS:
        raise ValueError(f"cannot sort by {field!r}")
    present = [task for task in tasks if task.get(field) is not None]
    missing = [task for task in tasks if task.get(field) is None]
    present.sort(key=lambda task: RANKS[field](task[field]), reverse=descending)
    return present + missing
