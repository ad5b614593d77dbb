"""A small in-memory store of to-do tasks."""

from .sorting import sort_tasks
from .storage import from_json, merge_json, to_json
from .store import TaskStore
from .task import create_task

__all__ = [
    "TaskStore",
    "create_task",
    "from_json",
    "merge_json",
    "sort_tasks",
    "to_json",
]
