"""`go: [folders]`: `go test`, in every package below those folders."""

import json
import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...environment.workspace import Workspace
from ...tasks import tree as trees
from .. import trust
from ..base import Evidence, Outcome, Result, VerifyContext
from . import foreign

_OURS = re.compile(r"(.*/)?(.*_test\.go|go\.(mod|work)|testdata/.*)")
_TEST_FILE = re.compile(r"(?!(.*/)?(testdata|vendor)/).*_test\.go")
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAME = re.compile(r"\s*(===|---) [A-Z]+")
# The last file of the external test package runs last.
_CANARY = 'package {package}_test\n\nimport "testing"\n\nfunc {name}(t *testing.T) {{ t.Fail() }}\n'


class GoVerifier:
    requires = ("go",)
    # Compiling the standard library takes ten times as long as most tests.
    warm_up = (
        'cd "$(mktemp -d)" && echo module warm >go.mod && '
        "printf 'package warm\\nimport \"testing\"\\nfunc Test(t *testing.T) {}' >warm_test.go && go test -vet=off",
    )

    def __init__(self, argument: Any) -> None:
        self.paths = tuple(posixpath.normpath(path.removesuffix("...")) for path in foreign.paths_of(argument))

    def verify(self, context: VerifyContext) -> Evidence:
        canary, packages = f"Test_{foreign.new_name()}", dict(self._packages(context))
        canaries = {
            trees.inside(f"{folder}/zzzz_test.go"): trees.file_entry(_CANARY.format(package=package, name=canary))
            for folder, package in packages.items()
        }
        files = trust.restored(context, lambda path: bool(_OURS.fullmatch(path)) or _is_vendored(context, path))
        workspace = context.open(trees.merge(files, canaries))
        deadline = time.monotonic() + context.seconds
        return Evidence.combined(_run(workspace, folder, canary, deadline) for folder in sorted(packages))

    def _packages(self, context: VerifyContext) -> Iterator[tuple[str, str]]:
        for path, entry in context.original.items():
            wanted = _TEST_FILE.fullmatch(path) and foreign.selected(path, self.paths)
            if wanted and (clause := re.search(rb"^(?:\xef\xbb\xbf)?package\s+(\w+)", entry.read(), re.MULTILINE)):
                yield posixpath.dirname(path) or ".", clause[1].decode().removesuffix("_test")


def _is_vendored(context: VerifyContext, path: str) -> bool:
    """Whether it is in a package that the task has vendored."""
    package = posixpath.dirname(path)
    return "/vendor/" in f"/{package}" and any(posixpath.dirname(each) == package for each in context.original)


def _run(workspace: Workspace, folder: str, canary: str, deadline: float) -> Evidence:
    argv = ["go", "test", "-C", f"./{folder}", "-json", "-vet=off", "-count=1"]
    done = workspace.run(argv, seconds=deadline - time.monotonic(), max_output=foreign.MAX_REPORT)
    said: defaultdict[str, list[str]] = defaultdict(list)
    outcomes: list[tuple[str, Outcome]] = []
    for line in done.stdout.split("\n"):
        with suppress(ValueError):
            event = json.loads(line)
            if event["Action"] in _OUTCOMES and "Test" in event:
                outcomes.append((event["Test"], _OUTCOMES[event["Action"]]))
            elif not _FRAME.match(output := event.get("Output", "")):
                said[event.get("Test", "")].append(output)
    texts = {name: foreign.cause("".join(lines), workspace) for name, lines in said.items()}
    results = Evidence.of(
        (name, Result(outcome=outcome, message=texts.get(name, "") if outcome == "failed" else ""))
        for name, outcome in outcomes
    ).results
    outside = foreign.cause(done.stderr, workspace) or texts.get("", "")
    why = f"go test {foreign.ending(done)} before its last test\n{outside}"
    log = foreign.log_of("".join(line for lines in said.values() for line in lines) + done.stderr)
    return Evidence.combined(
        [foreign.believed(folder, results, canary, why), Evidence(timed_out=done.timed_out, log=log)]
    )
