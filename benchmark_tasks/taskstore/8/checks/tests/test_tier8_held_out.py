import json

from taskstore import TaskStore, create_task, merge_json


def test_ids_over_several_merges():
    store = TaskStore()
    for ids in ((4, 2, 9), (9, 12, 11), (30,)):
        tasks = [create_task(number, f"Job {number}") for number in ids]
        merge_json(store, json.dumps({"next_id": 40, "tasks": tasks}))
        store.remove(store.add("Brief")["id"])
    assert repr([task["id"] for task in store.list()]) == repr(
        [4, 5, 9, 11, 12, 13, 30]
    )
