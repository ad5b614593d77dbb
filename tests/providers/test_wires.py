"""What must hold in every wire format."""

import pytest
from loop_bench import WIRES, loop_fixture  # noqa: F401
from model_server import Say, call

from pytest_codebench.core.usage import Usage

pytestmark = pytest.mark.parametrize("wire", WIRES)
WRITE = ("write_file", {"path": "a.txt", "content": "né\u2028e\n"})


@pytest.mark.parametrize("how", ["streamed", "plain", "plain though a stream was asked for"])
def test_tools_are_run_and_their_results_sent_back(loop, wire, how):
    plain = how != "streamed"
    script = [Say("First.", [WRITE, ("read_file", {"path": "a.txt"})], plain=plain), Say("Do\u2028ne.", plain=plain)]
    ran = loop.run(script, options={"wire": wire, "stream": how != "plain"})
    assert (ran.result.output, ran.result.stop, ran.result.notes) == ("Do\u2028ne.", "done", ())
    assert ran.files == {"a.txt": "né\u2028e\n"}
    assert ran.results == ["Wrote a.txt.", "né\u2028e\n"]
    assert [(request.wire, request.body["stream"]) for request in ran.requests] == [(wire, how != "plain")] * 2
    assert ran.transcript.usage == Usage(input=200, cache_read=0, cache_write=0, output=40)


def test_the_four_counts_do_not_overlap(loop, wire):
    prices = {"input": 1, "cache_read": 0.1, "cache_write": 2, "output": 10}
    usage = loop.run([Say("Hi", usage=(100, 3000, 50, 7))], options={"wire": wire}, profile={"prices": prices})
    expected = (3150, 0, 0, 7, 3220e-6) if wire == "ollama" else (100, 3000, 50, 7, 570e-6)
    assert tuple(dict(usage.transcript.usage).values()) == pytest.approx(expected)


def test_usage_that_is_not_reported_is_unknown(loop, wire):
    ran = loop.run([Say("Hi", usage=None)], options={"wire": wire}, profile={"prices": {"input": 1, "output": 1}})
    assert ran.transcript.usage == Usage()


def test_a_cut_off_reply_is_never_applied(loop, wire):
    ran = loop.run([Say("Here", [WRITE], end="length"), "Done."], options={"wire": wire})
    assert (ran.files, ran.transcript.truncations, ran.result.stop) == ({}, 1, "done")
    assert "smaller writes" in ran.requests[1].history[-1]["content"]


def test_a_cut_stream_is_retried_and_never_run(loop, wire):
    ran = loop.run([Say(calls=[WRITE], cut=True), "Done."], options={"wire": wire})
    assert (ran.files, ran.transcript.turns) == ({}, 1)
    assert ran.requests[0].body == ran.requests[1].body


def test_the_history_only_grows_and_thinking_is_sent_back_whole(loop, wire):
    thought = Say(calls=[("read_file", {"path": "big.txt"})], thinking="Let me look.")
    ran = loop.run([thought, call("list_files"), "Done."], {"big.txt": "line\n" * 50_000}, options={"wire": wire})
    first, second, third = (request.history for request in ran.requests)
    assert (second[: len(first)], third[: len(second)]) == (first, second)
    assert len(ran.results[0]) <= 24_000
    echoed = second[len(first)]
    assert {
        "chat": lambda: echoed["reasoning_content"] == "Let me look.",
        "responses": lambda: echoed["encrypted_content"] == "sealed",
        "messages": lambda: (
            echoed["content"][0] == {"type": "thinking", "thinking": "Let me look.", "signature": "signed"}
        ),
        "ollama": lambda: echoed["thinking"] == "Let me look.",
    }[wire]()
    assert ran.saved["steps"][2]["reasoning_content"] == "Let me look."


def test_invalid_arguments_are_not_echoed(loop, wire):
    ran = loop.run([Say(calls=[("write_file", '{"path": "a.txt", oops}')]), "Done."], options={"wire": wire})
    assert "not valid JSON" in ran.results[0]
    assert "oops" not in str(ran.requests[1].body)


def test_temperature_is_sent_only_when_set(loop, wire):
    assert "temperature" not in str(loop.run(["Hi"], options={"wire": wire}).requests[0].body)
    assert "'temperature': 0.0" in str(loop.run(["Hi"], options={"wire": wire, "temperature": 0}).requests[0].body)


def test_lone_surrogates_are_cleaned(loop, wire):
    script = [Say("\ud83d", [("write_file", {"path": "a.txt", "content": "\ud83d"})], plain=True), "Done."]
    ran = loop.run(script, prompt="Bad \udc80 text", options={"wire": wire})
    assert ran.files == {"a.txt": "\ufffd"}
    assert "Bad \ufffd text" in [entry.get("content") for entry in ran.requests[1].history]
