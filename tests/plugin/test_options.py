import pytest
from model_server import ModelServer

OWN_OPTION = """
def pytest_addoption(parser):
    parser.addoption("--agent")
    parser.addoption("--base-url")
"""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--suite=smoke"], "needs an agent"),
        (["--agent=noop", "--suite=microcrn"], "Did you mean 'microcrm'? Available: "),
        (["--agent=nop", "--suite=smoke"], "Did you mean 'noop'? Available: "),
        (["--agent=noop", "--suite=smoke", "--task=zzz"], "unknown task 'zzz'"),
        (["--agent=noop", "--suite=smoke", "--shard=0/2"], "--shard: expected I/N"),
        (["--agent=noop", "--suite=bad.task.yaml"], "bad.task.yaml:4: task 'bad': unknown rule or verifier 'exit0'"),
        (
            [
                "--agent=openai",
                "--model=m",
                "--suite=smoke",
                "--setup-show",
                "--concurrency=2",
                "-n2",
                "--dist=loadfile",
            ],
            "leave out",
        ),
    ],
)
def test_bad_usage_gets_one_clear_message(project, arguments, said):
    project.write("bad.task.yaml", "prompt: x\nverify:\n  - exit_0\n  - exit0")
    outcome = project.pytest(*arguments)
    assert outcome.code == 4
    assert said in outcome.output
    assert "Traceback" not in outcome.output


def test_a_project_with_its_own_agent_option_is_left_alone(project):
    project.write("conftest.py", OWN_OPTION)
    project.write("evals/a.task.yaml", "prompt: x\nverify: exit_0")
    project.write(
        "test_own.py",
        """
        import sys

        def test_own(pytestconfig):
            assert pytestconfig.getoption("agent") == "smith"
            assert not {"pydantic", "httpx"} & set(sys.modules)

        def test_needs_an_agent(workspace, agent, verifier):
            assert False
        """,
    )
    outcome = project.pytest("--agent=smith")
    assert (outcome.code, outcome.run) == (0, None)
    assert "1 passed, 1 skipped" in outcome.output


def test_another_plugins_option_is_never_borrowed(project):
    project.write("conftest.py", OWN_OPTION)
    project.tasks({"verify": "exit_0"})
    with ModelServer() as server:
        refused = project.pytest("--codebench-agent=noop", "--suite=evals", f"--base-url={server.url}")
    assert (refused.code, "Write --codebench-base-url" in refused.output) == (4, True)
    assert project.pytest("--codebench-agent=noop", "--suite", "evals", "--agent=smith").record["agent"] == "noop"


def test_a_path_after_a_space_may_not_move_the_rootdir(project, tmp_path):
    (tmp_path / "a.task.yaml").write_text("prompt: x\nverify: exit_0")
    (tmp_path / "conftest.py").write_text("raise SystemExit('imported')")
    (project.path / "pytest.ini").write_text("[pytest]")
    outcome = project.pytest("--agent=noop", "--suite", tmp_path / "a.task.yaml")
    assert (outcome.code, "write --suite=" in outcome.output) == (4, True), outcome.output


def test_the_command_line_wins_over_the_environment_and_that_over_the_ini_file(project):
    project.write(
        "pytest.ini",
        "[pytest]\ncodebench_agent = noop\ncodebench_max_turns = 1\ncodebench_max_tokens = 1\ntimeout = 0.2",
    )
    project.write("slow.py", "import time\ndef agent(context): time.sleep(0.4)")
    project.tasks({"verify": "exit_0", "limits": {"seconds": 10}})
    env = {"CODEBENCH_AGENT": "echo", "CODEBENCH_MAX_TURNS": "2"}
    record = project.pytest("--agent=slow:agent", "--time-factor=3", env=env).record
    assert (record["agent"], record["verdict"]) == ("slow:agent", "pass")  # The project's timeout is not the task's.
    assert [record["limits"][name] for name in ("turns", "max_tokens", "seconds")] == [2, 1, 30]
