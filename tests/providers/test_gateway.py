"""The gateway between a client in this process and a scripted provider."""

import json
import socket
import threading
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPConnection, HTTPException

import pytest
from loop_bench import settings
from model_server import ModelServer, Raw, Say, Stall, call, error, stream

from pytest_codebench.agents.transcript import Transcript
from pytest_codebench.core.clock import Clock
from pytest_codebench.core.errors import TrialError
from pytest_codebench.core.sink import Sink
from pytest_codebench.core.usage import Usage
from pytest_codebench.providers import client, gateway
from pytest_codebench.providers.budget import Budget, Caps
from pytest_codebench.providers.endpoint import resolve
from pytest_codebench.providers.gateway import http as gateway_http

KEY = "dummy-key-0123456789"
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
RESULTS = {
    "chat": {"messages": [{"role": "tool", "tool_call_id": "call_1_0", "content": "a.py"}]},
    "responses": {"input": [{"type": "function_call_output", "call_id": "call_1_0", "output": "a.py"}]},
    "messages": {
        "messages": [
            {"content": [{"type": "tool_result", "tool_use_id": "call_1_0", "content": [{"text": "a.py"}]}]},
        ]
    },
}


class Door(ExitStack):
    def open(self, script, wire="chat", *, turns=10, seconds=30, max_tokens=None, caps=None, **options):
        self.wire, self.server = wire, self.enter_context(ModelServer(script))
        profile = settings(self.server.url, options={"wire": wire, **options}, prices={"input": 1, "output": 10})
        self.clock, self.transcript = Clock(seconds), Transcript(Sink(), "program")
        allowance = gateway.Allowance("m", Budget(caps), self.clock, turns, 30, max_tokens)
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = listener.getsockname()
        self.gateway = gateway.Gateway(listener, client.Client(resolve(profile)), allowance, self.transcript)
        self.callback(self.gateway.close)
        return self.gateway

    def start(self, body=None, *, path=None, method="POST", headers=None, **fields):
        connection = HTTPConnection(*self.address, timeout=60)
        self.callback(connection.close)
        headers = {"authorization": f"Bearer {self.gateway.token}", **(headers or {})}
        connection.request(method, path or PATHS[self.wire], body or json.dumps({"model": "m", **fields}), headers)
        return connection

    def post(self, *arguments, **fields):
        """The status and the text; or None if the gateway hung up."""
        try:
            with self.start(*arguments, **fields).getresponse() as response:
                return response.status, response.read().decode()
        except (HTTPException, ConnectionError):
            return None

    @property
    def sent(self):
        return [request.body for request in self.server.requests]


@pytest.fixture
def door(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(gateway, "LAST_REPLY_SECONDS", 0.05)
    with Door() as door:
        yield door


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("wire", PATHS)
def test_meters_and_records_a_conversation(door, wire, streamed):
    first = Say("Looking.", [("bash", {"command": "ls"})], (1000, 200, 30, 40), thinking="Hm.")
    door.open([first, Say("Done.", usage=(1, 2, 3, 4))], wire)
    tools = [{"type": "function", "function": {"name": "bash"}} if wire == "chat" else {"name": "bash"}]
    assert door.post(stream=streamed, tools=tools)[0] == 200
    for _ in range(2):
        assert door.post(stream=streamed, **RESULTS[wire])[0] == 200
    step = door.transcript.steps[0]
    assert (step["message"], step["reasoning_content"], door.transcript.tools) == ("Looking.", "Hm.", ["bash"])
    assert step["observation"]["results"] == [{"source_call_id": "call_1_0", "content": "a.py"}]
    expected = Usage(input=1002, cache_read=204, cache_write=36, output=48, cost=0.001722)
    assert dict(door.transcript.usage) == pytest.approx(dict(expected))
    assert (door.gateway.text, door.gateway.outcome()) == ("Done.", None)


def test_swaps_the_token_for_the_key_and_passes_on_only_known_headers(door):
    token = door.open(["Hi."], "messages").token
    extra = {"authorization": "", "x-api-key": token, "anthropic-beta": "b", "cookie": "c", "host": "example.com"}
    assert door.post(headers=extra, path="/v1/messages?beta=true")[0] == 200
    (request,) = door.server.requests
    assert (request.path, request.headers["x-api-key"], request.headers["anthropic-beta"]) == ("/v1/messages", KEY, "b")
    assert not {token, "c", "example.com"} & set(request.headers.values())


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"headers": {"authorization": "Bearer other"}}, 401),
        ({"headers": {"authorization": "Bearer \xe9"}}, 401),
        ({"method": "GET", "path": "/v1/models"}, 404),
        ({"method": "DELETE"}, 404),
        ({"path": "/v1/files"}, 404),
        ({"path": "/v1/messages"}, 404),
        ({"path": "/v1/chat/completions/../../files"}, 404),
        ({"path": "/v1/chat/%63ompletions"}, 404),
        ({"path": "http://127.0.0.1/v1/chat/completions"}, 404),
        ({"body": "{"}, 400),
        ({"body": "[]"}, 400),
        ({"body": "[" * 5000}, 400),
        ({"body": iter([b"{}"])}, 411),
        ({"body": " " * 20_000}, 413),
        ({"max_tokens": "many"}, 400),
        ({"max_tokens": 10**400}, 400),
        ({"n": 2}, 400),
    ],
)
def test_refuses_all_but_a_request_to_the_model(door, monkeypatch, request_, status):
    monkeypatch.setattr(gateway_http, "LARGEST_REQUEST", 10_000)
    door.open(["Hi."])
    answer = door.post(**request_)
    assert (answer[0], json.loads(answer[1])["error"]["message"][:18]) == (status, "codebench gateway:")
    assert (door.sent, door.server.gets, door.gateway.outcome()) == ([], [], None)


