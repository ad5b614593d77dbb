"""What today's hosted models refuse, and how their faults look inside a stream."""

import json
import random
import threading

import pytest
from loop_bench import loop_fixture, settings  # noqa: F401
from model_server import ModelServer, Raw, Say, call, error, stream

from pytest_codebench.core.errors import TrialError
from pytest_codebench.core.usage import Usage
from pytest_codebench.providers.budget import Budget, Caps
from pytest_codebench.providers.endpoint import resolve
from pytest_codebench.providers.faults import PROVOKED, classify
from pytest_codebench.providers.pricing import cost_of

WRITE = call("write_file", path="a.txt", content="a")
WAIT = "Rate limit reached. Please try again in 12ms."
FAILING_STREAMS = {
    "responses": stream(
        {"type": "response.created", "response": {}},
        {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded", "message": WAIT}}},
    ),
    "messages": stream(
        {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}},
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    ),
    "chat": stream({"choices": [{"delta": {"role": "assistant"}}]}, {"error": {"code": 429, "message": WAIT}}),
}


def finished(reason, **message):
    return Raw(200, {"choices": [{"message": {"content": "Hm.", **message}, "finish_reason": reason}]})


def test_tools_that_need_responses_change_the_wire_for_the_run(loop):
    said = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Use /v1/responses."
    agent = loop.agent([error(400, said), "Hi"])
    assert [agent.run(loop.context()).stop for _ in range(2)] == ["done", "done"]
    assert [request.wire for request in loop.server.requests] == ["chat", "responses", "responses"]


@pytest.mark.parametrize("wire", FAILING_STREAMS)
def test_a_stream_that_fails_before_any_output_costs_nothing(loop, wire):
    budget, profile = Budget(Caps(cost=1)), {"prices": {"input": 1, "output": 100}}
    ran = loop.run([*[FAILING_STREAMS[wire]] * 5, "Hi"], options={"wire": wire}, profile=profile, budget=budget)
    assert (ran.result.output, budget.spent()) == ("Hi", (pytest.approx(0.0021), 6, 120))


@pytest.mark.parametrize(("said", "seconds"), [(WAIT, 0.012), ("Please retry in 1.5s.", 1.5), ("again in 1m2s", 60)])
def test_a_wait_is_read_from_the_message(said, seconds):
    assert classify(200, {"code": "rate_limit_exceeded", "message": said}).asked_wait == seconds


