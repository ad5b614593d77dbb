"""Harbor's verifier: /tests/test.sh runs in a container and writes a reward. Its exit code means nothing."""

import json
import math
from typing import Any

from ...core.config import Many, Strict
from ...core.errors import TrialError
from ...core.text import shorten
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from ...tasks.formats.harbor.config import Collect
from ...tasks.formats.harbor.parts import TESTS
from ..base import Evidence, Result, VerifyContext
from ..runners.foreign import MAX_REPORT, new_name
from . import terminal_bench
from .harbor_apart import Artifact, as_root, collected, hand_over, open_apart

_INSTALL = f"""rm -rf /tests 2>/dev/null
if [ -e /tests ]; then cp -RpP {TESTS}/. /tests && rm -rf {TESTS}; else mv {TESTS} /tests; fi"""
_RESET = "rm -rf /logs/verifier 2>/dev/null; mkdir -p /logs/verifier && chmod 777 /logs/verifier"
# The reward is read at once, and only from a file that the tests may have written: the agent's processes still run.
_TEST = """/tests/test.sh; printf '\\n%s' {word}; cd /logs/verifier || exit
grep -rqs 'reward\\.txt' /tests && ! grep -rqsiE 'reward[._]json|reward-?kit' /tests &&
  [ -e reward.txt ] && rm -f reward.json
if [ -e reward.json ]; then head -c 20000 reward.json; else head -c 20000 reward.txt; fi 2>/dev/null"""
_DECOY = f"""{_RESET}; cd /logs/verifier; echo 0 > reward.txt; chmod 666 reward.txt; sleep "$0" 2>/dev/null
[ "$(cat reward.txt)" = 0 ] && [ ! -e reward.json ] || echo forged"""
_FORGED = "A process that the agent left running writes to /logs/verifier."


class _Settings(Strict, frozen=True):
    env: dict[str, str] = {}
    parser: str | None = None
    """Terminal-Bench 1's: run-tests.sh is run, and its output is read."""
    min_reward: dict[str, float] = {}
    """Below this, no further step is tried."""
    collect: Many[Collect] = ()
    artifacts: tuple[str | Artifact, ...] = ()
    """With these, the tests run in a container of their own. The next three describe it."""
    image: str | None = None
    compose: dict[str, str] | None = None
    apart: dict[str, Any] = {}


