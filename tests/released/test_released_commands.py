"""The `codebench` commands with their options and arguments, and the routes of `codebench serve`."""

import re
import subprocess
from importlib import metadata
from pathlib import Path

import click
import httpx
import pytest
import yaml

RELEASED = yaml.safe_load((Path(__file__).parent / "expected/commands.yaml").read_text())


def facts(parameter):
    info = parameter.to_info_dict()
    default = info["default"]
    said = {
        "required": info["required"],
        "flag": info.get("is_flag", False),
        "many": info["multiple"] or info["nargs"] == -1,
        "choices": list(info["type"].get("choices", ())),
    }
    said = {key: value for key, value in said.items() if value}
    if default is None or default is False or default == () or callable(default):
        return said
    return said | {"default": str(default)}


def described(name):
    (entry,) = metadata.entry_points(group="console_scripts", name="codebench")
    main = entry.load()
    command = main.get_command(click.Context(main), name)
    assert command, f"there is no `codebench {name}`"
    options = [each for each in command.params if isinstance(each, click.Option)]
    return {
        "arguments": [facts(each) for each in command.params if each not in options],
        "options": {word: facts(each) for each in options for word in (*each.opts, *each.secondary_opts)},
    }


def assert_means_the_same(now, then, what):
    assert now.get("required", False) <= then.get("required", False), what
    assert now.get("many", False) >= then.get("many", False), what
    assert now.get("flag") == then.get("flag"), what
    assert now.get("default") == then.get("default") or then.get("required"), what
    if "choices" in now:
        assert "choices" in then and set(then["choices"]) <= set(now["choices"]), what


@pytest.mark.parametrize("name", RELEASED)
def test_the_command_takes_all_that_it_took(name):
    now, then = described(name), RELEASED[name]
    assert then["options"].keys() - now["options"].keys() == set()
    assert len(now["arguments"]) >= len(then["arguments"])
    for word, said in then["options"].items():
        assert_means_the_same(now["options"][word], said, word)
    for at, said in enumerate(then["arguments"]):
        assert_means_the_same(now["arguments"][at], said, f"argument {at + 1}")
    added = [said for word, said in now["options"].items() if word not in then["options"]]
    assert [said for said in (*added, *now["arguments"][len(then["arguments"]) :]) if said.get("required")] == []


def part_of(now, then):
    """Without the keys that were added since."""
    return {key: part_of(now[key], then[key]) for key in then if key in now} if isinstance(then, dict) else now


def test_the_server_has_its_routes_behind_the_token(project, expected):
    project.tasks({"id": "only", "verify": "file_exists:a"})
    arguments = ["serve", "--port=0", "--agent=noop", "--suite=evals"]
    env = {"CODEBENCH_TOKEN": "dummy-token"}
    process = project.start(*arguments, module="pytest_codebench", env=env, stderr=subprocess.STDOUT)
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+", said := process.stdout.readline())
        assert url, said
        with httpx.Client(base_url=url[0], timeout=60, trust_env=False) as client:
            assert client.get("/api/benchmark/tasks").status_code == 401
            client.headers["Authorization"] = "Bearer dummy-token"
            paths = client.get("/openapi.json").json()["paths"]
            routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
            then = expected("server")
            assert set(then["routes"]) - routes == set()
            assert client.get("/docs").status_code == 200
            (suite,) = client.get("/api/benchmark/suites").json()
            (task,) = client.get("/api/benchmark/tasks", params={"suite": "evals"}).json()
            assert part_of(suite, then["suite"]) == then["suite"]
            assert part_of(task, then["task"]) == then["task"]
            assert client.get("/api/benchmark/runs").json() == []
            # A body that is not understood gets 422. This one is, and names a task that does not exist.
            for path in ("run", "run/stream"):
                assert client.post(f"/api/benchmark/{path}", json=then["request"]).status_code == 404
    finally:
        process.terminate()
        process.communicate()