@pytest.mark.parametrize(
    "answer",
    [
        Raw(500, {"error": "XML syntax error on line 3: element <parameter> closed by </function>"}),
        Raw(500, {"error": "failed to parse XML: unexpected EOF"}),
        Raw(200, {"error": "failed to parse JSON: invalid character"}),
        Raw(500, {"error": "expected element type <function> but have <parameter>"}),
        finished("function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_malformed_call_is_a_turn(loop, answer):
    ran = loop.run([answer, WRITE, "Done."])
    assert (ran.transcript.turns, ran.files) == (3, {"a.txt": "a"})


def test_an_unknown_finish_reason_is_noted(loop):
    assert "unknown reason 'tired'" in "".join(loop.run([finished("tired")]).transcript.notes)


def test_deepseek_gets_room_to_think_and_its_thinking_back_after_a_cut_off(loop):
    ran = loop.run([Say("Half", thinking="Let me see.", end="length"), "Done."], options={"provider": "deepseek"})
    assert (ran.requests[0].body["max_tokens"], ran.requests[1].history[2]["reasoning_content"]) == (
        65536,
        "Let me see.",
    )


@pytest.mark.parametrize(
    "answer", [error(400, "Flagged.", code="cyber_policy"), error(400, "Output blocked by content filtering policy")]
)
def test_a_policy_filter_is_a_refusal(loop, answer):
    assert loop.run([answer]).result.stop == "refusal"


def test_a_5xx_that_only_this_conversation_gets_is_the_models_and_an_outage_is_not(loop):
    ran = loop.run(lambda request: error(500) if request.results else WRITE, options={"retries": 1})
    assert (ran.result.stop, ran.files, PROVOKED in "".join(ran.transcript.notes)) == ("error", {"a.txt": "a"}, True)
    with pytest.raises(TrialError, match="HTTP 500"):
        loop.run([WRITE, error(500)], options={"retries": 1})
    with pytest.raises(TrialError, match="Overloaded"):
        loop.run(lambda request: error(503, "Overloaded") if request.results else WRITE, options={"retries": 1})


def test_cache_writes_for_an_hour_cost_twice_the_input():
    endpoint, usage = resolve(settings(agent="anthropic")), Usage(input=0, cache_write=1000, output=0)
    plain = cost_of(endpoint, "claude-sonnet-5-5", Usage(input=1000, output=0))
    assert cost_of(endpoint, "claude-sonnet-5-5", usage, hour_writes=1000) == pytest.approx(2 * plain)
    assert cost_of(endpoint, "claude-sonnet-5-5", usage) == pytest.approx(1.25 * plain)


def test_a_very_long_command_runs_and_mixed_line_ends_can_be_edited(loop):
    long = call("bash", command=f"printf %s {'x' * 156_000} | wc -c")
    edit = call("edit_file", path="a.txt", old_string="one\ntwo\nthree", new_string="1\n2")
    ran = loop.run([long, edit, "Done."], {"a.txt": "one\r\ntwo\nthree\nfour\r\n"})
    assert (ran.results[0].split()[0], ran.files) == ("156000", {"a.txt": "1\r\n2\nfour\r\n"})


def test_the_http_wire_without_its_table_has_a_default(loop):
    ran = loop.run([Raw(200, {"text": "Hi"})], options={"wire": "http"}, mode="ask")
    assert (ran.result.output, list(ran.requests[0].body)) == ("Hi", ["prompt"])


@pytest.mark.full
@pytest.mark.parametrize(
    ("provider", "wire"),
    [("openai", "responses"), ("openai", "chat"), ("anthropic", "messages"), ("gemini", "gemini"), ("gemini", "chat")],
)
def test_the_loop_suits_the_vendors_types_with_their_default_models(loop, provider, wire):
    from strict_server import StrictServer

    from pytest_codebench.agents.loop import ToolLoop

    thinking = "" if wire == "chat" else "Hm."  # Neither vendor shows its thinking there.
    with StrictServer([Say("Writing.", WRITE.calls, thinking=thinking), "Done."]) as server:
        agent = ToolLoop(settings(server.url, model=None, options={"provider": provider, "wire": wire}))
        result = agent.run(context := loop.context())
    assert (result.output, context.workspace.read("a.txt"), context.transcript.usage.tokens) == ("Done.", "a", 240)
    assert [refusal for refusal in server.refusals if "use /v1/responses" not in refusal] == []


@pytest.mark.full
@pytest.mark.timeout(1200)
def test_the_ledger_equals_the_bill_when_many_streams_fail(project):
    chance, lock, billed, failed = random.Random(1), threading.Lock(), [], []

    def script(request):
        with lock:
            if chance.random() < 0.3:
                failed.append(request)
                return FAILING_STREAMS[request.wire]
            billed.append(usage := (chance.randrange(500, 5000), 0, 0, chance.randrange(20, 900)))
        return Say("Done.", [] if request.turn else WRITE.calls, usage)

    row = "[agents.{0}]\nagent = 'openai'\nprices = {{input = 3, output = 15}}\noptions = {{wire = '{0}'}}\n"
    project.write("codebench.toml", row.format("responses") + row.format("messages"))
    project.tasks(*({"id": f"t{number}", "verify": "file_exists:a.txt"} for number in range(100)))
    with ModelServer(script) as server:
        options = (f"--base-url={server.url}", "--model=m", "--max-cost=8", "--concurrency=16")
        outcome = project.pytest("evals", "--agent=responses", "--agent=messages", *options)
    bill, spent = sum(3 * usage[0] + 15 * usage[3] for usage in billed) / 1e6, Budget(folder=outcome.run).spent()
    assert [record["verdict"] for record in outcome.lines] == ["pass"] * 200, outcome.output
    assert spent == (pytest.approx(bill), len(server.requests), sum(map(sum, billed))), json.dumps(spent)
    assert len(failed) > 0.25 * len(server.requests)
