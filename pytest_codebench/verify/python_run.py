"""`python: CODE` passes only if the code runs to its end."""

import marshal
import posixpath
import re
import secrets
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..core.errors import TrialError
from ..core.text import shorten
from ..environment.workspace import Workspace
from ..tasks import tree as trees
from .base import Evidence, Result, VerifyContext
from .trust import restored

_RUNNER = {"pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize"}
_USED_BY_RUNNER = {
    "py",
    "iniconfig",
    "packaging",
    "pygments",
    "colorama",
    "exceptiongroup",
    "tomli",
    "xdist",
    "argcomplete",
}


@cache
def runner_script(name: str) -> str:
    return (Path(__file__).parent / "runners" / name).read_text(encoding="utf-8")


def hijacks_python(path: str, context: VerifyContext) -> bool:
    """Whether an agent's file would be imported in place of the standard library, the runner or a check.

    A module with a standard name is allowed where the task has it or its prompt asks for it.
    """
    top = path.removeprefix("src/").partition("/")[0]
    name = top.partition(".")[0]
    if top.endswith((".dist-info", ".egg-info", ".pth")):
        return True
    is_link = path in context.files and context.files[path].kind == "link"
    if not (is_link or path.endswith((".py", ".pyc", ".so", ".pyd"))) or path in context.original:
        return False
    if path in ("src", "__init__.py"):  # Either would be imported from, though no test names it.
        return True
    # Both a package and an extension module come before a plain module of their name.
    stems = (*trees.parents(path), posixpath.join(posixpath.dirname(path), posixpath.basename(path).partition(".")[0]))
    if name in _RUNNER or any(f"{stem}.py" in context.checks for stem in stems):
        return True
    if name not in sys.stdlib_module_names and name not in _USED_BY_RUNNER and not name.startswith("pytest_"):
        return False
    folder = path[: path.index(top) + len(top)] + "/"
    asked = re.search(rf"(?<![\w.-]){name}(\.py\b|/__init__\.py|/`)", context.task.prompt)
    return not asked and not any(each.startswith(folder) for each in context.original)


def _run(workspace: Workspace, code: str, variables: Mapping[str, Any], seconds: float) -> tuple[Result, bool, str]:
    word = secrets.token_hex(16)
    job = marshal.dumps((word, code, dict(variables)), 2)  # The oldest form: an image may have any Python.
    done = workspace.run_python(runner_script("python_main.py"), seconds=seconds, stdin=job)
    started, _, said = done.stdout.partition("\n")
    if started.strip() != "started" and not done.timed_out:
        raise TrialError("runner", f"Python did not start in the sandbox: {shorten(done.output, 1000)}")
    if said.endswith(word):
        return Result(outcome="passed", kind="check"), False, done.stderr
    why = f"did not finish in {seconds:g} s" if done.timed_out else said or "the process ended before the check did"
    return Result(outcome="failed", message=shorten(why.strip(), 2000), kind="check"), done.timed_out, done.stderr


def run_to_end(workspace: Workspace, code: str, variables: Mapping[str, Any], seconds: float) -> Result:
    """Run Python code in the workspace. `variables` are plain data that it finds among its globals."""
    return _run(workspace, code, variables, seconds)[0]


class PythonVerifier:
    id = "python"

    def __init__(self, code: Any) -> None:
        if not isinstance(code, str) or not code.strip():
            raise ValueError("'python' takes the code to run, as text")
        self.code = code

    def verify(self, context: VerifyContext) -> Evidence:
        workspace = context.open(restored(context, lambda path: hijacks_python(path, context)))
        result, timed_out, log = _run(workspace, self.code, {"agent_output": context.output}, context.seconds)
        return Evidence(results={self.id: result}, timed_out=timed_out, log=log)
