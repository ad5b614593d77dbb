"""The sandboxes that a Mac has, with none of Linux's own calls. This is no run on a Mac."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from containers import engine
from model_server import ModelServer

pytestmark = pytest.mark.integration

AGENT = """
import json, os, urllib.request
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Code?"}]}).encode()
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
reply = urllib.request.urlopen(urllib.request.Request(url, body, headers))
open("app.py", "w").write(json.load(reply)["choices"][0]["message"]["content"])
"""


@pytest.mark.parametrize(("asked", "chosen"), [("local", "local"), ("auto", "docker")])
def test_a_program_reaches_its_model_and_is_graded(project, asked, chosen):
    project.write("agent.py", AGENT)
    files = {"app.py": "x = 0", "test_it.py": "import app\ndef test_it(): assert app.x"}
    project.tasks({"workspace": {"files": files}, "expected_tests": ["test_it.py::test_it"], "verify": {"pytest": "."}})
    with engine("docker") if chosen == "docker" else nullcontext() as found, ModelServer(["x = 1"]) as server:
        env = {
            "PYTHONPATH": str(Path(__file__).parents[1] / "support"),
            "CODEBENCH_IMAGE": found.python if found else "",
        }
        options = (
            "--agent=command:python3 agent.py",
            f"--base-url={server.url}",
            "--model=m",
            "--agent-option=wire=chat",
        )
        outcome = project.pytest("-p", "not_linux", "evals", f"--sandbox={asked}", *options, env=env)
    record = outcome.record
    assert (record["verdict"], record["sandbox"], record["turns"]) == ("pass", chosen, 1), outcome.output
    assert json.loads((outcome.run / "run.json").read_text())["isolation"][0]["sandbox"] == chosen
