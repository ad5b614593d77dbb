"""A task's own tests are never the project's, with or without an agent."""

import os
from pathlib import Path

from ..tasks.discovery import content_paths, is_ours, is_suite_name, is_task_name, owns_folder, task_files


class TaskContent:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._owned: dict[Path, bool] = {}
        self._content: set[Path] = set()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        owned = self._look_in(collection_path.parent) and not is_task_name(collection_path.name)
        return owned or collection_path in self._content or None

    def _look_in(self, folder: Path) -> bool:
        """Note the sources that the folder's task files name. Returns whether a task owns the whole folder."""
        if folder not in self._owned:
            if folder != self._root and folder.is_relative_to(self._root):
                self._look_in(folder.parent)
            names = os.listdir(folder) if os.access(folder, os.R_OK) else []
            tasks = [folder / name for name in names if is_task_name(name) and is_ours(folder / name)]
            suites = [folder / name for name in names if is_suite_name(name)]
            for file in (*suites, *(task_files(folder) if suites else tasks)):
                # A source elsewhere may well be the project itself.
                self._content |= {path for path in content_paths(file) if path.is_relative_to(folder)}
            self._owned[folder] = folder != self._root and any(owns_folder(file.name) for file in tasks)
        return self._owned[folder]
