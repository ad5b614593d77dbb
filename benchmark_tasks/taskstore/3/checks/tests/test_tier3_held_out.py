from taskstore import TaskStore


def test_each_task_is_toggled_on_its_own():
    store = TaskStore()
    for number in range(1, 10):
        store.add(f"Job {number}")
        for _ in range(number):
            store.toggle(number)
    done = [task["done"] for task in store.list()]
    assert repr(done) == repr([number % 2 == 1 for number in range(1, 10)])
