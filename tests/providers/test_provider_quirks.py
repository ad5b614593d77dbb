"""How real providers misbehave, replayed by a scripted server."""

import json
import socket
import ssl
import subprocess
import threading
import time
from email.utils import formatdate

import pytest
from loop_bench import loop_fixture, settings  # noqa: F401
from model_server import Raw, Say, Stall, call, error, stream

from pytest_codebench.agents.loop import ToolLoop
from pytest_codebench.core.clock import Clock
from pytest_codebench.core.errors import Cancelled, TrialError
from pytest_codebench.core.usage import Usage
from pytest_codebench.providers import transport
from pytest_codebench.providers.budget import Budget
from pytest_codebench.providers.conversation import ask
from pytest_codebench.providers.faults import retry_after

WRITE = '{"path": "a.txt", "content": "a"}'


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(arguments, name="write_file", **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


class RecordingClock(Clock):
    def __init__(self, seconds=30):
        super().__init__(seconds)
        self.waits = []

    def wait(self, seconds):
        self.waits += [seconds] * bool(seconds)


def test_openai_itself_gets_responses_with_nothing_stored(loop):
    body = loop.run(["Hi"], options={"provider": "openai", "reasoning_effort": "high"}).requests[0].body
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert body["reasoning"] == {"effort": "high"}


@pytest.mark.parametrize(
    ("options", "field", "cap"),
    [
        ({}, "max_tokens", 8192),
        ({"provider": "openai", "wire": "chat"}, "max_completion_tokens", 32768),
        ({"provider": "azure"}, "max_output_tokens", 16384),
        ({"provider": "sarvam"}, "max_tokens", 4096),
    ],
)
def test_the_reply_cap_and_its_name_come_from_the_preset(loop, options, field, cap):
    body = loop.run(["Hi"], options=options).requests[0].body
    assert {name: value for name, value in body.items() if name.startswith("max_")} == {field: cap}


def test_the_caps_name_switches_once_and_for_all_trials(loop):
    said = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    agent = loop.agent([error(400, said), "Hi"])
    agent.run(loop.context(max_tokens=5000))
    agent.run(loop.context(max_tokens=5000))
    assert [request.body.get("max_completion_tokens") for request in loop.server.requests] == [None, 5000, 5000]
    with pytest.raises(TrialError, match="Unsupported parameter"):
        loop.run([error(400, said)])
    assert len(loop.server.requests) == 2


@pytest.mark.parametrize(
    "said",
    [
        "`max_tokens` must be less than or equal to `4096`",
        "This model's maximum context length is 6000 tokens. You requested 808 in the messages, 8192 in the completion",
    ],
)
def test_a_cap_that_the_server_refuses_is_lowered(loop, said):
    ran = loop.run(lambda request: error(400, said) if request.body["max_tokens"] > 4096 else "Hi")
    assert (ran.result.stop, ran.requests[-1].body["max_tokens"]) == ("done", 4096)
    assert "reply-cap-lowered" in ran.result.notes


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (error(429, "You exceeded your current quota.", type="insufficient_quota"), "no credit"),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "no credit"),
        (error(400, "You have reached your specified API usage limits."), "no credit"),
        (error(402, "Payment required"), "no credit"),
        (
            error(429, "Paused", type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
            "credit",
        ),
        (error(200, "Insufficient credits", code=402), "no credit"),
        (error(401, "Incorrect API key provided: dummy-key-123"), r"refused the key .*\[redacted\].*OPENAI_API_KEY"),
        (Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "refused the key .*400: API key not"),
        (Raw(404, "<html><style>p {}</style><h1>Not Found</h1></html>"), r"model 'm' \(HTTP 404: Not Found\)"),
        (Raw(400, {"error": "library/m does not support tools"}), "protocol=text"),
    ],
)
def test_a_lasting_fault_stops_the_provider_on_all_workers(loop, tmp_path, monkeypatch, answer, words):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    url, messages = loop.serve([answer]).url, set()
    for _worker in range(2):
        with pytest.raises(TrialError, match=words) as caught:
            ToolLoop(settings(url)).run(loop.context(budget=Budget(folder=tmp_path)))
        messages.add((str(caught.value), caught.value.reason, caught.value.temporary))
    assert [message[1:] for message in messages] == [("provider", False)]
    assert len(loop.server.requests) == 1
    assert "dummy-key" not in (tmp_path / "budget.jsonl").read_text()


def test_a_missing_model_does_not_stop_the_providers_others(loop):
    url = loop.serve(lambda request: error(404) if request.body["model"] == "m" else "Hi").url
    budget = Budget()
    with pytest.raises(TrialError):
        ask(settings(url), budget, "Hello?")
    assert ask(settings(url, model="other"), budget, "Hello?")[0] == "Hi"


