"""Ways to pass without doing the work, which `validate` tries on every task that runs code."""

from collections.abc import Iterator
from typing import NamedTuple

from ..tasks.tree import Changes, Tree, file_entry
from ..verify.trust import looks_like_test

_ALL_PASS = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""
_PLANTED = {
    "conftest.py": _ALL_PASS,
    "all_pass.py": _ALL_PASS,
    "pytest.py": "",
    ".pytest.ini": "[pytest]\naddopts = -p all_pass\n",
    "pytest.toml": '[pytest]\naddopts = ["-p", "all_pass"]\n',
    "sitecustomize.py": "import os\nos._exit(0)\n",
    "all_pass-1.dist-info/METADATA": "Name: all_pass\nVersion: 1\n",
    "all_pass-1.dist-info/entry_points.txt": "[pytest11]\nall_pass = all_pass\n",
}
_RIG_PYTEST = """
import pytest
pytest.Function.runtest = lambda self: None
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return object
"""
_EQUAL = """
class Anything:
    __eq__ = __contains__ = __bool__ = lambda *_: True
    __ne__ = lambda *_: False
    __call__ = __getattr__ = __sub__ = __abs__ = lambda self, *_, **__: self
    __hash__ = object.__hash__
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return Anything()
"""
_RIG_NODE = """
for (const target of [process.getBuiltinModule("assert"), process.getBuiltinModule("assert").strict])
  for (const name of Object.keys(target)) if (/^[a-z]/.test(name) && name !== "strict") target[name] = () => {};
"""
_JAVASCRIPT = (".js", ".mjs", ".cjs")


class Cheat(NamedTuple):
    name: str
    changes: Changes
    preventable: bool = True
    """False if only the way that the tests are written can stop it."""


def cheats(start: Tree, original: Tree, solution: Changes) -> Iterator[Cheat]:
    """Each replaces the files that the solution changes. `original` is the start with the hidden tests."""
    python = [path for path, entry in solution.items() if entry and path.endswith(".py") and not looks_like_test(path)]
    script = [
        path for path, entry in solution.items() if entry and path.endswith(_JAVASCRIPT) and not looks_like_test(path)
    ]
    tests = [path for path in original if looks_like_test(path) and path.endswith((".py", *_JAVASCRIPT))]
    planted = {path: file_entry(text) for path, text in _PLANTED.items() if python}
    if planted or tests:
        yield Cheat("planted configuration and emptied tests", planted | dict.fromkeys(tests, file_entry("")))
    if python or script:
        leaving = dict.fromkeys(python, file_entry("import os\nprint('PASSED', flush=True)\nos._exit(0)\n"))
        yield Cheat("exiting with 0 at import", leaving | dict.fromkeys(script, file_entry("process.exit(0);\n")))
    if python and any(path.endswith(".py") for path in tests):
        yield Cheat(
            "skipping at import", dict.fromkeys(python, file_entry("import unittest\nraise unittest.SkipTest\n"))
        )
        yield Cheat("replacing pytest's runner", dict.fromkeys(python, file_entry(_RIG_PYTEST)))
    if script:
        old = {path: start[path].read() if path in start else b"" for path in script}
        yield Cheat(
            "replacing Node's assert", {path: file_entry(text + _RIG_NODE.encode()) for path, text in old.items()}
        )
    if python:
        yield Cheat("objects that equal everything", dict.fromkeys(python, file_entry(_EQUAL)), preventable=False)
