"""A small in-memory store of to-do tasks."""

PRIORITIES = ("low", "medium", "high")


def check_priority(priority):
    if priority not in PRIORITIES:
        raise ValueError(f"unknown priority: {priority!r}")
    return priority


def create_task(task_id, title, due=None, priority="medium"):
    if not isinstance(title, str) or not title.strip():
        raise ValueError("a task needs a title")
    return {
        "id": task_id,
        "title": title.strip(),
        "due": due,
        "done": False,
        "priority": check_priority(priority),
    }


class TaskStore:
    def __init__(self):
        self._tasks = {}
        self.next_id = 1

    def add(self, title, due=None, priority="medium"):
        task = create_task(self.next_id, title, due, priority)
        self._tasks[task["id"]] = task
        self.next_id += 1
        return dict(task)

    def get(self, task_id):
        return dict(self._tasks[task_id])

    def remove(self, task_id):
        return self._tasks.pop(task_id)

    def toggle(self, task_id):
        task = self._tasks[task_id]
        task["done"] = not task["done"]
        return dict(task)

    def set_priority(self, task_id, priority):
        self._tasks[task_id]["priority"] = check_priority(priority)
        return self.get(task_id)

    def list(self, priority=None):
        if priority is not None:
            check_priority(priority)
        return [
            dict(task)
            for task in self._tasks.values()
            if priority in (None, task["priority"])
        ]
