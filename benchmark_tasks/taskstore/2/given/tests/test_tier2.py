import pytest
from taskstore import TaskStore, create_task


def test_add_numbers_tasks_from_one(same):
    store = TaskStore()
    same(store.add(" Sweep "), create_task(1, "Sweep"))
    same(store.add("Dust", due="2030-02-01"), create_task(2, "Dust", due="2030-02-01"))
    same(store.get(1), create_task(1, "Sweep"))


def test_each_store_lists_its_own_tasks_in_order(same):
    store = TaskStore()
    added = [store.add(title) for title in ("Sweep", "Dust", "Mop")]
    same(store.list(), added)
    other = TaskStore()
    same(other.list(), [])
    same(other.add("Cook")["id"], 1)


def test_remove_returns_the_task_and_retires_its_id(same):
    store = TaskStore()
    kept, gone = store.add("Sweep"), store.add("Dust")
    same(store.remove(2), gone)
    same(store.list(), [kept])
    same(store.add("Mop")["id"], 3)


def test_an_unknown_id_is_refused():
    store = TaskStore()
    store.add("Sweep")
    for method in (store.get, store.remove):
        with pytest.raises(KeyError):
            method(2)


def test_a_refused_title_uses_no_id(same):
    store = TaskStore()
    with pytest.raises(ValueError):
        store.add(" ")
    same(store.add("Sweep")["id"], 1)


def test_changing_a_result_does_not_change_the_store(same):
    store = TaskStore()
    store.add("Sweep")["title"] = "changed"
    store.get(1)["title"] = "changed"
    store.list()[0]["title"] = "changed"
    store.list().clear()
    same(store.list(), [create_task(1, "Sweep")])
