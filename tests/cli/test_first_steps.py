import json

import jsonschema
import pytest
from model_server import ModelServer, call

from pytest_codebench.tasks.discovery import task_files
from pytest_codebench.tasks.reading import read_rows
from pytest_codebench.tasks.schema import SCHEMA_FILE, schema_text
from pytest_codebench.tasks.shipped import SHIPPED, shipped_suites


def test_init_gives_a_working_task_and_overwrites_nothing(project):
    project.write("codebench.toml", "# mine")
    assert json.loads(project.codebench("init", "--json").stdout)["kept"] == ["codebench.toml"]
    assert (project.path / "codebench.toml").read_text() == "# mine"
    outcome = project.pytest("--agent=reference", "--agent=noop", "--suite=evals")
    assert [each["verdict"] for each in outcome.lines] == ["pass", "fail"]


def test_list_shows_every_shipped_suite(project):
    said = json.loads(project.codebench("list", "--json").stdout)
    assert [each["name"] for each in said["suites"]] == list(shipped_suites())
    assert {"reference", "openai", "codex"} <= set(said["agents"])
    assert "idempotency" in project.codebench("list", "microcrm").stdout


def test_doctor_tries_the_endpoint_and_tool_calls_and_never_shows_the_key(project):
    def script(request):
        able = request.body["model"] == "able" and not request.turn
        return call("write_file", path="ok.txt", content="ok") if able else "Done."

    project.tasks({"requires": "no-such-program", "verify": "exit_0"})
    with ModelServer(script) as server:
        options = ["--agent=openai", "--model=able", "--model=unable", f"--base-url={server.url}", "--suite=evals"]
        outcome = project.codebench("doctor", *options, "--json", env={"OPENAI_API_KEY": "dummy-key-123456"})
    found = {each["name"]: (each["status"], each["detail"]) for each in json.loads(outcome.stdout)["findings"]}
    assert (outcome.code, found["OPENAI_API_KEY"], found["openai@able"][0]) == (1, ("ok", "set"), "ok")
    assert "protocol=text" in found["openai@unable"][1]
    assert "needs no-such-program" in found["evals"][1]
    assert "dummy-key-123456" not in outcome.output
    assert outcome.output.index("a few cents") < outcome.output.rindex("tool calls work (240 tokens")


def test_the_shipped_schema_is_current_and_takes_every_shipped_task():
    assert json.loads(SCHEMA_FILE.read_text()) == json.loads(schema_text())
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for row in (row for file in task_files(SHIPPED) for row in read_rows(file)):
        validator.validate({"prompt": "-", "verify": "exit_0", **row.value})
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"prompt": "-", "verify": "exit_0", "workspace": {"file": {}}})