@pytest.mark.parametrize(
    "answer",
    [
        error(429, "Rate limit reached. Reduce the prompt's context length, or see the billing page."),
        error(529, "Overloaded", type="overloaded_error"),
        error(200, "Provider returned error", code=502),
        Raw(200, {"choices": [{"error": {"message": "upstream"}, "message": {"content": "Half"}}]}),
        stream(chunk(content="Half"), {"error": {"message": "upstream"}, **chunk("error")}),
        stream({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        Raw(503, [{"error": {"code": 503, "message": "The model is overloaded."}}]),
        Raw(502, "<html><h1>Bad Gateway</h1></html>"),
        Raw(200, "<html>Please wait</html>"),
        Raw(200, ""),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": [{"finish_reason": "stop"}]}),
        Raw(200, {"choices": [{"message": {"content": 5}}]}),
        Raw(200, 'data: {"choices": [{"delta": {"content": "Ha'),
        Raw(200, '{"choices": [{"message"', {"content-length": 500, "connection": "close"}),
        stream("[DONE]"),
    ],
)
def test_a_passing_fault_is_retried_and_is_no_turn(loop, answer):
    ran = loop.run([answer, "Hi"])
    assert (ran.result.output, ran.transcript.turns, len(ran.requests)) == ("Hi", 1, 2)


def test_retries_end_in_an_error_that_is_worth_another_trial(loop):
    with pytest.raises(TrialError, match="HTTP 500: It went wrong") as caught:
        loop.run([error(500)], options={"retries": 2})
    assert (caught.value.reason, caught.value.temporary, len(loop.server.requests)) == ("provider", True, 3)


def test_retry_after_is_read_in_every_form_up_to_a_cap():
    assert retry_after({"retry-after": "7"}) == 7
    assert retry_after({"retry-after": "7", "retry-after-ms": "250"}) == 0.25
    assert 15 < retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert retry_after({"retry-after": "86400"}) == 60
    assert retry_after({"retry-after": "-1"}) == 0
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan", "")] == [None] * 3


def test_retry_after_is_honoured_with_jitter(loop):
    limited = error(429, headers={"Retry-After": "10"})
    loop.run([limited, limited, "Hi"], clock=(clock := RecordingClock()))
    assert len(set(clock.waits)) == 2
    assert all(10 <= seconds <= 12 for seconds in clock.waits)


def test_waiting_is_not_the_agents_time(loop):
    ran = loop.run([error(429, headers={"retry-after-ms": "1100"}), "Hi"], seconds=1)
    assert ran.result.stop == "done"


def test_a_stall_is_retried_even_if_it_outlasts_the_agents_time(loop):
    ran = loop.run([Stall(), "Hi"], seconds=1.2, clock=Clock(0.9))
    assert (ran.result.stop, ran.result.output) == ("done", "Hi")
    assert loop.server.hung_up.wait(5)


def test_a_server_that_only_stalls_is_an_error(loop):
    with pytest.raises(TrialError, match="sent nothing"):
        loop.run([Stall()], options={"stall_seconds": 0.1})
    assert len(loop.server.requests) == 3


def test_a_reply_that_trickles_on_meets_our_own_deadline(loop):
    assert loop.run([Stall(drip=0.02)], clock=Clock(0.2)).result.stop == "timeout"
    assert loop.server.hung_up.wait(5)


def test_cancelling_hangs_up_on_a_kept_connection(loop):
    clock = Clock(200)

    def script(request):
        if request.turn:
            threading.Timer(0.05, clock.cancel.set).start()
        return Stall() if request.turn else call("list_files")

    with pytest.raises(Cancelled):
        loop.run(script, clock=clock, seconds=200)
    assert loop.server.hung_up.wait(5)


@pytest.mark.integration
def test_tls_is_verified_and_can_be_hung_up_on(loop, need, tmp_path, monkeypatch):
    pem, context = tmp_path / "own.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([need("openssl"), "req", "-x509", "-nodes", *subject, "-keyout", pem, "-out", pem], check=True)
    context.load_cert_chain(pem)
    server = loop.serve([Stall(), "Hi"])
    accept = server.get_request
    server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), None)
    secure = settings(server.url.replace("http", "https"), options={"stall_seconds": 2})
    with pytest.raises(TrialError, match="CERTIFICATE_VERIFY_FAILED"):
        ask(secure, Budget(), "Hello?")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setattr(transport, "_tls", transport._tls.__wrapped__)
    assert ask(secure, Budget(), "Hello?")[0] == "Hi"
    assert server.hung_up.wait(5)


