"""`python: CODE` passes only if the code runs to its end."""

import marshal
import secrets
from collections.abc import Mapping
from typing import Any

from ...core.errors import TrialError
from ...core.text import shorten
from ...environment.workspace import Workspace
from ..base import Evidence, Result, VerifyContext
from ..scripts import runner_script
from ..trust import restored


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
        workspace = context.open(restored(context))
        result, timed_out, log = _run(workspace, self.code, {"agent_output": context.output}, context.seconds)
        return Evidence(results={self.id: result}, timed_out=timed_out, log=log)
