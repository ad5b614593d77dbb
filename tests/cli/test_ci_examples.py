"""The commands of the CI examples in docs/ci.md, run for real with an agent that needs no model."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_codebench.runs.folder import load_run
from pytest_codebench.runs.summary import summarize

GITHUB, GITLAB = map(
    yaml.safe_load, re.findall("```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/ci.md").read_text(), re.S)
)
JOBS = {
    "github": {name: [s["run"] for s in job["steps"] if "run" in s][1:] for name, job in GITHUB["jobs"].items()},
    "gitlab": {name: GITLAB[name]["script"] for name in ("shard", "gate")},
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
        env |= dict.fromkeys(("INDEX", "CI_NODE_INDEX"), index) | dict.fromkeys(
            ("GITHUB_SHA", "CI_COMMIT_SHA"), "a" * 40
        )
        script = "\n".join(JOBS[server][name]).replace("--agent=openai", f"--agent={agent}")
        return subprocess.run([need("bash"), "-ec", script], cwd=project.path, env=os.environ | env).returncode

    assert [job("shard", index) for index in "1234"] == [0] * 4
    assert job("gate") == code
    if agent == "reference":
        one, other = (summarize(load_run(path)).groups[0] for path in (whole, project.path / "merged"))
        assert one.model_dump(exclude={"seconds"}) == other.model_dump(exclude={"seconds"})
        assert load_run(whole).info.plan == load_run(project.path / "merged").info.plan