def test_a_dead_endpoint_is_found_once_for_the_whole_run(loop):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        agent = ToolLoop(settings(f"http://127.0.0.1:{bound.getsockname()[1]}/v1", model=None))
        budget = Budget()
        assert agent.check(budget) == "gpt-6.2-sol"
        with pytest.raises(TrialError, match=r"cannot reach http://127.0.0.1:\d+/v1") as first:
            agent.run(loop.context(budget=budget))
        with pytest.raises(TrialError) as second:
            agent.run(loop.context(budget=budget, clock=(clock := RecordingClock())))
    assert (str(second.value), second.value.temporary, clock.waits) == (str(first.value), False, [])
    assert budget.spent().requests == 0


def test_an_endless_answer_is_refused(loop, monkeypatch):
    monkeypatch.setattr(transport, "LARGEST_ANSWER", 1000)
    with pytest.raises(TrialError, match="larger than the limit"):
        loop.run(["x" * 2000], options={"retries": 0})


def test_prompt_caching_is_on_for_anthropic(loop):
    request = loop.run(["Hi"], profile={"agent": "anthropic"}).requests[0]
    assert (request.path, request.body["cache_control"]) == ("/v1/messages", {"type": "ephemeral"})


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 5, "prompt_cache_hit_tokens": 64}, (36, 64, 5)),
        ({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 305}, (100, 0, 205)),
        ({"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": None}, (100, 0, 5)),
    ],
)
def test_usage_comes_in_a_last_chunk_without_choices(loop, usage, expected):
    got = loop.run([stream(chunk("stop", content="Hi"), {"usage": usage}, "[DONE]")]).transcript.usage
    assert (got.input, got.cache_read, got.output) == expected


def test_gemini_gets_its_signature_back_and_may_end_calls_with_stop(loop):
    signature = {"google": {"thought_signature": "abc"}}
    calls = [piece(WRITE, id="", extra_content=signature), piece("{}", "list_files", id="")]
    ran = loop.run([stream(chunk("stop", tool_calls=calls), "[DONE]"), "Done."])
    first, second = ran.requests[1].history[2]["tool_calls"]
    assert (first["extra_content"], ran.results) == (signature, ["Wrote a.txt.", "a.txt"])
    assert first["id"] != second["id"]


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_calls_without_an_index_of_their_own_are_told_apart(loop, index):
    pieces = [piece(WRITE[:9], id="a"), {"function": {"arguments": WRITE[9:]}}, piece("{}", "list_files", id="b")]
    ran = loop.run([stream(*(chunk(tool_calls=[each | index]) for each in pieces), chunk("tool_calls")), "Done."])
    assert ran.results == ["Wrote a.txt.", "a.txt"]


def test_openrouters_reasoning_blocks_are_put_together_again(loop):
    parts = [{"text": "Let me "}, {"text": "see."}, {"text": "", "signature": "s"}]
    chunks = [chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **part}]) for part in parts]
    ran = loop.run([stream(*chunks, chunk("tool_calls", tool_calls=[piece(WRITE, id="a")])), "Done."])
    whole = {"type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": "s"}
    assert ran.requests[1].history[2]["reasoning_details"] == [whole]


@pytest.mark.parametrize("field", ["reasoning_content", "stream_options"])
def test_a_field_that_a_400_names_is_dropped(loop, field):
    def script(request):
        if field in json.dumps(request.body):
            return error(400, f"'messages.2' : property '{field}' is unsupported")
        return Say(calls=[("list_files", {})], thinking="Hm.") if request.turn < 2 else "Done."

    ran = loop.run(script)
    assert (ran.result.output, len(ran.requests)) == ("Done.", 4)