def test_sends_only_the_configured_model_and_no_tool_that_the_provider_would_run(door):
    door.open(["Hi."], "responses")
    own = {"type": "function", "name": "web_search"}
    door.post(model="dearer", models=["other"], service_tier="priority", tools=[{"type": "web_search"}, own])
    assert door.sent == [{"model": "m", "tools": [own]}]


def test_follows_no_redirect(door):
    with ModelServer() as elsewhere:
        door.open([Raw(307, "", {"location": f"{elsewhere.url}/chat/completions"})])
        assert (door.post(), elsewhere.requests) == (None, [])
    with pytest.raises(TrialError, match="HTTP 307"):
        door.gateway.outcome()


@pytest.mark.parametrize("step", [error(400, f"Bad {KEY}"), Say(f"{KEY} and as much text again"), Say(KEY, plain=True)])
def test_never_lets_the_key_back_in(door, step):
    door.open([step])
    text = door.post(stream=True)[1]
    assert KEY not in text + door.gateway.text and "[redacted]" in text


def test_passes_a_stream_on_as_it_comes_and_blanks_a_key_that_arrives_in_halves(door):
    chunk = json.dumps({"choices": [{"delta": {"content": KEY}}]})
    ours, theirs = socket.socketpair()
    with ours, theirs:
        connection = gateway_http.Connection(ours, door.open([])._redact)
        theirs.sendall(b"POST / HTTP/1.1\r\nhost: x\r\n\r\n")
        connection.head()
        for piece in (f"data: {chunk[:40]}", f"{chunk[40:]}\n\n", "data: [DONE]\n\n"):
            connection.pass_on(gateway.Answer(200, {"content-type": "text/event-stream"}, piece.encode()))
        seen = theirs.recv(9999)
    assert b"[redacted]" in seen and b"[DONE]" not in seen


def test_the_program_reads_the_first_event_while_the_provider_is_still_writing(door):
    with socket.create_server(("127.0.0.1", 0)) as provider:
        door.open([])
        door.gateway.client = client.Client(resolve(settings(f"http://127.0.0.1:{provider.getsockname()[1]}/v1")))
        connection = door.start(stream=True)
        with provider.accept()[0] as upstream:
            upstream.sendall(b'HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {"first": 1}\n\n')
            with connection.getresponse() as response:
                assert response.readline() == b'data: {"first": 1}\n'


def test_asks_for_the_usage_that_a_client_did_not_want_and_keeps_it_to_itself(door):
    door.open(["Hi."])
    unasked, asked = door.post(stream=True)[1], door.post(stream=True, stream_options={"include_usage": True})[1]
    assert door.sent[0]["stream_options"] == {"include_usage": True}
    assert "usage" not in unasked and "usage" in asked and unasked.endswith("data: [DONE]\n\n")
    assert door.transcript.usage.output == 40


def test_stops_asking_for_usage_where_that_is_refused(door):
    door.open([error(400, "Unknown field: stream_options"), Say("Hi.", usage=None)])
    assert [door.post(stream=True)[0] for _ in range(2)] == [200, 200]
    assert ["stream_options" in body for body in door.sent] == [True, False, False]
    assert door.transcript.usage.output is None


def test_counts_a_reply_that_the_program_did_not_wait_for(door, monkeypatch):
    monkeypatch.setattr(gateway, "LAST_REPLY_SECONDS", 60)
    asked, left = threading.Event(), threading.Event()
    door.open(lambda request: (asked.set(), left.wait(), "Hi.")[-1])
    connection = door.start(stream=True)
    asked.wait()
    connection.close()
    left.set()
    door.gateway.close()
    assert door.transcript.usage.output == 20


