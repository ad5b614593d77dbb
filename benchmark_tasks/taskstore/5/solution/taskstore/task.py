"""What makes a valid task."""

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
