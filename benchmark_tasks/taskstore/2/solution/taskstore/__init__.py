"""A small in-memory store of to-do tasks."""


def create_task(task_id, title, due=None):
    if not isinstance(title, str) or not title.strip():
        raise ValueError("a task needs a title")
    return {"id": task_id, "title": title.strip(), "due": due, "done": False}


class TaskStore:
    def __init__(self):
        self._tasks = {}
        self.next_id = 1

    def add(self, title, due=None):
        task = create_task(self.next_id, title, due)
        self._tasks[task["id"]] = task
        self.next_id += 1
        return dict(task)

    def get(self, task_id):
        return dict(self._tasks[task_id])

    def remove(self, task_id):
        return self._tasks.pop(task_id)

    def list(self):
        return [dict(task) for task in self._tasks.values()]
