"""Formats that we know and do not read. Some look like one that we do, and would be graded wrongly as that."""

from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import FileError
from .rows import holds

_FORMATS = {
    "SWE-bench Pro": ("instance_id fail_to_pass", "", "each instance needs its own run script and parser"),
    "SWE-smith": ("instance_id FAIL_TO_PASS image_name", "test_patch", "its `patch` adds the bug, and is no solution"),
    "Multi-SWE-bench": ("fix_patch test_patch", "", "each repository needs its own image and parser"),
    "MultiPL-E": ("stop_tokens prompt", "", "each language needs its own runner"),
    "BigCodeBench": ("instruct_prompt", "", "its tests need its own environment"),
    "LiveCodeBench": ("question_content", "", "its private tests are pickled"),
}
"""The keys that its rows have, one that they lack, and why."""


def load(path: Path) -> None:
    for name, (keys, lacking, why) in _FORMATS.items():
        if path.is_file() and holds(path, partial(_shows, set(keys.split()), lacking)):
            raise FileError(path, None, f"these rows are in the format of {name}, which is not supported: {why}")


def _shows(keys: set[str], lacking: str, row: dict[str, Any]) -> bool:
    return row.keys() >= keys and lacking not in row
