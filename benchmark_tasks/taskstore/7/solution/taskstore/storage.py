"""Saving a store as JSON and loading it again."""

import json

from .store import TaskStore
from .task import create_task


def to_json(store):
    return json.dumps({"next_id": store.next_id, "tasks": store.list()})


def from_json(text):
    data = json.loads(text)
    next_id = _field(data, "next_id", int)
    tasks = [_load_task(entry) for entry in _field(data, "tasks", list)]
    ids = {task["id"] for task in tasks}
    if len(ids) < len(tasks) or next_id <= max(ids, default=0):
        raise ValueError("ids must be unique and below next_id")
    return TaskStore(tasks, next_id)


def _load_task(entry):
    task = create_task(
        task_id=_field(entry, "id", int),
        title=_field(entry, "title", str),
        due=_field(entry, "due", str, type(None)),
        priority=_field(entry, "priority", str),
    )
    return {**task, "done": _field(entry, "done", bool)}


def _field(data, name, *types):
    if not isinstance(data, dict) or name not in data or type(data[name]) not in types:
        raise ValueError(f"{name} is missing or of the wrong type")
    return data[name]
