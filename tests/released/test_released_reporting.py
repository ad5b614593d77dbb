"""Node ids, the marker, the fixtures, JUnit XML, and what a run does when no option says otherwise."""

import xml.etree.ElementTree as ET

import pytest
from model_server import ModelServer

PYTHON_TESTS = """
def test_note(workspace, agent, verifier):
    agent.run("hello", workspace)
    verifier.check(workspace, "file_contains:note.txt:hello")

def test_ordinary():
    assert False
"""
OVERRIDES = """
import pytest

@pytest.fixture
def codebench_task(codebench_task):
    return codebench_task.model_copy(update={"prompt": codebench_task.prompt + "!"})

@pytest.fixture(params=["plain", "hinted"])
def codebench_workspace(request, codebench_workspace):
    if request.param == "hinted":
        codebench_workspace.write("hint.txt", "")
    return codebench_workspace

@pytest.fixture
def codebench_agent(codebench_agent):
    class Signing:
        def run(self, context):
            context.workspace.write("signed.txt", "")
            return codebench_agent.run(context)

    return Signing()

@pytest.fixture
def codebench_verifier(codebench_verifier):
    from pytest_codebench import Evidence, Result

    class Hinted:
        def verify(self, context):
            return Evidence(results={"hint": Result(outcome="passed" if "hint.txt" in context.files else "failed")})

    return [codebench_verifier, Hinted()]
"""


@pytest.fixture(scope="module")
def user(project_with):
    project = project_with("plugins")
    project.write("pytest.ini", "[pytest]\naddopts = --strict-markers\n")
    project.write("test_mine.py", PYTHON_TESTS)
    project.write("list.words", "alpha\n")
    project.tasks(
        {"id": "good", "kind": "extend", "tags": ["very-easy"], "verify": "file_exists:note.txt"},
        {"id": "half", "verify": ["file_exists:note.txt", "file_exists:other.txt"]},
        {"id": "lost", "prompt": "outage", "verify": "file_exists:note.txt"},
        {"id": "unproven", "verify": "static"},
    )
    project.write("varied/conftest.py", OVERRIDES)
    checks = ["file_contains:note.txt:Do it.!", "file_exists:signed.txt"]
    project.tasks({"id": "varied", "verify": checks}, name="varied/one.task.json")
    return project


@pytest.fixture(scope="module")
def run(user):
    paths = ["evals", "varied", "test_mine.py"]
    return user.pytest("--agent=scribe", "--suite=list.words", *paths, "-m", "codebench", "-v", "--junitxml=out.xml")


def matrix_ids(project):
    agents = ["--agent=reference", "--agent=command:sh -c {prompt}", "--agent=openai", "--model=one", "--model=two"]
    chosen = "codebench and (smoke and bugfix or ask or very_easy or not (smoke or evals))"
    rest = ["--repeat=2", "--suite=smoke", "evals", "test_mine.py", "-m", chosen]
    with ModelServer() as server:
        outcome = project.pytest(
            *agents, *rest, f"--base-url={server.url}", "--collect-only", "-q", env={"OPENAI_API_KEY": "dummy-key"}
        )
    assert outcome.code == 0, outcome.output
    return [line for line in outcome.stdout.splitlines() if "::" in line]


def junit_cases(project):
    cases = {}
    for case in ET.parse(project.path / "out.xml").iter("testcase"):
        said = {each.get("name"): each.get("value") for each in case.iter("property")}
        fault = next((each for each in case if each.tag in ("failure", "error", "skipped")), None)
        cases[f"{case.get('classname')} {case.get('name')}"] = {
            "element": None if fault is None else fault.tag,
            "starts": None if fault is None else fault.text.splitlines()[0],
            "properties": said,
        }
    return cases


def test_node_ids_with_several_agents_models_and_attempts(user, expected):
    assert sorted(matrix_ids(user)) == expected("node_ids")["matrix"]


def test_node_ids_with_one_agent(run, expected):
    assert [each for each in expected("node_ids")["one agent"] if f"\n{each} " not in run.stdout] == [], run.output
    assert "test_ordinary" not in run.output


def test_junit_has_each_trial_with_its_properties(user, run, expected):
    now, then = junit_cases(user), expected("junit")
    assert (run.code, sorted(now)) == (1, sorted(then))
    for name, case in then.items():
        assert now[name]["element"] == case["element"], name
        assert (now[name]["starts"] or "").startswith(case["starts"] or ""), name
        assert {key: now[name]["properties"].get(key) for key in case["properties"]} == case["properties"], name
        assert now[name]["properties"]["sandbox"] == run.lines[0]["sandbox"]


def test_the_defaults(user, run):
    assert run.run.parent == user.path / ".codebench/runs"
    assert {(each["attempt"], each["round"]) for each in run.lines} == {(1, 1)}
    lost, good = run.records["lost"], run.records["good"]
    assert (lost["retries"], "down at call 2" in lost["detail"]) == (1, True)
    limits = {"turns": 30, "seconds": 300, "verify_seconds": 120, "max_tokens": None, "rounds": 1}
    assert {name: good["limits"][name] for name in limits} == limits


def test_the_four_fixtures_of_a_task_can_be_overridden(run):
    varied = {each["variant"]: each["tests"]["missed"] for each in run.lines if each["task"] == "varied"}
    assert varied == {"plain": ["hint"], "hinted": []}
