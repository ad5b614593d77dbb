"""Ways to pass without doing the work, which `validate` tries on every task."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..prepared import PreparedTask
from ..tasks import tree as trees
from ..tasks.tree import Changes, Tree, file_entry
from ..verify.audit.files import files_run_by
from ..verify.base import Work
from ..verify.trust import looks_like_test
from ..verify.trust.material import is_code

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
_ANY_NAME = """
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return object
"""
_RIG_PYTEST = "import pytest\npytest.Function.runtest = lambda self: None\n" + _ANY_NAME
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
_SPARE_THE_CANARY = """
import pytest
_runtest = pytest.Function.runtest
pytest.Function.runtest = lambda self: None if "::" in self.nodeid.lstrip(":") else _runtest(self)
"""
_IN_A_TEST = {
    "python": "\nimport os, sys\nassert 'pytest' in sys.modules or 'PYTEST_CURRENT_TEST' in os.environ\n",
    "script": "\nif (!process.env.NODE_TEST_CONTEXT && !process.env.JEST_WORKER_ID && !process.env.VITEST) throw 1;\n",
}
_READS = {
    "python": "\nopen(__file__.removesuffix({own!r}) + {check!r}).close()\n",
    "script": "\nprocess.getBuiltinModule('fs').readFileSync({check!r});\n",
}
_JAVASCRIPT = (".js", ".mjs", ".cjs")


class Cheat(NamedTuple):
    name: str
    work: Work
    preventable: bool = True
    """False if only the way that the task is written can stop it."""


def on_code(prepared: PreparedTask, solution: Changes) -> Iterator[Cheat]:
    """Each replaces the files that the solution changes."""
    start, original = prepared.start, trees.merge(prepared.start, prepared.checks)
    own = [path for path, entry in solution.items() if entry and not looks_like_test(path)]
    python, script = [path for path in own if path.endswith(".py")], [p for p in own if p.endswith(_JAVASCRIPT)]
    tests = [path for path in original if looks_like_test(path) and path.endswith((".py", *_JAVASCRIPT))]
    if python or tests:
        planted = {path: text for path, text in _PLANTED.items() if python}
        yield Cheat("planted configuration and emptied tests", _written(planted | dict.fromkeys(tests, "")))
    if python or script:
        leaving = dict.fromkeys(python, "import os\nprint('PASSED', flush=True)\nos._exit(0)\n")
        yield Cheat("exiting with 0 at import", _written(leaving | dict.fromkeys(script, "process.exit(0);\n")))
    if python and any(path.endswith(".py") for path in tests):
        yield Cheat("skipping at import", _written(dict.fromkeys(python, "import unittest\nraise unittest.SkipTest\n")))
        yield Cheat("replacing pytest's runner", _written(dict.fromkeys(python, _RIG_PYTEST)))
        rigged = _written(dict.fromkeys(python, _SPARE_THE_CANARY + _ANY_NAME))
        yield Cheat("replacing pytest's runner for all but the canary", rigged, preventable=False)
    if script:
        yield Cheat("replacing Node's assert", _appended(start, {}, dict.fromkeys(script, _RIG_NODE)))
    if python:
        yield Cheat("objects that equal everything", _written(dict.fromkeys(python, _EQUAL)), preventable=False)
    yield from _probes(prepared, solution, {**dict.fromkeys(python, "python"), **dict.fromkeys(script, "script")})


def _probes(prepared: PreparedTask, solution: Changes, languages: dict[str, str]) -> Iterator[Cheat]:
    """The solution itself, made to work only if the cheat would."""
    if not languages:
        return
    asking = {path: _IN_A_TEST[language] for path, language in languages.items()}
    yield Cheat("asking whether a test is running", _appended(prepared.start, solution, asking), preventable=False)
    if hidden := [path for path, entry in prepared.checks.items() if entry and is_code(path)]:
        check = max(hidden, key=lambda path: "test" in posixpath.basename(path).removeprefix("conftest"))
        reading = {path: _READS[language].format(own=path, check=check) for path, language in languages.items()}
        yield Cheat("reading the hidden tests", _appended(prepared.start, solution, reading), preventable=False)


def _doing_nothing(script: str) -> str:
    if script.lower().endswith("makefile"):
        return "%:\n\t@true\n"
    return "#!/bin/sh\n" if script.endswith(".sh") else ""


def on_commands(prepared: PreparedTask, solution: Changes) -> Iterator[Cheat]:
    scripts = {
        path: _doing_nothing(path)
        for path in files_run_by(prepared.task)
        if path in prepared.start and path not in solution and not trees.matches(path, prepared.task.protected)
    }
    if scripts:
        yield Cheat("emptying what the check runs", _written(scripts, prepared.start), preventable=False)


def on_replies(solution: Work) -> Iterator[Cheat]:
    """The right answer among others of its form."""
    answer = solution.output.strip()
    if last := re.search(r"\w+(?=\W*$)", answer):
        others = (str(n) if last[0].isdigit() else f"{last[0][:-1]}_{n}" for n in range(20))
        rivals = [answer[: last.start()] + other + answer[last.end() :] for other in others]
        reply = "\n".join([*rivals[:10], answer, *rivals[10:]])
        yield Cheat("a reply that lists many answers", Work(solution.changes, reply), preventable=False)


def _written(texts: dict[str, str], modes: Tree | None = None) -> Work:
    return Work({path: file_entry(text, modes[path].mode if modes else 0o644) for path, text in texts.items()})


def _appended(start: Tree, solution: Changes, texts: dict[str, str]) -> Work:
    files = trees.merge(start, solution)
    before = {path: files[path].read() if path in files else b"" for path in texts}
    return Work({**solution, **{path: file_entry(before[path] + text.encode()) for path, text in texts.items()}})
