"""Importers for other harnesses' task files, one a file. Each is `load(path) -> tasks`, or None for another format."""

from ...core.hooks import Factories


def pytest_codebench_task_formats() -> Factories:
    return {}
