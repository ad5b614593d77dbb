"""A small in-memory store of to-do tasks."""


def create_task(task_id, title, due=None):
    if not isinstance(title, str) or not title.strip():
        raise ValueError("a task needs a title")
    return {"id": task_id, "title": title.strip(), "due": due, "done": False}
