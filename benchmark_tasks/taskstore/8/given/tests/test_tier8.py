import json

from taskstore import TaskStore, create_task, from_json, merge_json, to_json


def saved(titles):
    tasks = [create_task(task_id, title) for task_id, title in titles.items()]
    return json.dumps({"next_id": max(titles) + 1, "tasks": tasks})


def contents(store):
    return [[task["id"], task["title"]] for task in store.list()]


def test_adding_after_a_merge_loses_nothing(same):
    store = TaskStore()
    merge_json(store, saved({5: "Cook"}))
    store.add("Sweep")
    same(contents(store), [[5, "Cook"], [6, "Sweep"]])


def test_merging_overlapping_ids_loses_nothing(same):
    store = TaskStore()
    store.add("Sweep")
    merge_json(store, saved({1: "Cook", 2: "Bake", 7: "Shop"}))
    same(contents(store), [[1, "Sweep"], [2, "Cook"], [3, "Bake"], [7, "Shop"]])


def test_a_merge_does_not_bring_back_a_removed_id(same):
    store = TaskStore()
    store.remove(store.add("Sweep")["id"])
    merge_json(store, saved({1: "Cook"}))
    same(contents(store), [[2, "Cook"]])


def test_a_merged_store_can_be_saved_and_loaded(same):
    source, store = TaskStore(), TaskStore()
    source.add("Cook", due="2030-02-01", priority="high")
    source.toggle(1)
    store.add("Sweep")
    merge_json(store, to_json(source))
    loaded = from_json(to_json(store))
    same(loaded.get(2), {**source.get(1), "id": 2})
    same(loaded.add("Dust")["id"], 3)
