import pytest
from taskstore import TaskStore, create_task


def test_priority_is_medium_unless_given(same):
    same(create_task(1, "Sweep")["priority"], "medium")
    same(create_task(1, "Sweep", priority="low")["priority"], "low")
    same(TaskStore().add("Sweep")["priority"], "medium")
    same(TaskStore().add("Sweep", priority="high")["priority"], "high")


def test_set_priority_changes_nothing_else(same):
    store = TaskStore()
    store.add("Sweep", due="2030-02-01")
    expected = {**store.toggle(1), "priority": "high"}
    changed = store.set_priority(1, "high")
    same(changed, expected)
    changed["title"] = "changed"
    same(store.get(1), expected)
    with pytest.raises(KeyError):
        store.set_priority(2, "high")


def test_list_filters_by_priority(same):
    store = TaskStore()
    for priority in ("high", "low", "high"):
        store.add("Sweep", priority=priority)
    same([task["id"] for task in store.list(priority="high")], [1, 3])
    same(store.list(priority="medium"), [])
    same([task["id"] for task in store.list()], [1, 2, 3])


def test_an_unknown_priority_is_refused_everywhere(same):
    store = TaskStore()
    added = store.add("Sweep")
    for priority in ("urgent", "HIGH", ""):
        with pytest.raises(ValueError):
            create_task(1, "Dust", priority=priority)
        with pytest.raises(ValueError):
            store.add("Dust", priority=priority)
        with pytest.raises(ValueError):
            store.set_priority(1, priority)
        with pytest.raises(ValueError):
            store.list(priority=priority)
    same(store.list(), [added])
