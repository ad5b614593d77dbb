"""LessonReuseBench's pairs."""

import pytest
from imported import LESSON, jsonl, tasks

from pytest_codebench.core.errors import FileError

SECOND = {
    **LESSON,
    "name": "lock-b",
    "phase": "B",
    "setup": {"error_message": "still locked", "relevant_lesson": "use-wal"},
    "expected_outcome": {"fix_approach": "use a timeout"},
}


def test_the_second_phase_brings_the_first_and_gets_no_hint(tmp_path):
    jsonl(tmp_path / "lock-a.json", LESSON)
    found = tasks(jsonl(tmp_path / "lock-b.json", SECOND))
    assert list(found) == ["lock-a", "lock-b"] and found["lock-b"].after == "lock-a"
    assert found["lock-b"].prompt == "Fix the lock.\n\n- error message: still locked"


def test_half_a_pair_is_refused(tmp_path):
    with pytest.raises(FileError, match="the pair 'lock' has no phase A"):
        tasks(jsonl(tmp_path / "lock-b.json", SECOND))


def test_prose_proves_nothing_until_the_file_adds_a_check(project):
    ours = {"workspace": {"files": {"db.txt": "locked"}}, "verify": "file_contains:db.txt:free"}
    jsonl(project.path / "pairs/lock-a.json", LESSON)
    jsonl(project.path / "pairs/lock-b.json", SECOND | ours)
    done = project.pytest("--suite=pairs", "--agent=command:sh -c 'test -f db.txt && echo free > db.txt'")
    assert done.verdicts == {"lock-a": ("insufficient", "no-tests"), "lock-b": ("pass", None)}
