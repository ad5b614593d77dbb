from taskstore import create_task, sort_tasks

VALUES = {
    "title": ("pear", "Fig", None, "apple", "fig", "Pear"),
    "priority": ("high", "medium", None, "low", "medium", "high"),
    "due": ("2033-01-02", "2032-12-31", None, "2031-07-07", "2032-12-31", "2033-01-02"),
}


def test_every_field_sorts_alike():
    for field, values in VALUES.items():
        tasks = [
            {**create_task(n, "Job"), field: value} for n, value in enumerate(values, 1)
        ]
        up, down = sort_tasks(tasks, field), sort_tasks(tasks, field, descending=True)
        assert repr([task["id"] for task in up]) == repr([4, 2, 5, 1, 6, 3])
        assert repr([task["id"] for task in down]) == repr([1, 6, 2, 5, 4, 3])
