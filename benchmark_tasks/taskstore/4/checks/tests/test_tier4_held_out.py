import pytest
from taskstore import TaskStore


def test_the_filter_follows_changed_priorities():
    store, levels = TaskStore(), ("low", "medium", "high")
    for number in range(1, 13):
        store.add(f"Job {number}", priority=levels[number % 3])
    for number in (2, 3, 10):
        store.set_priority(number, "high")
    ids = [[task["id"] for task in store.list(priority=level)] for level in levels]
    assert repr(ids) == repr([[6, 9, 12], [1, 4, 7], [2, 3, 5, 8, 10, 11]])
    with pytest.raises(ValueError):
        store.set_priority(1, "lowest")
