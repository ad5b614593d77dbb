"""A small agent of the tests' own that speaks the Agent Client Protocol. The real ones are in test_real_programs.py."""

from dataclasses import replace

import pytest
from loop_bench import loop_fixture, settings  # noqa: F401

from pytest_codebench.agents.acp_agent import AcpAgent
from pytest_codebench.core.errors import TrialError

AGENT = """
import json, os, sys, time, urllib.request

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def allowed(kind):
    options = [{"optionId": name, "name": name, "kind": name} for name in ("allow_always", "allow_once", "reject_once")]
    asked = {"sessionId": "s", "toolCall": {"toolCallId": "1", "kind": kind}, "options": options}
    send(id=99, method="session/request_permission", params=asked)
    return json.loads(input())["result"]["outcome"]["optionId"]

print("A banner, which is no message.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": 1, "agentInfo": {"name": "a", "version": "1.2"}, "sessionId": "s"}
    if request["method"] == "session/prompt":
        if url := os.environ.get("OPENAI_BASE_URL"):
            key = {"authorization": "Bearer " + os.environ.get("OPENAI_API_KEY", "")}
            urllib.request.urlopen(urllib.request.Request(url + "/chat/completions", b"{}", key))
        text = request["params"]["prompt"][0]["text"]
        if text.startswith("error: "):
            send(id=request["id"], error={"code": -32603, "message": text})
            continue
        if "hang" == text:
            time.sleep(500)
        if "crash" == text:
            sys.exit(3)
        content = {"type": "text", "text": " ".join([allowed("read"), allowed("edit"), text[:6]])}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        send(method="session/update", params={"sessionId": "s", "update": update})
        result = {"stopReason": "end_turn"}
    send(id=request["id"], result=result)
"""


def run(loop, command="python agent.py", follow_up=lambda reply: None, gateway=True, **fields):
    agent = AcpAgent(settings(loop.serve(["Hi"]).url, "acp", argument=command, options={"gateway": gateway}))
    context = replace(loop.context({"agent.py": AGENT}, **fields), follow_up=follow_up)
    return agent.run(context), context.transcript


@pytest.mark.parametrize(("mode", "edit"), [("agent", "allow_once"), ("ask", "reject_once")])
def test_permissions_follow_the_mode_and_the_gateway_is_the_meter(loop, mode, edit):
    result, transcript = run(loop, mode=mode)
    assert (result.stop, result.output.split()[:2]) == ("done", ["allow_once", edit])
    assert (transcript.version, transcript.usage.tokens) == ("1.2", 120)


def test_a_follow_up_goes_to_the_same_session(loop):
    messages = iter(["Again.", None])
    result, transcript = run(loop, follow_up=lambda reply: next(messages))
    assert (result.output.split()[-1], transcript.turns) == ("Again.", 2)


@pytest.mark.parametrize(("prompt", "seconds", "stop"), [("hang", 1, "timeout"), ("crash", 30, "error")])
def test_however_it_ends_there_is_a_result_to_grade(loop, prompt, seconds, stop):
    assert run(loop, prompt=prompt, seconds=seconds)[0].stop == stop


def test_without_the_gateway_an_error_in_answer_to_a_prompt_is_the_providers(loop):
    with pytest.raises(TrialError, match=r"could not use its model.*Connection error") as raised:
        run(loop, prompt="error: Connection error.", gateway=False)
    assert raised.value.reason == "provider"


@pytest.mark.parametrize(
    ("prompt", "gateway", "stop"),
    [
        ("error: maximum context length exceeded", False, "context-overflow"),
        ("crash", False, "error"),
        ("error: Connection error.", True, "error"),
    ],
)
def test_other_bad_ends_are_graded(loop, prompt, gateway, stop):
    assert run(loop, prompt=prompt, gateway=gateway)[0].stop == stop


def test_a_program_that_does_not_speak_the_protocol_is_an_error_with_its_words(loop):
    with pytest.raises(TrialError, match=r"(?s)did not open an ACP session.*unknown option"):
        run(loop, "sh -c 'echo unknown option >&2'")