def test_waits_out_a_rate_limit_unseen_by_the_program(door):
    door.open([error(429, headers={"retry-after": "600"}), "Hi."], seconds=30)
    waits = []
    door.clock.wait = waits.append
    assert door.post()[0] == 200
    assert (len(door.sent), door.transcript.turns, waits[0] >= 60) == (2, 1, True)


@pytest.mark.parametrize(("step", "temporary"), [(error(503), True), (error(401), False), (error(402), False)])
def test_an_outage_ends_the_program_and_is_the_trials_error(door, step, temporary):
    door.open([step], retries=1)
    assert door.post() is None and door.gateway.over()
    with pytest.raises(TrialError) as raised:
        door.gateway.outcome()
    assert (raised.value.reason, raised.value.temporary) == ("provider", temporary)


@pytest.mark.parametrize("wire", PATHS)
def test_a_stream_that_breaks_is_an_error_until_the_program_has_asked_again(door, wire):
    door.open([Say("Half", cut=True), "Whole."], wire)
    assert (door.post(stream=True), len(door.sent), door.gateway.over()) == (None, 1, False)
    with pytest.raises(TrialError, match="broke off"):
        door.gateway.outcome()
    assert door.post(stream=True)[0] == 200
    assert (door.gateway.outcome(), door.transcript.turns) == (None, 1)


def test_a_gemini_stream_that_breaks_ends_without_a_finish_reason_and_is_an_error(door):
    door.open([Say("Half", cut=True)], "gemini")
    status, text = door.post(path="/v1beta/models/m:streamGenerateContent?alt=sse", contents=[])
    assert (status, "Ha" in text, "finishReason" in text) == (200, True, False)
    with pytest.raises(TrialError, match="broke off"):
        door.gateway.outcome()


def test_streams_that_keep_breaking_end_the_program(door):
    door.open([stream({"choices": [{"delta": {"content": "a"}}]}, {"error": {"message": "Overloaded"}})], retries=1)
    assert [(door.post(stream=True), door.gateway.over()) for _ in range(2)] == [(None, False), (None, True)]


@pytest.mark.parametrize(
    ("step", "stop"),
    [
        (error(400, "maximum context length exceeded"), "context-overflow"),
        (error(400, "content_filter"), "refusal"),
        (Say("No.", end="refusal"), "refusal"),
        (error(400, "unknown parameter"), "error"),
    ],
)
def test_what_the_model_or_the_program_caused_is_passed_on_and_is_no_error(door, step, stop):
    door.open(["Hi.", step])
    assert [door.post()[0] for _ in range(2)] == [200, getattr(step, "status", 200)]
    assert (door.gateway.over(), door.gateway.outcome()) == (False, stop)


@pytest.mark.parametrize("step", [error(404, "no route"), error(400, "Unknown parameter: 'insufficient_quota'")])
def test_a_complaint_that_the_model_provokes_stops_nothing(door, step):
    door.open(["Hi.", step, "OK."])
    assert [door.post()[0] for _ in range(2)] == [200, step.status]
    assert (door.gateway.over(), door.gateway.outcome(), door.transcript.turns) == (False, "error", 1)
    assert door.post()[0] == 200


def test_credit_that_runs_out_midway_is_the_trials_error(door):
    door.open(["Hi.", error(402)])
    assert (door.post()[0], door.post(), door.gateway.over(), len(door.sent)) == (200, None, True, 3)
    with pytest.raises(TrialError, match="no credit left"):
        door.gateway.outcome()


def test_a_server_that_takes_none_of_the_programs_requests_is_an_error(door):
    door.open([error(400, "unknown parameter")])
    door.post()
    with pytest.raises(TrialError, match="unknown parameter"):
        door.gateway.outcome()


def test_ends_the_program_after_its_last_turn_and_keeps_that_turns_results(door):
    door.open([call("bash", command="ls")], turns=1)
    assert door.post()[0] == 200 and not door.gateway.over()
    assert door.post(**RESULTS["chat"]) is None and door.gateway.over()
    assert (door.gateway.outcome(), len(door.sent)) == ("max-turns", 1)
    assert "observation" in door.transcript.steps[0]


def test_sends_nothing_after_the_deadline(door):
    door.open(["Hi."], seconds=0)
    assert (door.post(), door.sent, door.gateway.outcome()) == (None, [], "timeout")


