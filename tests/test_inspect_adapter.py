import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from model_server import ModelServer, call

pytestmark = pytest.mark.full


def test_inspect_eval_runs_a_suite_and_our_verifier_grades_it(project):
    check = {"verify": {"python": "from calc import X\nassert X == 2"}}
    project.tasks(
        {"id": "right", "prompt": "2", **check},
        {"id": "wrong", "prompt": "3", **check},
        {"id": "next", "after": "right", "prompt": "X", **check},
    )

    def script(request):
        value = next(each["content"] for each in request.body["messages"] if each["role"] == "user")
        return "Done." if request.turn else call("bash", command=f"echo X = {value} >> calc.py")

    inspect = Path(sys.executable).with_name("inspect")
    with ModelServer(script) as server:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(project.path),
            "LOCAL_API_KEY": "dummy",
            "LOCAL_BASE_URL": server.url,
        }
        argv = [
            inspect,
            "eval",
            "pytest_codebench/suite",
            "-T",
            "suite=evals",
            "--model=openai-api/local/m",
            "--log-format=json",
            "--display=plain",
        ]
        done = subprocess.run(argv, cwd=project.path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    log = json.loads(next((project.path / "logs").glob("*.json")).read_text())
    assert log["status"] == "success", log.get("error")
    scores = {sample["id"]: sample["scores"]["codebench"]["value"]["pass"] for sample in log["samples"]}
    assert scores == {"right": "C", "wrong": "I", "next": "C"}
