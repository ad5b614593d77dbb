"""The fixtures. They hand out inert values: nothing is made or spent before a test's call phase."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .cases import Case
    from .scripted import Script

CASE = pytest.StashKey["Case"]()
SCRIPT = pytest.StashKey["Script"]()
TRIAL_FIXTURES = ("codebench_task", "codebench_workspace", "codebench_agent", "codebench_verifier", "codebench_case")


def register(config: pytest.Config) -> None:
    config.pluginmanager.register(Fixtures(), "codebench-fixtures")
    others = [each for name, each in config.pluginmanager.list_name_plugin() if not name.endswith("conftest.py")]
    for name, front in (("workspace", WorkspaceFront), ("agent", AgentFront), ("verifier", VerifierFront)):
        if not any("Fixture" in type(getattr(plugin, name, None)).__name__ for plugin in others):
            config.pluginmanager.register(front(), f"codebench-{name}")


class Fixtures:
    @pytest.fixture
    def codebench_case(self, request: pytest.FixtureRequest) -> Iterator["Case"]:
        """Internal: the trial that this test is."""
        if CASE not in request.node.stash:
            pytest.skip("no agent is named: run with --agent=NAME")
        case: Case = request.node.stash[CASE]
        yield case
        case.release()

    @pytest.fixture
    def codebench_task(self, codebench_case: "Case") -> Any:
        """The Task."""
        return codebench_case.spec.task

    @pytest.fixture
    def codebench_workspace(self, codebench_case: "Case", codebench_task: Any) -> Any:
        """The Workspace that the agent will start from. It is made on first use."""
        return codebench_case.draft(codebench_task)

    @pytest.fixture
    def codebench_agent(self, codebench_case: "Case") -> Any:
        """The Agent."""
        return codebench_case.spec.contestant.agent

    @pytest.fixture
    def codebench_verifier(self, codebench_case: "Case", codebench_task: Any) -> Any:
        """The Verifier made from the task's `verify`."""
        return codebench_case.verifier(codebench_task)

    @pytest.fixture
    def codebench_script(self, request: Any, codebench_case: "Case", codebench_task: Any) -> Iterator["Script"]:
        """Internal: what stands behind `agent` and `verifier`."""
        from .scripted import Script

        request.node.stash[SCRIPT] = script = Script(codebench_case, codebench_task)
        yield script
        del request.node.stash[SCRIPT]


class WorkspaceFront:
    @pytest.fixture
    def workspace(self, codebench_workspace: Any) -> Any:
        """An empty Workspace in the sandbox: write, read, exists, run, path."""
        return codebench_workspace


class AgentFront:
    @pytest.fixture
    def agent(self, codebench_script: Any, codebench_agent: Any) -> Any:
        """`agent.run(prompt, workspace)` gives the agent a turn."""
        return codebench_script.acting(codebench_agent)


class VerifierFront:
    @pytest.fixture
    def verifier(self, codebench_script: Any) -> Any:
        """`verifier.check(workspace, *checks)` grades the workspace, and fails the test unless all checks pass."""
        return codebench_script
