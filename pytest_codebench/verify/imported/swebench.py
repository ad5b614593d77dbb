"""A SWE-bench row's tests, by the ids that the row lists. No log is scraped."""

import json
import posixpath
from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import Field

from ...core.config import Many, Strict
from ...core.errors import TrialError
from ...core.process import Completed
from ...core.text import encodable, shorten
from ...tasks import tree as trees
from ...tasks.formats.swebench import IMAGE_PYTHON
from ...tasks.model import Inside
from .. import trust
from ..base import Evidence, Result, Verifier, VerifyContext
from ..runners.foreign import MAX_REPORT, ending, log_of, new_name
from ..runners.go import GoVerifier
from ..runners.jest import JestVerifier
from ..runners.pytest import OWN_CONFIG, SHARED_CONFIG
from ..runners.rust import RustVerifier
from ..scripts import runner_script

_CONFIG = ("conftest.py", *OWN_CONFIG, *SHARED_CONFIG)
_PYTHON = f"""for python in {IMAGE_PYTHON} /opt/conda/envs/testbed/bin/python; do
  [ -x "$python" ] && PATH=${{python%/*}}:$PATH exec "$python" "$@"
done; exec "$0" "$@" """
# A test that must fail, in a file that comes last. If the solution has rigged the runner, it passes.
_FUNCTION = "def test_{name}():\n    assert 1 == 2\n"
_CASE = (
    "import unittest\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual(1, 2)\n"
)


_OTHERS: dict[str, Callable[[list[str]], Verifier]] = {
    "go": GoVerifier,
    "jest": JestVerifier,
    "rust": lambda files: RustVerifier(None),
}


class _Settings(Strict, frozen=True):
    runner: Literal["pytest", "django", "functions", "go", "rust", "jest"]
    files: Many[Inside | Literal["."]] = Field(min_length=1)
    tests: Many[str]


class SweBenchVerifier:
    def __init__(self, argument: Any) -> None:
        self.settings = settings = _Settings.model_validate(argument)
        self.other = _OTHERS[settings.runner](list(settings.files)) if settings.runner in _OTHERS else None
        self.requires, self.warm_up = getattr(self.other, "requires", ()), getattr(self.other, "warm_up", ())

    def verify(self, context: VerifyContext) -> Evidence:
        if self.other is None:
            return self._in_python(context)
        evidence = self.other.verify(context)
        named = Evidence.of((name, each) for key, each in evidence.results.items() for name in _names(key)).results
        why = next((each.message for each in evidence.results.values() if each.kind == "placeholder"), "did not run")
        listed = {test: named.get(test) or Result(outcome="missing", message=why) for test in self.settings.tests}
        return evidence.model_copy(update={"results": listed, "failure": None})

    def _in_python(self, context: VerifyContext) -> Evidence:
        settings, canary, word = self.settings, new_name(), new_name()
        is_test, fixed = trust.test_material(context, settings.files), context.reference or {}
        files = trust.restored(
            context, lambda path: path not in fixed and (posixpath.basename(path) in _CONFIG or is_test(path))
        )
        path, text = (
            (f"tests/test_{canary}.py", _CASE) if settings.runner == "django" else (f"test_{canary}.py", _FUNCTION)
        )
        workspace = context.open(trees.merge(files, {path: trees.file_entry(text.format(name=canary))}))
        python, present = workspace.session.python, [file for file in settings.files if file in files]
        job = {"runner": settings.runner, "files": [*present, path], "fallback_sites": python.fallback_sites}
        done = workspace.run_python(
            runner_script("swebench_main.py"),
            python=["sh", "-c", _PYTHON, python.executable],
            seconds=context.seconds,
            stdin=json.dumps({**job, "word": word}).encode(),
            max_output=MAX_REPORT,
        )
        lost = (test for test in settings.tests if ".py::" in test and test.partition("::")[0] not in files)
        results = dict.fromkeys(lost, Result(outcome="missing", message="its file does not exist"))
        return self._evidence(done, results | Evidence.of(_reported(done.stdout, word)).results, canary)

    def _evidence(self, done: Completed, results: dict[str, Result], canary: str) -> Evidence:
        """The result without a name is the runner's own: that it started, or what did not load."""
        if "" not in results and not done.timed_out:
            raise TrialError("runner", f"Python did not start in the sandbox: {shorten(done.output, 1000)}")
        why = (results[""].message if "" in results else "") or f"not reported: the test run {ending(done)}"
        listed = {test: results.get(test) or Result(outcome="missing", message=why) for test in self.settings.tests}
        caught = {each.outcome for name, each in results.items() if canary in name} == {"failed"}
        passes = all(each.outcome == "passed" for test, each in listed.items() if test in results)
        doubted = not caught and passes and not results.keys().isdisjoint(listed) and not done.timed_out
        tampering = "A check that must fail did not: the solution interferes with the test runner." if doubted else None
        return Evidence(results=listed, timed_out=done.timed_out, tampering=tampering, log=log_of(done.stderr))


def _names(key: str) -> set[str]:
    """The ways in which a row may name one of our tests. Its logs had no file or package."""
    parts = key.split("::")[1:]
    return {*parts[-1:], *(joint.join(parts) for joint in ("::", " ", " > "))}


def _reported(output: str, word: str) -> Iterator[tuple[str, Result]]:
    for line in output.split("\n")[:-1]:
        if line.startswith(word):
            name, outcome, why = json.loads(line.removeprefix(word))
            result = Result(outcome=outcome, message=encodable(why))
            yield name, result
            if "::" in name and " " in name:  # SWE-bench cut ids off at their first space.
                yield name.partition(" ")[0], result
