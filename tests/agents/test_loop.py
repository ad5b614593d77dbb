"""The built-in loop and its tools."""

import json
import os

import pytest
from loop_bench import loop_fixture  # noqa: F401
from model_server import Say, call

from pytest_codebench.agents.base import Tool
from pytest_codebench.core.clock import Clock


def results(loop, files, *steps, **fields):
    return loop.run([Say(calls=[step.calls[0] for step in steps]), "Done."], files, **fields).results


def test_the_six_tools(loop):
    steps = [
        call("write_file", file_path="src/a.py", content="x = 1\ny = 2\n"),
        call("edit_file", path="src/a.py", old_string="1", new_string="10"),
        call("read_file", path="src/a.py", offset="2"),
        call("list_files"),
        call("search", pattern=r"x = \d+"),
        call("bash", command="cat src/a.py; echo oops >&2; exit 3"),
    ]
    assert results(loop, {"b.txt": "", "node_modules/c.js": "x = 5"}, *steps) == [
        "Wrote src/a.py.",
        "Edited src/a.py.",
        "y = 2\n",
        "b.txt\nsrc/a.py",
        "src/a.py:1:x = 10",
        "x = 10\ny = 2\noops\n[exit code 3]",
    ]


def test_mistakes_are_explained_to_the_model(loop):
    mistakes = {
        "there is no tool 'rm'": call("rm"),
        "'content' is missing": call("write_file", path="a.txt"),
        "'content' must be of type string": call("write_file", path="a.txt", content={"a": 1}),
        "must be a JSON object": Say(calls=[("read_file", "[1]")]),
        "No such file": call("read_file", path="b.txt"),
        "Is a directory": call("write_file", path=".", content=""),
        "occurs 2 times": call("edit_file", path="a.txt", old_string="a", new_string="b"),
        "does not occur": call("edit_file", path="a.txt", old_string="", new_string="b"),
        "NUL": call("bash", command="echo \0"),
        "binary file": call("read_file", path="c.bin"),
        "a.txt:1:a(a": call("search", pattern="a(", path="a.txt"),
        "(no matches)": call("search", pattern="--help"),
        "gone does not exist": call("search", pattern="a", path="gone"),
        "lost does not exist": call("list_files", path="lost"),
    }
    found = results(loop, {"a.txt": "a(a", "c.bin": "\0"}, *mistakes.values())
    assert [words for words, text in zip(mistakes, found, strict=True) if words not in text] == []


def test_file_tools_cannot_leave_the_workspace(loop, tmp_path):
    (secret := tmp_path / "outside" / "secret.txt").parent.mkdir()
    secret.write_text("classified")
    steps = [call("bash", command=f"ln -s {secret.parent} folder; ln -s {secret} file"), call("search", pattern="cla")]
    for path in (str(secret), "folder/secret.txt", "file", "../" * 20 + str(secret)):
        steps += [call(name, path=path) for name in ("read_file", "list_files")]
        steps += [call("write_file", path=path, content=""), call("search", pattern="cla", path=path)]
        steps += [call("edit_file", path=path, old_string="cla", new_string="")]
    _, searched, *refused = results(loop, {}, *steps)
    assert (searched, secret.read_text()) == ("(no matches)", "classified")
    assert all("outside the workspace" in text for text in refused)


def test_an_edit_keeps_the_encoding_and_the_line_ends(loop):
    edit = call("edit_file", path="a", old_string="a\nb", new_string="c\nd", replace_all=True)
    ran = loop.run([edit, "Done."], {"a": b"\xe9\r\na\r\nb\r\na\r\nb\r\n"})
    assert ran.workspace.read_bytes("a") == b"\xe9\r\nc\r\nd\r\nc\r\nd\r\n"


def test_a_long_file_is_read_in_parts_that_fit_together(loop):
    files = {"a": "".join(f"{number}\n" for number in range(1, 7000))}
    text, _, advice = results(loop, files, call("read_file", path="a"))[0].rpartition("\n")
    rest = results(loop, files, call("read_file", path="a", offset=advice.partition("offset=")[2].rstrip(".]")))[0]
    assert f"{text}\n{rest}" == files["a"]


@pytest.mark.parametrize("mode", ["ask", "plan"])
def test_ask_and_plan_only_read(loop, mode):
    ran = loop.run([call("write_file", path="a", content=""), "Answer."], mode=mode)
    assert ran.requests[0].tools == ran.transcript.tools == ["read_file", "list_files", "search"]
    assert (ran.files, ran.result.output) == ({}, "Answer.")
    assert ("`steps`" in ran.requests[0].history[0]["content"]) == (mode == "plan")


def test_extra_tools_are_offered_and_cannot_void_a_trial(loop):
    tool = Tool("halve", "Halves.", {"type": "object"}, lambda given: str(given["n"] / 2))
    found = results(loop, {}, call("halve", n=3), call("halve"), tools=(tool,))
    assert (found, loop.server.requests[0].tools[-1]) == (["1.5", "Error: KeyError: 'n'"], "halve")


def test_turns_are_capped(loop):
    ran = loop.run([call("list_files")], turns=3)
    assert (ran.result.stop, ran.transcript.turns, len(ran.requests)) == ("max-turns", 3, 3)


def test_a_command_cannot_outlast_the_agents_time(loop):
    late = Say(calls=[("bash", {"command": "sleep 500", "timeout": 900}), ("write_file", {"path": "a", "content": ""})])
    ran = loop.run([late], clock=Clock(0.5))
    assert (ran.result.stop, ran.files) == ("timeout", {})


def test_the_transcript_is_saved_as_it_grows_without_the_key(loop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", 'dummy"key-123')
    seen = []

    def script(request):
        if request.turn:
            seen.append(json.loads((loop.folder / "trial" / "trajectory.json").read_text()))
        return "Done." if request.turn else call("read_file", path="a")

    saved = loop.run(script, {"a": os.environ["OPENAI_API_KEY"]}).saved
    assert seen[0]["steps"][-1]["tool_calls"][0]["arguments"] == {"path": "a"}
    assert saved["steps"][2]["observation"]["results"] == [{"source_call_id": "call_1_0", "content": "[redacted]"}]
    assert (saved["final_metrics"]["total_prompt_tokens"], saved["steps"][3]["message"]) == (200, "Done.")
