"""A small in-memory store of to-do tasks."""

from .sorting import sort_tasks
from .store import TaskStore
from .task import create_task

__all__ = ["TaskStore", "create_task", "sort_tasks"]
