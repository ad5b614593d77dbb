"""A third party's sandbox and verifier, and Python tests, with a command as the agent."""

import xml.etree.ElementTree as ET

import pytest
from model_server import ModelServer


@pytest.fixture(scope="module")
def run(project_with):
    project = project_with("plugins", "sandboxed")
    with ModelServer(["From the model."]) as server:
        project.write(
            "codebench.toml",
            f'[agents.shell]\ncommand = "sh -c {{prompt}}"\nmodel = "scripted"\nbase_url = "{server.url}"',
        )
        arguments = ["--agent=shell", "--sandbox=plain", "--concurrency=2", "evals", "test_scripted.py"]
        return project.pytest(*arguments, "--junitxml=out.xml", "--run-dir=out", env={"OPENAI_API_KEY": "dummy-key"})


@pytest.mark.parametrize(
    ("task", "verdict", "reason"),
    [
        ("pytest-pass", "pass", None),
        ("pytest-fail", "fail", "tests-failed"),
        ("python-pass", "pass", None),
        ("python-fail", "fail", "tests-failed"),
        ("setup-pass", "pass", None),
        ("setup-fail", "fail", "rule-failed"),
        ("setup-error", "error", "setup"),
        ("verifier-pass", "pass", None),
        ("verifier-fail", "fail", "tests-failed"),
        ("deadline", "fail", "rule-failed"),
        ("gateway", "pass", None),
        ("test_passes", "pass", None),
        ("test_fails", "fail", "rule-failed"),
    ],
)
def test_the_verdict_in_a_third_partys_sandbox(run, task, verdict, reason):
    assert run.verdicts.get(task) == (verdict, reason), run.output
    assert run.records[task]["sandbox"] == "plain"


def test_the_verifier_sees_the_work_and_the_untouched_files(run):
    passed, failed = run.records["verifier-pass"], run.records["verifier-fail"]
    assert (passed["tests"]["passed"], passed["tests"]["total"]) == (5, 5)
    assert sorted(failed["tests"]["missed"]) == ["files", "workspace"]
    assert "1 then 2 lines" in run.file(passed, "verify.log").read_text()


def test_the_sandbox_is_told_when_to_end_a_command(run):
    assert run.records["deadline"]["stop"] == "timeout"


def test_the_gateway_listens_on_the_sandboxs_socket(run):
    record = run.records["gateway"]
    assert (record["usage_source"], record["usage"]["input"], record["usage"]["output"]) == ("metered", 100, 20)


def test_junit_names_the_model_and_the_sandbox(run):
    case = ET.parse(run.run.with_name("out.xml")).find(".//testcase[@name='gateway[shell]']")
    said = {each.get("name"): each.get("value") for each in case.iter("property")}
    assert (said["agent"], said["model"], said["sandbox"]) == ("shell", "scripted", "plain")
