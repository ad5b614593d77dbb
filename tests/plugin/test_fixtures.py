from pathlib import Path

from project import SHELL


def test_a_conftest_overrides_and_parametrizes_the_fixtures(project):
    project.write(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(params=["short", "long"])
        def codebench_task(request, codebench_task):
            return codebench_task.model_copy(update={"prompt": request.param})

        @pytest.fixture
        def codebench_workspace(codebench_workspace):
            codebench_workspace.write("AGENTS.md", "hint")
            return codebench_workspace

        @pytest.fixture
        def codebench_agent():
            return lambda context: f"{context.prompt} {context.workspace.read('AGENTS.md')}"
        """,
    )
    project.tasks({"id": "a", "verify": "stdout_contains:long hint"})
    outcome = project.pytest("--agent=noop", "--suite=evals")
    assert {each["variant"]: each["verdict"] for each in outcome.lines} == {"short": "fail", "long": "pass"}


def test_python_tests_are_trials_like_any_other(project):
    project.write(
        "test_by_hand.py",
        """
        import pytest

        def test_right(workspace, agent, verifier):
            workspace.write("app.py", "X = 1")
            assert agent.run("echo app.py > README.md; echo X = 2 > app.py; echo hi", workspace).output == "hi\\n"
            workspace.write("tests/test_app.py", "from app import X\\ndef test_x(): assert X == 2")
            verifier.check(workspace, "file_contains:README.md:app.py", {"pytest": "tests"})

        def test_wrong(workspace, agent, verifier):
            agent.run("true", workspace)
            verifier.check(workspace, "exit_0", "file_exists:README.md")

        def test_own_assertion(workspace, agent):
            agent.run("echo no > a", workspace)
            assert workspace.read("a") == "yes"

        def test_proves_nothing(workspace, agent):
            agent.run("true", workspace)

        @pytest.mark.skip
        def test_skipped(agent): ...
        """,
    )
    outcome = project.pytest(SHELL)
    assert outcome.verdicts == {
        "test_right": ("pass", None),
        "test_wrong": ("fail", "rule-failed"),
        "test_own_assertion": ("fail", "tests-failed"),
        "test_proves_nothing": ("insufficient", "no-tests"),
        "test_skipped": ("skipped", "marked"),
    }, outcome.output
    assert outcome.records["test_wrong"]["tests"] == {"passed": 1, "total": 2, "missed": ["file_exists:README.md"]}
    assert "3 failed, 1 passed, 1 skipped" in outcome.output


def test_a_plugin_adds_an_agent_a_verifier_and_a_format_through_the_hooks(project):
    plugin = Path(__file__).parents[1] / "support" / "third_party"
    project.write("words.pairs", "abc cba\nxy xy\n")
    outcome = project.pytest(
        "-p", "reversing", "--agent=reverser", "--suite=words.pairs", env={"PYTHONPATH": str(plugin)}
    )
    assert outcome.verdicts == {"abc": ("pass", None), "xy": ("fail", "rule-failed")}, outcome.output
