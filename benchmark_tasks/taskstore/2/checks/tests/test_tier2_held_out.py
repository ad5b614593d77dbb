import pytest
from taskstore import TaskStore


def test_a_long_mix_of_adding_and_removing():
    store, kept = TaskStore(), {}
    for number in range(1, 40):
        kept[number] = f"Job {number}"
        assert repr(store.add(kept[number])["id"]) == repr(number)
        if number % 3 == 0:
            gone = number - number % 2
            assert repr(store.remove(gone)["title"]) == repr(kept.pop(gone))
            with pytest.raises(KeyError):
                store.get(gone)
    listed = [(task["id"], task["title"]) for task in store.list()]
    assert repr(listed) == repr(list(kept.items()))
