"""The commands of the CI examples in docs/ci.md, run for real with an agent that needs no model."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from installed_tools import from_conda, once

from pytest_codebench.runs.folder import load_run
from pytest_codebench.runs.summary import summarize

ROOT = Path(__file__).parents[2]
GITHUB_TEXT, GITLAB_TEXT = re.findall("```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
GITHUB, GITLAB, ACTION = map(yaml.safe_load, (GITHUB_TEXT, GITLAB_TEXT, (ROOT / "action.yml").read_text()))
INPUTS = next(step["with"] for step in GITHUB["jobs"]["shard"]["steps"] if step["uses"].startswith("OWNER"))
SET_UP, _, _, RUN = (step.get("run") for step in ACTION["runs"]["steps"])
JOBS = {  # Without the steps that install.
    "github": {"shard": [RUN], "gate": [step["run"] for step in GITHUB["jobs"]["gate"]["steps"] if "run" in step][1:]},
    "gitlab": {"shard": GITLAB["shard"]["script"][1:], "gate": GITLAB["gate"]["script"]},
}


@pytest.mark.integration
@pytest.mark.parametrize(("server", "agent", "code"), [("github", "reference", 0), ("gitlab", "noop", 1)])
def test_four_shards_merge_into_the_whole_run_and_meet_the_gate(project, need, server, agent, code):
    task = {"verify": ["file_exists:a"], "solution": {"files": {"a": ""}}}
    project.tasks(*({"id": f"t{number}", **task} for number in range(12)))
    whole = project.pytest("--agent=reference", "--suite=evals", "--run-dir=whole").run
    shutil.copy(whole / "results.jsonl", project.path / "baseline.jsonl")

    def job(name, index=""):
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "CI_NODE_TOTAL": "4"}
        env |= {"CI_NODE_INDEX": index} | dict.fromkeys(("GITHUB_SHA", "CI_COMMIT_SHA"), "a" * 40)
        arguments = INPUTS["args"].replace("${{ matrix.index }}", index).replace("=openai", f"={agent}")
        env |= {"ARGS": arguments, "FAIL_ON_TASKS": "false", "GITHUB_STEP_SUMMARY": str(project.path / "summary.md")}
        script = "\n".join(JOBS[server][name]).replace("--agent=openai", f"--agent={agent}")
        return subprocess.run([need("bash"), "-ec", script], cwd=project.path, env=os.environ | env).returncode

    assert [job("shard", index) for index in "1234"] == [0] * 4
    assert (project.path / "summary.md").read_text().count("## Codebench results") == 4
    assert job("gate") == code
    if agent == "reference":
        one, other = (summarize(load_run(path)).groups[0] for path in (whole, project.path / "merged"))
        assert one.model_dump(exclude={"seconds"}) == other.model_dump(exclude={"seconds"})
        assert load_run(whole).info.plan == load_run(project.path / "merged").info.plan


@pytest.mark.integration
def test_the_action_runs_nothing_in_its_arguments_and_passes_on_a_failure(project, need):
    project.tasks({"verify": "file_exists:a"})

    def run(arguments, fail_on_tasks):
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        env |= {"ARGS": arguments, "FAIL_ON_TASKS": fail_on_tasks}
        return subprocess.run([need("bash"), "-ec", RUN], cwd=project.path, env=os.environ | env).returncode

    assert [run("--agent=noop evals '--run-dir=$(touch x)'", "true"), run("--agent=noop evals", "false")] == [1, 0]
    assert run("--agent=nobody evals", "false") == 4
    assert (project.path / "$(touch x)/run.json").exists()


@pytest.mark.parametrize(("runner", "changes"), [("github-hosted", True), ("self-hosted", False)])
def test_the_action_allows_namespaces_only_on_a_throwaway_machine(project, need, runner, changes):
    for name, script in {"sudo": 'echo "$@"', "sysctl": "echo 1"}.items():
        project.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    env = {"PATH": str(project.path), "RUNNER_ENVIRONMENT": runner}
    done = subprocess.check_output([need("bash"), "-ec", SET_UP], env=env, text=True)
    assert ("install -y -qq bubblewrap" in done, "unprivileged_userns=0" in done) == (True, changes)


@pytest.mark.full
def test_actionlint_accepts_the_workflow_and_the_actions_steps(project):
    """It checks a local action's inputs, but not its steps. So those also go into a workflow of their own."""
    tools = once("actionlint", lambda folder: from_conda(folder, "actionlint", "shellcheck")) / "bin"
    project.git("init", "-q")
    project.write("action/action.yml", (ROOT / "action.yml").read_text())
    project.write(
        ".github/workflows/example.yml", GITHUB_TEXT.replace("uses: OWNER/pytest-codebench@REF", "uses: ./action")
    )
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    project.write(
        ".github/workflows/steps.yml", yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    )
    command = [tools / "actionlint", "-verbose", f"-shellcheck={tools}/shellcheck"]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert (done.returncode, "Found 0 errors in 2 files" in done.stderr) == (0, True), done.stdout + done.stderr
