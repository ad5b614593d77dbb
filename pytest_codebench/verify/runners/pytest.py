"""`pytest: [paths]`. The graded run takes no test, configuration, plugin or runner code from the agent."""

import ast
import json
import os
import posixpath
import re
import secrets
from collections.abc import Iterator
from typing import Any

from ...core.config import Many, Strict
from ...core.errors import TrialError
from ...core.process import Completed
from ...core.record import Finding
from ...core.text import encodable, shorten
from ...tasks import tree as trees
from ...tasks.tree import Tree
from ..base import Evidence, Result, VerifyContext
from ..scripts import runner_script
from ..trust import restored, test_material
from ..trust.material import is_code, is_test_code, source_of

OWN_CONFIG = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
SHARED_CONFIG = {"pyproject.toml": b"[tool.pytest", "tox.ini": b"[pytest]", "setup.cfg": b"[tool:pytest]"}
_ARGUMENTS = ("--rootdir=.", "--confcutdir=.", "--continue-on-collection-errors", "--maxfail=0", "--tb=short", "-q")
_COPY = ".original-"
_BLOCKED = ("randomly", "random_order")  # A verdict may not depend on chance.


class _Settings(Strict, frozen=True):
    paths: Many[str] = (".",)
    args: Many[str] = ()
    plugins: bool = False
    """Load the plugins of our own environment. Those of the task's `requirements` and `setup` always load."""


class PytestVerifier:
    def __init__(self, argument: Any) -> None:
        self.settings = _Settings(**(argument if isinstance(argument, dict) else {"paths": argument or "."}))
        self.paths = [trees.inside(path) for path in self.settings.paths]

    def verify(self, context: VerifyContext) -> Evidence:
        is_test, named = test_material(context, self.paths), _python_files(context.original)

        def untrusted(path: str) -> bool:
            name = posixpath.basename(path)
            if path in context.original and trees.matches(name, named):
                return any(trees.under(path, top) for top in self.paths)
            return name in ("conftest.py", "pyproject.toml", *OWN_CONFIG) or is_test(path)

        files, config = _with_config(restored(context, untrusted), context.original, self.paths)
        if (source := config.replace(_COPY, "")) != config and _section(files, source) != _section(files, config):
            context.put_back.add(source)
        work = [path for path in context.changed if path in files and path not in context.put_back]
        workspace = context.open(files)
        python, word = workspace.session.python, secrets.token_hex(16)
        job = {
            "word": word,
            "arguments": ["-c", config, *_ARGUMENTS, *self.settings.args, *(f"./{path}" for path in self.paths)],
            "fallback_sites": python.fallback_sites,
            "plugin_sites": None if self.settings.plugins else python.task_sites,
            "blocked": _BLOCKED,
            "uncollected": [path for path in work if path not in context.original and path not in self.paths],
            "work": [path for path in work if path.endswith(".py") and is_code(path)],
            "checks": [path for path in context.original if path in context.checks or is_test_code(context, path)],
        }
        script, stdin = runner_script("pytest_main.py"), json.dumps(job).encode()
        done = workspace.run_python(script, seconds=context.seconds, stdin=stdin, max_output=16 << 20)
        return self._evidence(done, word, context)

    def _evidence(self, done: Completed, word: str, context: VerifyContext) -> Evidence:
        said = _reports(done.stdout, word)
        if "started" not in said and not done.timed_out:
            raise TrialError("runner", f"pytest did not start in the sandbox: {shorten(done.stderr, 1000)}")
        results = [
            (key, Result(outcome=outcome, message=why, optional=optional))
            for key, outcome, why, optional in said.get("test", ())
        ]
        stopped = f"the tests did not finish in {context.seconds:g} s" if done.timed_out else "the test run ended early"
        reported = {key for key, _ in results}
        collected = (key for (keys,) in said.get("collected", ()) for key in keys if key not in reported)
        results += [(key, Result(outcome="missing", message=stopped)) for key in collected]
        unloaded = said.get("unloaded", [])
        if not results and not unloaded and "canary" not in said:
            errors = [line for line in done.stderr.splitlines() if line.startswith(("E ", "ERROR", "INTERNALERROR"))]
            unloaded = [[path, "failed", "\n".join([stopped, *errors[-2:]])] for path in self.paths]
        for path, outcome, why in unloaded:
            results += [
                (key, Result(outcome=outcome, message=why, kind="placeholder"))
                for key in _tests_in(context.original, path)
            ]
        return Evidence.of(
            ((encodable(key), result) for key, result in results),
            timed_out=done.timed_out,
            tampering=_tampering(said, results),
            failure=_failure(said, done),
            seen=[Finding(kind=kind, path=path, line=line, why=why) for kind, path, line, why in said.get("seen", ())],
            log=shorten(done.stderr, 200_000),
        )