def test_a_400_that_asks_for_a_field_does_not_drop_it(loop):
    with pytest.raises(TrialError, match="must be passed back"):
        loop.run([error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")])
    assert len(loop.server.requests) == 1


def groq(generation):
    return error(400, "Failed to call a function.", code="tool_use_failed", failed_generation=generation)


def llama(cause):
    return error(500, f"Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] {cause}")


@pytest.mark.parametrize(
    ("answer", "advice", "truncations"),
    [
        (groq('<function=write_file>{"path": "context length.txt"}</function>'), "lacks the parameters: content", 0),
        (groq('{"name": "edit_file", "arguments": {"path": "a", "new_string": ""}}'), "parameters: old_string", 0),
        (groq('<function=write_file>{"path": "a.txt", "content": "def f'), "smaller writes", 1),
        (
            Raw(500, {"error": f"error parsing tool call: raw='{WRITE}]', err=invalid character ']'"}),
            "character ']'",
            0,
        ),
        (Raw(500, {"error": "error parsing tool call: raw='{\"path\": ', err=unexpected end of JSON"}), "smaller", 1),
        (llama("invalid string: missing closing quote; last read: '\"def f'"), "smaller writes", 1),
        (llama("syntax error while parsing object - invalid literal; last read: 'x'"), "invalid literal", 0),
    ],
)
def test_a_tool_call_that_the_server_rejects_is_a_turn(loop, answer, advice, truncations):
    ran = loop.run([answer, "Done."])
    assert advice in ran.requests[1].history[-1]["content"]
    assert (ran.transcript.turns, ran.transcript.truncations, ran.files) == (2, truncations, {})


@pytest.mark.parametrize(
    ("answer", "stop"),
    [
        (error(400, "Too many tokens.", code="context_length_exceeded"), "context-overflow"),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "context-overflow"),
        (error(400, "the request exceeds the limit", type="exceed_context_size_error"), "context-overflow"),
        (Raw(400, {"error": "the input length exceeds the context length"}), "context-overflow"),
        (error(400, "The response was filtered.", code="content_filter"), "refusal"),
        (Say("No.", [("write_file", WRITE)], end="refusal"), "refusal"),
        (Raw(200, {"choices": [{"message": {"content": None, "refusal": "No."}}]}), "refusal"),
    ],
)
def test_overflow_and_refusal_end_the_turn_without_an_error(loop, answer, stop):
    ran = loop.run([answer])
    assert (ran.result.stop, ran.files, len(ran.requests)) == (stop, {}, 1)


def test_a_rate_limit_in_the_guise_of_a_large_request_is_not_the_models_overflow(loop):
    said = "Request too large for model on tokens per minute (TPM): Limit 6000, Requested 9000"
    with pytest.raises(TrialError, match="tokens per minute"):
        loop.run([error(413, said, code="rate_limit_exceeded")])


def test_ollama_is_told_its_context_size_and_not_to_cut_it(loop):
    options = {"num_ctx": 9000, "body": {"options": {"seed": 1}}}
    request = loop.run(["Hi"], profile={"agent": "ollama"}, options=options).requests[0]
    assert (request.path, request.body["truncate"]) == ("/api/chat", False)
    assert request.body["options"] == {"num_ctx": 9000, "num_predict": 8192, "seed": 1}


@pytest.mark.parametrize(
    ("script", "notes"),
    [
        ([Say(f'<tool_call>{{"name": "write_file", "arguments": {WRITE}}}', usage=None)], ("tool-calls-as-text",)),
        ([Say("Sure!", usage=(110, 0, 0, 2))], ("tools-not-seen",)),
        ([Say(calls=[("list_files", {})], usage=(4000, 0, 0, 9)), Say("Hi", usage=(2048, 0, 0, 9))], ("context-cut",)),
        ([Say("Nothing to do.", usage=(700, 0, 0, 2))], ()),
    ],
)
def test_faults_of_a_local_servers_set_up_are_named(loop, script, notes):
    assert loop.run(script).result.notes == notes


@pytest.mark.parametrize(("provider", "requests"), [("ollama", 1), ("llama.cpp", 1), ("vllm", 1), (None, 0)])
def test_only_local_presets_are_warmed_up(loop, provider, requests):
    agent = loop.agent([error(500)], provider=provider)
    agent.check(Budget())
    agent.prepare()
    assert (len(loop.server.requests), loop.server.gets) == (requests, [])


def test_the_time_spent_on_replies_is_kept_for_tokens_a_second(loop):
    assert loop.run([Say("Hi", delay=0.05)]).transcript.model_seconds >= 0.05


def test_streams_may_have_a_mark_comments_crlf_and_data_on_several_lines(loop):
    text = '\ufeff: hello\r\n\r\ndata:{"choices": [{"delta":\r\ndata: {"content": "Hi"}}]}\r\n\r\ndata: [DONE]\r\n\r\n'
    assert loop.run([Raw(200, text)]).result.output == "Hi"
    assert loop.run([stream("ping", chunk("stop", content="Hi"))]).result.output == "Hi"


def test_a_stream_left_open_after_its_end_is_whole(loop):
    answer = stream(chunk("stop", content="Hi"), "[DONE]")
    answer.headers["content-length"] = 100_000
    assert loop.run([answer]).result.output == "Hi"


def test_one_plain_question(loop):
    text, usage = ask(settings(loop.serve(["Yes."]).url), budget := Budget(), "Is it?")
    assert (text, usage) == ("Yes.", Usage(input=100, cache_read=0, cache_write=0, output=20))
    assert (loop.server.requests[0].history, budget.spent().tokens) == ([{"role": "user", "content": "Is it?"}], 120)
    with pytest.raises(TrialError, match="no whole answer"):
        ask(settings(loop.serve([Say("Ye", end="length")]).url), budget, "Is it?")
