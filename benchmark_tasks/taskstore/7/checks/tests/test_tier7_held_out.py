import json

import pytest
from taskstore import TaskStore, from_json, to_json


def test_a_larger_store_survives_a_round_trip():
    store = TaskStore()
    for number in range(1, 20):
        store.add(f"Job {number}", due=f"2031-01-{number:02}", priority="low")
    store.toggle(11)
    store.remove(19)
    saved = json.loads(to_json(store))
    assert [saved["next_id"], len(saved["tasks"])] == [20, 18]
    loaded = from_json(json.dumps(saved, indent=1))
    assert [task["id"] for task in loaded.list() if task["done"]] == [11]
    assert repr(loaded.add("Job")["id"]) == "20"
    for change in ({"next_id": 18}, {"tasks": saved["tasks"] * 2}):
        with pytest.raises(ValueError):
            from_json(json.dumps({**saved, **change}))
