"""Harbor's verifier: /tests/test.sh runs in a container and writes a reward. Its exit code means nothing."""

import json
import math
from typing import Any

from ...core.config import Strict
from ...core.errors import TrialError
from ...core.text import shorten
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from ...tasks.formats.harbor import TESTS
from ...tasks.model import Dockerfile
from ..base import Evidence, Result, VerifyContext

_MOVED = ".codebench-artifacts"
_INSTALL = f"rm -rf /tests && mv {TESTS} /tests"
_READ = "cd /logs/verifier && if [ -e reward.json ]; then cat reward.json; else cat reward.txt; fi"
_RESET = "rm -rf /logs/verifier && mkdir -p /logs/verifier && chmod +x /tests/test.sh"
# An artifact may be the workspace itself, so both ways lead through the temp folder.
_PACK = f"""out=$(mktemp -d) n=0
for path; do n=$((n + 1)); [ ! -e "$path" ] || cp -RpH "$path" "$out/$n"; done
rm -rf {_MOVED} && mv "$out" {_MOVED}"""
_UNPACK = f"""set -e; in=$(mktemp -d)/in n=0; [ ! -e {_MOVED} ] || mv {_MOVED} "$in"
for path; do n=$((n + 1))
  if [ -d "$in/$n" ]; then mkdir -p "$path"; rm -rf "$path"/* "$path"/.[!.]*; cp -RpP "$in/$n/." "$path"
  elif [ -e "$in/$n" ]; then mkdir -p "$(dirname "$path")"; cp -p "$in/$n" "$path"; fi
done"""


class _Settings(Strict, frozen=True):
    env: dict[str, str] = {}
    artifacts: tuple[str, ...] = ()
    """With these, the tests run in a container of their own, which gets these paths and nothing else of the agent's."""
    image: str | None = None


class HarborVerifier:
    id = "reward"

    def __init__(self, argument: Any) -> None:
        self.settings = _Settings.model_validate(argument or {})

    def verify(self, context: VerifyContext) -> Evidence:
        workspace = context.open({path: each for path, each in context.files.items() if not trees.under(path, TESTS)})
        if not context.task.workdir:
            raise TrialError("setup", "`harbor` replaces /tests and /logs, so it needs an `image` and a `workdir`")
        if self.settings.artifacts:
            workspace = self._apart(context, workspace)
        else:
            _install_tests(context, workspace)
        _prepare(workspace, _RESET)
        done = workspace.run("/tests/test.sh", seconds=context.seconds, env=self.settings.env)
        if done.timed_out:
            result = Result(
                outcome="failed", message=f"the tests did not finish in {context.seconds:g} s", kind="check"
            )
            return Evidence(results={self.id: result}, timed_out=True, log=done.output)
        rewards = _rewards(workspace, done.output)
        short = {
            name: value
            for name, value in rewards.items()
            if value < 1 and (name == "reward" or "reward" not in rewards)
        }
        why = ", ".join(f"{name} is {value:g}" for name, value in short.items())
        return Evidence(
            results={self.id: Result(outcome="failed" if short else "passed", message=why, kind="check")},
            log=done.output,
            descriptive={name: value for name, value in rewards.items() if 0 <= value <= 1},
        )

    def _apart(self, context: VerifyContext, agents: Workspace) -> Workspace:
        assert context.open_image and context.task.image
        paths = self.settings.artifacts
        _prepare(agents, _PACK, *paths)
        packed = agents.files(_MOVED)
        bundled = self.settings.image or _dockerfile(context)
        workspace = context.open_image(bundled or context.task.image)
        # A link that leads out could show the tests their own expected output.
        workspace.session.put({path: each for path, each in packed.items() if _stays_inside(packed, path)})
        _prepare(workspace, _UNPACK, *paths)
        if not bundled:
            _install_tests(context, workspace)
        return workspace


def _dockerfile(context: VerifyContext) -> Dockerfile | None:
    files = (source.path / "Dockerfile" for source in context.task.checks if source.path)
    return next((Dockerfile(dockerfile=file) for file in files if file.is_file()), None)


def _stays_inside(tree: trees.Tree, path: str) -> bool:
    return tree[path].kind != "link" or trees.under(trees.resolve(tree, path) or "", "/".join(path.split("/")[:2]))


def _install_tests(context: VerifyContext, workspace: Workspace) -> None:
    tests = {path: each for path, each in context.original.items() if trees.under(path, TESTS)}
    workspace.session.put({TESTS: None, **tests})
    _prepare(workspace, _INSTALL)


def _prepare(workspace: Workspace, script: str, *arguments: str) -> None:
    if (done := workspace.run(["sh", "-c", script, "sh", *arguments], seconds=600)).code != 0:
        raise TrialError("runner", f"cannot make the container ready for the tests: {shorten(done.output, 600)}")


def _rewards(workspace: Workspace, output: str) -> dict[str, float]:
    workspace.session.end()
    if not (text := workspace.run(["sh", "-c", _READ]).stdout.strip()):
        raise TrialError("runner", f"test.sh wrote no reward to /logs/verifier:\n{shorten(output, 1000)}")
    try:
        found = json.loads(text) if text.startswith("{") else {"reward": text}
        rewards = {name: float(value) for name, value in found.items()}
        if not rewards or not all(map(math.isfinite, rewards.values())):
            raise ValueError("it holds no finite number")
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise TrialError("runner", f"cannot read the reward that test.sh wrote: {shorten(str(error), 200)}") from None
    return rewards
