import json
from importlib import import_module

import pytest
from taskstore import TaskStore, from_json, to_json

TASK = {"id": 4, "title": "Sweep", "due": None, "done": True, "priority": "low"}


def saved(*tasks, next_id=9):
    return json.dumps({"next_id": next_id, "tasks": tasks})


def test_the_format_is_fixed(same):
    same(json.loads(to_json(TaskStore())), {"next_id": 1, "tasks": []})
    same(json.loads(to_json(from_json(saved(TASK)))), {"next_id": 9, "tasks": [TASK]})


def test_a_round_trip_keeps_every_field(same):
    store = TaskStore()
    store.add('Say "café" \\ 東京', due="2030-02-01", priority="high")
    store.add("Dust")
    store.toggle(2)
    loaded = from_json(to_json(store))
    same(loaded.list(), store.list())
    same(loaded.toggle(2)["done"], False)


def test_a_round_trip_does_not_bring_back_a_removed_id(same):
    store = TaskStore()
    store.add("Sweep")
    store.remove(store.add("Dust")["id"])
    same(from_json(to_json(store)).add("Mop")["id"], 3)


def test_text_of_another_shape_is_refused():
    for text in (
        "",
        "{",
        "[]",
        "null",
        '{"tasks": []}',
        '{"next_id": 1, "tasks": {}}',
        saved(next_id="1"),
    ):
        with pytest.raises(ValueError):
            from_json(text)


def test_an_invalid_task_is_refused():
    broken = [
        {**TASK, **change}
        for change in ({"id": "4"}, {"title": " "}, {"done": 1}, {"priority": "urgent"})
    ]
    for task in (*broken, {"id": 4, "title": "Sweep"}, None):
        with pytest.raises(ValueError):
            from_json(saved(task))


def test_ids_that_clash_are_refused():
    for text in (saved(TASK, TASK), saved(TASK, next_id=4)):
        with pytest.raises(ValueError):
            from_json(text)


def test_storage_has_its_own_module():
    storage = import_module("taskstore.storage")
    assert storage.to_json is to_json and storage.from_json is from_json