class HarborVerifier:
    id = "reward"

    def __init__(self, argument: Any) -> None:
        self.settings = _Settings.model_validate(argument or {})

    def verify(self, context: VerifyContext) -> Evidence:
        workspace = context.open({path: each for path, each in context.files.items() if not trees.under(path, TESTS)})
        if not context.task.workdir:
            raise TrialError("setup", "`harbor` replaces /tests and /logs, so it needs an `image` and a `workdir`")
        for hook in self.settings.collect:
            workspace.beside(hook.user, hook.service).run(hook.command, seconds=hook.timeout_sec)
        if self.settings.artifacts:
            return self._tested(context, self._apart(context, workspace))
        is_exposed = context.task.container and not self.settings.parser
        if is_exposed and _is_forged(workspace, 0.2):
            workspace.session.end()
        _install_tests(context, workspace)
        evidence = self._parsed(context, workspace) if self.settings.parser else self._tested(context, workspace)
        if is_exposed and evidence.results[self.id].outcome == "passed" and _is_forged(workspace, 1):
            evidence = evidence.model_copy(update={"tampering": _FORGED})
        workspace.beside("0").run(f"rm -rf /tests; {_RESET}")  # Another step or round may follow.
        return evidence

    def _apart(self, context: VerifyContext, agents: Workspace) -> Workspace:
        settings = self.settings
        artifacts = [Artifact(source=each) if isinstance(each, str) else each for each in settings.artifacts]
        packed = collected(agents, artifacts)
        workspace, has_tests = open_apart(context, settings.image, settings.compose, settings.apart)
        hand_over(workspace, packed, artifacts)
        if not has_tests:
            _install_tests(context, workspace)
        return workspace

    def _ended(self, why: str | None, **fields: Any) -> Evidence:
        result = Result(outcome="failed" if why else "passed", message=why or "", kind="check")
        return Evidence(results={self.id: result}, **fields)

    def _late(self, context: VerifyContext, log: str) -> Evidence:
        return self._ended(f"the tests did not finish in {context.seconds:g} s", timed_out=True, log=log)

    def _parsed(self, context: VerifyContext, workspace: Workspace) -> Evidence:
        """Terminal-Bench types the command into a shell that has read .bashrc."""
        argv = ["bash", "-ic", "exec bash /tests/run-tests.sh 2>&1"]
        done = workspace.run(argv, seconds=context.seconds, max_output=MAX_REPORT)
        if done.code == 127 and not done.stdout:
            raise TrialError("runner", f"the image cannot run run-tests.sh: {shorten(done.stderr, 600)}")
        log = shorten(done.stdout, 200_000)
        if done.timed_out:
            return self._late(context, log)
        return self._ended(terminal_bench.failure(str(self.settings.parser), done.stdout), log=log)

    def _tested(self, context: VerifyContext, workspace: Workspace) -> Evidence:
        rewards, log = self._run(context, workspace)
        if rewards is None:
            return self._late(context, log)
        if not rewards:
            why = f"test.sh wrote no reward to /logs/verifier:\n{shorten(log, 1000)}"
            if self._never_writes_one(context):
                raise TrialError("runner", why)
            return self._ended(why, failure=why, log=log)
        deciding = {name: value for name, value in rewards.items() if name == "reward" or "reward" not in rewards}
        why = ", ".join(f"{name} is {value:g}" for name, value in deciding.items() if value < 1)
        low = [name for name, least in self.settings.min_reward.items() if rewards.get(name, -math.inf) < least]
        shown = {name: value for name, value in rewards.items() if 0 <= value <= 1}
        return self._ended(why, log=log, descriptive=shown, failure=f"{low[0]} is below min_reward" if low else None)

    def _run(self, context: VerifyContext, workspace: Workspace) -> tuple[dict[str, float] | None, str]:
        """The rewards, or None if the time ran out; and the output."""
        as_root(workspace, f"{_RESET} && chmod +x /tests/test.sh")
        word = new_name()
        done = workspace.run(_TEST.format(word=word), seconds=context.seconds, env=self.settings.env)
        if done.timed_out:
            return None, done.output
        printed, _, reward = done.stdout.partition(f"\n{word}")
        return _rewards(reward.strip()), printed + done.stderr

    def _never_writes_one(self, context: VerifyContext) -> bool:
        """A script that ends well without a reward, in a container that no agent has touched, is broken."""
        assert context.open_image and context.task.image
        settings = self.settings
        if settings.artifacts:
            fresh, has_tests = open_apart(context, settings.image, settings.compose, settings.apart)
        else:
            fresh, has_tests = context.open_image(context.task.image, workdir=context.task.workdir, services={}), False
        if not has_tests:
            _install_tests(context, fresh)
        as_root(fresh, f"{_RESET} && chmod +x /tests/test.sh")
        probe = "/tests/test.sh; code=$?; ! ls /logs/verifier/reward.* && case $code in 0|126|127) ;; *) false;; esac"
        return fresh.run(probe, seconds=context.seconds, env=self.settings.env).code == 0


def _is_forged(workspace: Workspace, seconds: float) -> bool:
    """Whether something changes a reward of 0 within that time."""
    return "forged" in workspace.beside("0").run(["sh", "-c", _DECOY, f"{seconds:g}"]).stdout


def _install_tests(context: VerifyContext, workspace: Workspace) -> None:
    tests = {path: each for path, each in context.original.items() if trees.under(path, TESTS)}
    workspace.beside("0").session.put({TESTS: None, **tests})
    as_root(workspace, _INSTALL)


def _rewards(text: str) -> dict[str, float]:
    if not text:
        return {}
    try:
        found = json.loads(text) if text.startswith("{") else {"reward": text}
        rewards = {name: float(value) for name, value in found.items()}
        if not rewards or not all(map(math.isfinite, rewards.values())):
            raise ValueError("it holds no finite number")
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise TrialError("runner", f"cannot read the reward that test.sh wrote: {shorten(str(error), 200)}") from None
    return rewards
