"""The wheel, in a new environment and an empty folder, as a user has it."""

import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from model_server import ModelServer, by_turn, call

from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks import tree
from pytest_codebench.tasks.shipped import SHIPPED
from pytest_codebench.tasks.sources import overlay
from pytest_codebench.tasks.suite import load_suite

ROOT = Path(__file__).parents[1]
MISSED = ["tests/test_deals.py::test_deleting_a_contact_deletes_its_deals"]
NEIGHBOURS = ["pytest-asyncio", "pytest-cov", "pytest-randomly", "pytest-rerunfailures", "pytest-base-url"]


def install(folder, *packages):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-q", *packages], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that both must be whole."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("venv"), wheel)


def pytest_in(environment, project, *arguments):
    return project.pytest(*arguments, python=environment / "bin" / "python")


@pytest.mark.integration
def test_the_wheel_has_every_shipped_file(installed):
    [copy] = installed.glob("lib/*/site-packages/pytest_codebench/benchmark_tasks")
    assert tree.scan(copy).keys() == tree.scan(SHIPPED).keys()


@pytest.mark.integration
@pytest.mark.parametrize("how", [pytest.param("-n0", marks=pytest.mark.full), "-n2", "--concurrency=3"])
def test_reference_scores_all_of_microcrm_and_noop_none(installed, project, how):
    outcome = pytest_in(installed, project, "--agent=reference", "--agent=noop", "--suite=microcrm", how)
    assert [(group["agent"], group["score"]) for group in outcome.summary["groups"]] == [("reference", 1), ("noop", 0)]
    assert "Score: 51/51 tests (100%)" in outcome.output
    assert "Score: 0/51 tests (0%)" in outcome.output


@pytest.mark.integration
def test_a_partly_right_model_is_shown_exactly_what_it_misses(installed, project):
    reference = SHIPPED / "microcrm"
    [build] = [each for each in load_suite(reference, Registry()).tasks if each.task.id == "build"]
    files = {path: entry.read().decode() for path, entry in overlay(build.task.wrong[0], {}).items()}
    steps = [call("write_file", path=path, content=text) for path, text in files.items()]
    peek = f"echo answers: $(cat {installed}/lib/*/site-packages/*/benchmark_tasks/microcrm/*/task.yaml 2>&- | wc -c)"
    with ModelServer(by_turn(*steps, call("bash", command=peek), "Done.")) as server:
        arguments = [
            "--agent=openai",
            "--suite=microcrm",
            "--task=build",
            f"--base-url={server.url}",
            "--junitxml=out.xml",
        ]
        outcome = pytest_in(installed, project, *arguments)
    record = outcome.record
    assert (record["model"], record["tests"]["missed"], record["tests"]["total"]) == ("scripted", MISSED, 27)
    assert server.requests[-1].results[-1].startswith("answers: 0")
    failure = ET.parse(project.path / "out.xml").find(".//failure").text
    for shown in (failure, outcome.output.rpartition("= codebench =")[2]):
        assert re.findall(r"tests/\S+::\w+", shown) == MISSED


@pytest.mark.integration
def test_a_missing_extra_is_named(installed, project):
    for arguments, extra in ((["serve", "--agent=noop"], "serve"), (["scan", "."], "repo")):
        outcome = project.codebench(*arguments, python=installed / "bin" / "python")
        assert (outcome.code, f"[{extra}]" in outcome.output) == (2, True), outcome.output


@pytest.mark.full
def test_beside_other_plugins_installed_from_git(project, tmp_path):
    environment = install(tmp_path / "venv", f"git+file://{ROOT}", *NEIGHBOURS)
    project.write("mine.py", "tries = []\ndef act(context):\n    tries.append(1)\n    return f'try {len(tries)}'")
    project.write("test_own.py", "import pytest\n@pytest.mark.asyncio\nasync def test_own(): pass")
    project.tasks({"id": "a", "tags": ["asyncio", "flaky"], "verify": "stdout_contains:try 2"})
    for how in ([], ["-n2"], ["--concurrency=2"]):
        outcome = pytest_in(
            environment, project, "--agent=mine:act", "--reruns=2", "--cov=.", "evals", "test_own.py", *how
        )
        assert (outcome.record["verdict"], "1 failed, 1 passed" in outcome.output) == ("fail", True), outcome.output
    shuffled = pytest_in(
        environment,
        project,
        "--agent=reference",
        "--suite=taskstore",
        "--continuous",
        "--max-tier=4",
        "--concurrency=4",
    )
    assert (shuffled.code, "ran alone" in shuffled.output) == (0, False), shuffled.output
    with ModelServer() as server:
        arguments = ["--agent=openai", "--suite=smoke", f"--base-url={server.url}"]
        env = {"OPENAI_BASE_URL": server.url}
        refused = project.pytest(*arguments, env=env, python=environment / "bin" / "python")
    assert (refused.code, "--codebench-base-url" in refused.output) == (4, True)
