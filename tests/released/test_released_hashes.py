"""Task and agent hashes. If one changes, no earlier run with it can be resumed, and its lock is stale."""

import json
import os

import pytest
from model_server import ModelServer

SUITES = ("smoke", "microcrm", "own", "humaneval.jsonl", "mitii.json", "harbor")
PROGRAMS = ("claude", "codex", "opencode", "aider", "mini")
AGENTS = (
    *("reference", "noop", "echo", "mine:act", "replay:answers.jsonl", "command:sh -c {prompt}"),
    *("openai@scripted", "anthropic@scripted", "ollama@scripted"),
    *(f"{name}@scripted" for name in ("claude-code", "codex", "opencode", "aider", "mini-swe-agent")),
    *("program", "local-loop", "tuned-preset"),
)


def plan_of(project, *arguments):
    """The sample's conftest.py lets no trial run, and the agents' programs are stand-ins."""
    for name in PROGRAMS:
        project.write(f"bin/{name}", "#!/bin/sh\necho 1.0\n").chmod(0o755)
    with ModelServer() as server:
        config = project.path / "codebench.toml"
        config.write_text(config.read_text().replace("{url}", server.url))
        env = dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_BASE_URL"), server.url)
        env |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OWN_KEY", "SEARCH_TOKEN"), "dummy-key")
        env["PATH"] = f"{project.path / 'bin'}{os.pathsep}{os.environ['PATH']}"
        run = project.pytest(*(word.replace("{url}", server.url) for word in arguments), "--sandbox=local", env=env)
    assert run.run, run.output
    return json.loads((run.run / "run.json").read_text())["plan"]


def agent_hashes(plan):
    return {"@".join(filter(None, (each["agent"], each.get("model")))): each["agent_hash"] for each in plan}


def task_hashes(plan):
    return {f"{each['suite']}/{each['task']}": each["task_hash"] for each in plan}


def whole_plan(project):
    return plan_of(project, *(f"--suite={name}" for name in SUITES), *(f"--agent={name}" for name in AGENTS))


def plan_with_options(project):
    options = ["--model=one", "--model=two", "--base-url={url}", "--agent-option=retries=2", "--lsp"]
    return plan_of(project, "--suite=mitii.json", "--agent=openai", "--agent=codex", *options)


@pytest.fixture(scope="module")
def plan(project_with):
    return whole_plan(project_with("hashed"))


def test_task_hashes(plan, expected, need):
    need("git")
    now, then = task_hashes(plan), expected("hashes")["tasks"]
    assert {name: now.get(name) for name in then} == then


def test_agent_hashes(plan, expected):
    assert agent_hashes(plan) == expected("hashes")["agents"]


def test_agent_hashes_with_settings_from_the_command_line(project_with, expected):
    assert agent_hashes(plan_with_options(project_with("hashed"))) == expected("hashes")["agents with options"]
