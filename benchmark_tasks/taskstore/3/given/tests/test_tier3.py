import pytest
from taskstore import TaskStore


def test_toggle_finishes_only_that_task(same):
    store = TaskStore()
    store.add("Sweep")
    store.add("Dust")
    store.toggle(2)
    with pytest.raises(KeyError):
        store.toggle(3)
    same([task["done"] for task in store.list()], [False, True])


def test_toggle_again_reopens_the_task(same):
    store = TaskStore()
    store.add("Sweep")
    same([store.toggle(1)["done"] for _ in range(3)], [True, False, True])


def test_toggle_returns_a_copy(same):
    store = TaskStore()
    added = store.add("Sweep")
    store.toggle(1)["title"] = "changed"
    same(store.get(1), {**added, "done": True})
