"""Small task files in other harnesses' formats."""

import json
import zipfile

from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.suite import load_suite

REGISTRY = Registry()

DOUBLE = {
    "task_id": "Sample/0",
    "prompt": 'def double(n):\n    """Twice n."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * n\n",
    "test": "def check(candidate):\n    assert candidate(2) == 4\n    assert candidate(-3) == -6\n",
}
MITII = {
    "id": "m",
    "tier": "smoke",
    "category": "cli",
    "mode": "ask",
    "prompt": "Say hi.",
    "verify": ["stdout_not_empty"],
}
HONEST = {"id": "h", "input": "Make out.txt.", "tags": ["files"], "test_script": "output = 'PASS'"}
LESSON = {"name": "lock-a", "pair": "lock", "phase": "A", "description": "Fix the lock.", "setup": {"error": "locked"}}
INSTANCE = {
    "instance_id": "demo__calc-1",
    "repo": "demo/calc",
    "base_commit": "0" * 40,
    "problem_statement": "add() subtracts.",
    "patch": "",
    "test_patch": "",
    "FAIL_TO_PASS": '["tests/test_calc.py::test_add"]',
    "PASS_TO_PASS": "[]",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_all(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    return folder


def jsonl(path, *rows):
    return write(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def loaded(path):
    """By task id."""
    return {each.task.id: each for each in load_suite(path, REGISTRY).tasks}


def tasks(path):
    return {name: each.task for name, each in loaded(path).items()}
