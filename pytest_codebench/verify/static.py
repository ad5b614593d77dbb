"""`static: [globs]`: syntax checks, which can fail a task but never pass one. The parsers run in the sandbox."""

import json
import posixpath
import re
from contextlib import suppress
from typing import Any

from ..core.errors import TrialError
from ..tasks.tree import Tree
from .base import Evidence, Result, VerifyContext
from .runners import foreign
from .scripts import runner_script

_PROGRAMS = {
    **dict.fromkeys((".py", ".json")),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "node"),
    **dict.fromkeys((".c", ".h"), "cc"),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp"), "c++"),
}
# Installed packages, and the JSON files in which comments are usual.
_LEFT_ALONE = re.compile(
    r"(^|/)((node_modules|site-packages|\.venv|\.vscode|\.devcontainer)/|([tj]sconfig[^/]*|\.eslintrc)\.json$)"
)
# What tests feed to a parser is often broken on purpose.
_TEST_DATA = re.compile(
    r"(^|/)(_*fixtures?_*|test_?data|(tests?|__tests__|specs?)/(.*/)?(data|cases|samples))/|(^|/)(tests?|__tests__|specs?)/.*\.json$"
)


class StaticVerifier:
    def __init__(self, argument: Any) -> None:
        self.globs = foreign.paths_of(argument, ())
        self.requires = tuple(sorted({name for glob in self.globs if (name := _PROGRAMS.get(_suffix(glob)))}))

    def verify(self, context: VerifyContext) -> Evidence:
        named = (path for path in context.files if foreign.selected(path, self.globs))
        changed = (path for path in context.work.changes if not _TEST_DATA.search(path))
        faults = _faults(context, context.files, list(named if self.globs else changed))
        if not self.globs:  # What did not parse before, such as a template, is not the agent's fault.
            before = _faults(context, context.original, [path for path, fault in faults.items() if fault])
            faults |= {path: None for path, fault in before.items() if fault}
        return Evidence.of(
            (
                (f"static:{path}", Result(outcome="failed" if fault else "passed", message=fault, kind="static"))
                for path, fault in faults.items()
                if fault is not None
            ),
            log="".join(f"{path}: its syntax cannot be checked here\n" for path in faults if faults[path] is None),
        )


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]


def _faults(context: VerifyContext, files: Tree, paths: list[str]) -> dict[str, str | None]:
    """By path: what is wrong, "" if nothing is, or None if that is unknown."""
    known = (path for path in paths if _suffix(path) in _PROGRAMS and not _LEFT_ALONE.search(path))
    if not (paths := sorted(path for path in known if path in files and files[path].kind == "file")):
        return {}
    workspace = context.open(files)
    script, stdin = runner_script("static_main.py"), json.dumps(paths).encode()
    done = workspace.run_python(script, seconds=context.seconds, stdin=stdin, max_output=foreign.MAX_REPORT)
    if done.code == 127:
        raise TrialError("runner", "static checks need python3, which is not in this task's image")
    found: dict[str, str | None] = {}
    for line in done.stdout.split("\n"):
        with suppress(ValueError):
            path, fault = json.loads(line)
            found[path] = fault and foreign.cause(fault, workspace)
    return {path: found.get(path, f"the check {foreign.ending(done)} before this file was done") for path in paths}
