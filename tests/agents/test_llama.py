"""The built-in loop against a real server and a real, if tiny, model."""

import json

import pytest
from llama import WITH_TOOLS, llama_server
from loop_bench import settings

from pytest_codebench.core.clock import Clock
from pytest_codebench.providers.budget import Budget
from pytest_codebench.providers.client import Client
from pytest_codebench.providers.conversation import Conversation
from pytest_codebench.providers.endpoint import resolve

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]
WIRES = ("chat", "responses", "messages")
ADD = {
    "id": "add",
    "prompt": "Write a Python function add(a, b) that returns the sum of a and b, for add.py.",
    "verify": [{"python": "from add import add\nassert add(2, 3) == 5"}],
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), *WITH_TOOLS) as url:
        yield url


def run(project, url, *options):
    common = ["--agent=openai", f"--base-url={url}", "--agent-option=temperature=0", "--time-factor=5"]
    return project.pytest(*common, *options)


@pytest.mark.parametrize("wire", WIRES)
def test_a_trial_with_tools_completes(project, url, wire):
    project.tasks(ADD)
    outcome = run(project, url, "evals", f"--agent-option=wire={wire}", "--max-turns=3", "--max-tokens=150")
    record = outcome.record
    assert record["verdict"] in ("pass", "fail"), outcome.output
    assert (record["model"], record["usage_source"], record["usage"]["cost"]) == ("smollm", "metered", None)
    assert record["usage"]["input"] + record["usage"]["cache_read"] > 500
    assert record["usage"]["output"] > 0


@pytest.mark.parametrize("wire", WIRES)
def test_the_servers_tool_call_is_read_and_it_takes_our_result(url, wire):
    """The model is too small to choose a tool by itself, so the server is told to make it."""
    forced = {"tool_choice": {"type": "any"} if wire == "messages" else "required"}
    client = Client(resolve(settings(url, options={"wire": wire, "temperature": 0, "body": forced})))
    parameters = {"type": "object", "properties": {"path": {"enum": ["a.txt"]}}, "required": ["path"]}
    tool = {"name": "read_file", "description": "Read a file.", "parameters": parameters}
    conversation = Conversation(client, "smollm", tools=[tool], max_tokens=60)
    example = json.dumps({"name": "read_file", "arguments": {"path": "a.txt"}})
    conversation.say("Read a.txt.")
    conversation.say(f"<tool_call>\n{example}\n</tool_call>", "assistant")
    conversation.say("Read a.txt.")
    first = conversation.reply(Budget(), Clock(600))
    assert [(call.name, call.arguments) for call in first.calls] == [("read_file", {"path": "a.txt"})]
    conversation.answer(first, [(first.calls[0], "It says hello.")])
    assert conversation.reply(Budget(), Clock(600)).usage.tokens > first.usage.tokens


@pytest.mark.parametrize("wire", WIRES)
def test_the_model_passes_a_trivial_task_through_the_text_protocol(project, url, wire):
    project.tasks(ADD)
    options = [f"--agent-option={option}" for option in (f"wire={wire}", "protocol=text", "provider=llama.cpp")]
    outcome = run(project, url, "evals", *options, "--max-turns=2", "--max-tokens=400")
    assert outcome.record["verdict"] == "pass", outcome.file(outcome.record, "trajectory.json").read_text()


@pytest.mark.parametrize("wire", WIRES)
def test_overflow_is_a_stop_and_no_error(project, url, wire):
    project.tasks({**ADD, "prompt": "word " * 6000})
    record = run(project, url, "evals", f"--agent-option=wire={wire}").record
    assert (record["verdict"], record["stop"]) == ("fail", "context-overflow")


def test_microcrm_is_graded(project, url):
    outcome = run(project, url, "--suite=microcrm", "--max-turns=2", "--max-tokens=200")
    assert [record["verdict"] for record in outcome.lines] == ["fail"] * 5, outcome.output
    assert "Score: 0/51 tests" in outcome.output
