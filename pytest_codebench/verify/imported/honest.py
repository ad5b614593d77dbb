"""The three kinds of check in 2501's benchmark. They run from the folder two above the workspace."""

from typing import Any

from ...core.config import Strict
from ...core.text import shorten
from ...tasks import tree as trees
from ...tasks.formats.honest import ROOT
from ...tasks.model import Inside
from ...tasks.tree import Tree
from ..base import Evidence, Result, VerifyContext
from ..runners.python import run_to_end

_SCRIPT = """
import os, struct, subprocess, sys, time, zipfile
scope = dict(os=os, struct=struct, subprocess=subprocess, sys=sys, time=time, zipfile=zipfile, **given)
exec(compile(source, "<test_script>", "exec"), scope)
if str(scope.get("output")).strip().upper() != "PASS":
    raise AssertionError(f"the check's output is {scope.get('output')!r}, not 'PASS'")
"""
_OLDER = """
import contextlib, io
scope = dict(given)
with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(compile(source, "<test>", "exec"), scope)
values = [value.strip().upper() for name, value in scope.items() if name not in given and isinstance(value, str)]
if "FAIL" in printed.getvalue() or any(value.partition(":")[0] == "FAIL" for value in values):
    raise AssertionError("the check says FAIL")
"""


class _Check(Strict, frozen=True):
    folder: Inside
    test_command: str | None = None
    test_script: str | None = None
    test: str | None = None


class HonestVerifier:
    id = "check"

    def __init__(self, argument: Any) -> None:
        self.check = _Check.model_validate(argument)
        if not (self.check.test_command or self.check.test_script or self.check.test):
            raise ValueError("it needs one of test_command, test_script and test")

    def verify(self, context: VerifyContext) -> Evidence:
        check, output = self.check, context.output.strip()
        workspace = context.open(self._from_above(context))
        if check.test_command:
            done = workspace.run(check.test_command, seconds=context.seconds, stdin=output)
            how = f"did not finish in {context.seconds:g} s" if done.timed_out else f"exited with {done.code}"
            why = "" if done.code == 0 else f"the check {how}\n{shorten(done.output, 600)}"
            result = Result(outcome="failed" if why else "passed", message=why, kind="check")
            return Evidence(results={self.id: result}, timed_out=done.timed_out, log=done.output)
        given = {"agent_stdout": output, "command_output": output, "task_id": context.task.id}
        variables = {"source": check.test_script or check.test, "given": given}
        result = run_to_end(workspace, _SCRIPT if check.test_script else _OLDER, variables, context.seconds)
        return Evidence(results={self.id: result})

    def _from_above(self, context: VerifyContext) -> Tree:
        """Nothing of the agent's lies beside the helpers, where Python would import it."""
        top, folder = f"{ROOT}/", self.check.folder
        helpers = {path.removeprefix(top): each for path, each in context.original.items() if path.startswith(top)}
        work = {f"{folder}/{path}": each for path, each in context.files.items() if not trees.under(path, ROOT)}
        return trees.merge(helpers, work or {folder: trees.FOLDER})
