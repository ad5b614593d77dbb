from importlib import import_module

import pytest
from taskstore import create_task, sort_tasks


def tasks_with(field, *values):
    return [
        {**create_task(number, "Sweep"), field: value}
        for number, value in enumerate(values, start=1)
    ]


def ids(tasks):
    return [task["id"] for task in tasks]


def test_titles_sort_ignoring_case(same):
    tasks = tasks_with("title", "mop", "Sweep", "dust")
    same(ids(sort_tasks(tasks, "title")), [3, 1, 2])
    same(ids(sort_tasks(tasks, "title", descending=True)), [2, 1, 3])


def test_priorities_sort_from_low_to_high(same):
    same(
        ids(sort_tasks(tasks_with("priority", "high", "low", "medium"), "priority")),
        [2, 3, 1],
    )


def test_ties_keep_their_order_in_both_directions(same):
    tasks = tasks_with("priority", "low", "high", "low", "high")[::-1]
    same(ids(sort_tasks(tasks, "priority")), [3, 1, 4, 2])
    same(ids(sort_tasks(tasks, "priority", descending=True)), [4, 2, 3, 1])


def test_missing_values_come_last_in_both_directions(same):
    tasks = tasks_with("due", None, "2030-11-01", None, "2030-02-01", None)
    del tasks[2]["due"]
    same(ids(sort_tasks(tasks, "due")), [4, 2, 1, 3, 5])
    same(ids(sort_tasks(tasks, "due", descending=True)), [2, 4, 1, 3, 5])


def test_the_given_list_is_left_alone(same):
    tasks = tasks_with("title", "Mop", "Dust")
    same(sort_tasks(tasks, "title"), tasks_with("title", "Mop", "Dust")[::-1])
    same(tasks, tasks_with("title", "Mop", "Dust"))


def test_an_unknown_field_is_refused_even_with_no_tasks(same):
    same(sort_tasks([], "due"), [])
    with pytest.raises(ValueError):
        sort_tasks([], "colour")


def test_sorting_has_its_own_module():
    assert import_module("taskstore.sorting").sort_tasks is sort_tasks
