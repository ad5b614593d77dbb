"""The collection of tasks."""

from .task import check_priority, create_task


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