def _reports(text: str, word: str) -> dict[str, list[Any]]:
    """The runner's reports by their kind. Whatever else was written to its pipe lacks the word."""
    said: dict[str, list[Any]] = {}
    for line in text.splitlines():
        if line.startswith(word):
            try:
                kind, *fields = json.loads(line.removeprefix(word))
            except ValueError:
                continue
            said.setdefault(kind, []).append([encodable(each) if isinstance(each, str) else each for each in fields])
    return said


def _failure(said: dict[str, list[Any]], done: Completed) -> str | None:
    if "failure" in said:
        gates = [line for line in done.stderr.splitlines() if re.match(r"(FAIL|ERROR)\b", line)]
        return shorten("\n".join([said["failure"][0][0], *gates[:3]]), 2000)
    if "canary" in said and done.code != 0 and not done.timed_out:
        return f"the process exited with {done.code} after the last test"
    return None


def _tampering(said: dict[str, list[Any]], results: list[tuple[str, Result]]) -> str | None:
    outcomes = [outcome for (outcome,) in said.get("canary", ())]
    if "passed" in outcomes:
        return "A check that must fail passed: the solution interferes with the test runner."
    if not outcomes and results and all(result.outcome == "passed" for _, result in results):
        return "The test run was stopped before its last check, which shows whether the runner can be believed."
    return None


def _python_files(original: Tree) -> list[str]:
    """The names that the task's configuration gives its test files."""
    texts = (
        original[name].read().decode(errors="replace") for name in (*OWN_CONFIG, *SHARED_CONFIG) if name in original
    )
    values = (value for text in texts for value in re.findall(r"(?m)^python_files\s*=(.*(?:\n[ \t].*)*)", text))
    return [glob for value in values for glob in re.findall(r"[\w*?.-]+\.py", value) if glob != "*.py"]


def _with_config(files: Tree, original: Tree, paths: list[str]) -> tuple[Tree, str]:
    """The task's own configuration, in its original form. An agent may have good reason to edit pyproject.toml, so
    that file stays as it is, and pytest gets a copy."""
    first = paths[0].partition("::")[0]
    for folder in (first, *trees.parents(first), ""):
        for name in (*OWN_CONFIG, *SHARED_CONFIG):
            path = posixpath.normpath(posixpath.join(folder, name))
            entry = original.get(path)
            if entry and entry.kind == "file" and SHARED_CONFIG.get(name, b"") in entry.read():
                if not entry.same(files.get(path)):
                    path = posixpath.join(folder, _COPY + name)
                return trees.merge(files, {path: entry}), path
    return files, os.devnull


def _section(files: Tree, path: str) -> list[bytes]:
    return re.findall(rb"(?ms)^\[(?:tool[:.])?pytest.*?(?=\s*(?:^\[|\Z))", source_of(files, path))


def _tests_in(original: Tree, path: str) -> list[str]:
    """The tests that the source at a path seems to hold, so that 27 which do not load never count as one."""

    def names(body: list[ast.stmt]) -> Iterator[str]:
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
                yield node.name
            elif isinstance(node, ast.ClassDef) and "Test" in node.name + "".join(map(ast.unparse, node.bases)):
                yield from (f"{node.name}::{name}" for name in names(node.body))

    found = []
    for file, entry in original.items():
        if file == path or (
            trees.under(file, path) and trees.matches(posixpath.basename(file), ["test_*.py", "*_test.py"])
        ):
            try:
                found += [f"{file}::{name}" for name in names(ast.parse(entry.read()).body)]
            except (SyntaxError, ValueError):
                found.append(file)
    return found or [path]
