import ast
import inspect
from importlib import import_module
from pathlib import Path

import pytest
import taskstore


def home(function):
    return Path(inspect.getfile(function)).name


def test_task_rules_live_in_the_task_module(same):
    task = import_module("taskstore.task")
    same([home(task.create_task), home(task.check_priority)], ["task.py", "task.py"])
    same(task.PRIORITIES, ["low", "medium", "high"])
    assert taskstore.create_task is task.create_task


def test_check_priority_returns_or_refuses(same):
    check_priority = import_module("taskstore.task").check_priority
    same(check_priority("low"), "low")
    with pytest.raises(ValueError):
        check_priority("urgent")


def test_the_store_lives_in_the_store_module(same):
    store = import_module("taskstore.store")
    assert taskstore.TaskStore is store.TaskStore
    for method in ("add", "get", "remove", "list", "toggle", "set_priority"):
        same(home(getattr(store.TaskStore, method)), "store.py")


def test_the_store_has_no_copy_of_the_task_rules():
    tree = ast.parse(inspect.getsource(import_module("taskstore.store")))
    functions = {
        node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)
    }
    assert not functions & {"create_task", "check_priority"}


def test_the_package_only_exports():
    tree = ast.parse(inspect.getsource(taskstore))
    assert not [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda)
    ]
