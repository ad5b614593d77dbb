"""A task's own tests are never the project's, with or without an agent."""

import os
from pathlib import Path


class TaskContent:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._seen: set[Path] = set()
        self._content: set[Path] = set()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        self._look_in(collection_path.parent)
        return collection_path in self._content or None

    def _look_in(self, folder: Path) -> None:
        if folder in self._seen:
            return
        self._seen.add(folder)
        if folder != self._root and folder.is_relative_to(self._root):
            self._look_in(folder.parent)
        names = os.listdir(folder) if os.access(folder, os.R_OK) else []
        if any("task." in name or "suite." in name for name in map(str.lower, names)):  # Most runs load no more of us.
            self._note_content(folder, names)

    def _note_content(self, folder: Path, names: list[str]) -> None:
        """The sources that the folder's task files name, and all else if a task owns the whole folder."""
        from ..tasks.discovery import content_paths, is_ours, is_suite_name, is_task_name, owns_folder, task_files

        tasks = [folder / name for name in names if is_task_name(name) and is_ours(folder / name)]
        suites = [folder / name for name in names if is_suite_name(name)]
        for file in (*suites, *(task_files(folder) if suites else tasks)):
            # A source elsewhere may well be the project itself.
            self._content |= {path for path in content_paths(file) if path.is_relative_to(folder)}
        if folder != self._root and any(owns_folder(file.name) for file in tasks):
            self._content |= {folder / name for name in names if not is_task_name(name)}
