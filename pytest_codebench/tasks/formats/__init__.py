"""Importers for other harnesses' task files, one a file. Each is `load(path) -> tasks`, or None for another format."""

from ...core.hooks import Factories

# Those that are known by a file's name come first, since the others parse what they find.
_FORMATS = ("harbor", "exercism", "skills", "unread", "humaneval", "mbpp", "swebench", "honest", "lessons", "mitii")


def pytest_codebench_task_formats() -> Factories:
    return {name: f"{__name__}.{name}:load" for name in _FORMATS}