def test_the_budget_holds(door):
    door.open(["Hi."], caps=Caps(requests=2))
    assert [bool(door.post()) for _ in range(4)] == [True, True, False, False]
    with pytest.raises(TrialError, match="--max-requests") as raised:
        door.gateway.outcome()
    assert (raised.value.reason, len(door.sent)) == ("budget", 2)


def test_a_reply_is_no_longer_than_the_budget_can_pay_for(door):
    door.open([Say("Hi", end="length")], "responses", caps=Caps(tokens=1000))
    assert door.post(stream=True) is None
    assert 500 < door.sent[0]["max_output_tokens"] < 1000 and door.transcript.usage.output == 20
    with pytest.raises(TrialError, match="--max-total-tokens"):
        door.gateway.outcome()


def test_lowers_a_replys_length_to_the_limit_with_its_thinking(door):
    door.open(["Hi."], "messages", max_tokens=4000)
    door.post(max_tokens=32000, thinking={"type": "enabled", "budget_tokens": 31999})
    door.post(max_tokens=10)
    assert [body["max_tokens"] for body in door.sent] == [4000, 10]
    assert door.sent[0]["thinking"] == {"type": "enabled", "budget_tokens": 2000}


def test_leaves_no_thread_or_socket_even_with_requests_in_flight(door):
    asked = threading.Event()
    door.open(lambda request: (asked.set(), Stall())[-1])
    with socket.create_connection(door.address) as idle:
        door.start()
        asked.wait()
        door.gateway.close()
        assert idle.recv(1) == b""
    assert door.server.hung_up.wait(30) and door.gateway.abandoned == 1
    assert "gateway" not in [thread.name for thread in threading.enumerate()]
    assert door.gateway._server._listener.fileno() == -1


def test_drops_an_optional_field_that_the_provider_refuses_and_names_every_change(door):
    door.open([error(400, "Unsupported parameter: 'temperature' is not supported with this model."), "Hi"])
    assert door.post(temperature=0, model="other", service_tier="priority")[0] == 200
    assert [sorted(body) for body in door.sent] == [["model", "temperature"], ["model"]]
    assert set(door.transcript.notes) == {
        "gateway: asked m in place of other",
        "gateway: dropped service_tier",
        "gateway: dropped temperature, which the provider refuses",
    }


@pytest.mark.parametrize(
    ("wire", "caps"), [("chat", ["max_tokens", "max_completion_tokens"]), ("messages", ["max_tokens"])]
)
def test_renames_the_cap_only_on_the_wire_that_has_both_names(door, wire, caps):
    door.open([error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."), "Hi"], wire)
    door.post(max_tokens=100)
    assert [name for body in door.sent for name in body if name.startswith("max_")] == caps


def test_sees_the_tools_in_an_item_of_the_input_and_keeps_openais_own_headers(door):
    door.open(["Hi"], "responses")
    item = {"type": "additional_tools", "tools": [{"type": "web_search"}, {"type": "function", "name": "shell"}]}
    door.post(input=[item], headers={"x-openai-internal-mode": "lite"})
    (request,) = door.server.requests
    assert (request.tools, door.transcript.tools, request.headers["x-openai-internal-mode"]) == (
        ["shell"],
        ["shell"],
        "lite",
    )


def test_a_side_model_that_is_allowed_is_asked_and_priced_as_itself(door):
    door.open(["Hi"], "messages", provider="anthropic")
    door.gateway.allowance = replace(door.gateway.allowance, side_models=["claude-haiku-*"])
    for model in ("claude-haiku-4-5", "claude-opus-4-5"):
        door.post(model=model)
    assert [body["model"] for body in door.sent] == ["claude-haiku-4-5", "m"]
    assert [usage.cost for usage in door.transcript.usages] == pytest.approx([200e-6, 300e-6])


@pytest.mark.parametrize("method", ["generateContent", "streamGenerateContent?alt=sse"])
def test_meters_geminis_own_wire(door, method):
    door.open([Say("Hi", usage=(70, 30, 0, 20))], "gemini")
    status, text = door.post(json.dumps({"tools": [{"googleSearch": {}}]}), path=f"/v1beta/models/other:{method}")
    (request,) = door.server.requests
    assert (status, "STOP" in text, request.path, "tools" in request.body) == (
        200,
        True,
        f"/v1/models/m:{method}",
        False,
    )
    assert (door.transcript.usage.input, door.transcript.usage.cache_read, door.transcript.usage.output) == (70, 30, 20)


def test_a_5xx_that_only_the_programs_conversation_gets_leaves_its_work_to_be_graded(door):
    door.open(lambda request: error(500) if request.results else "Hi", retries=1)
    door.post()
    door.post(**RESULTS["chat"])
    assert (door.gateway.over(), door.gateway.outcome()) == (True, "error")
