"""Follow-ups, from a task file and from a Python test."""

from model_server import ModelServer, by_turn, call
from project import SHELL

TALK = by_turn("Which name?", call("write_file", path="a.txt", content="marmot"), "Written.", "You are welcome.")


def run(project, *arguments):
    with ModelServer(TALK) as server:
        return project.pytest("--agent=openai", f"--base-url={server.url}", *arguments), server.requests


def test_follow_ups_keep_the_history_and_share_one_limit(project):
    task = {"followups": ["Marmot.", "Thanks."], "verify": "file_contains:a.txt:marmot"}
    project.tasks({"id": "whole", **task}, {"id": "short", "limits": {"turns": 1}, **task})
    outcome, requests = run(project, "evals", SHELL)
    whole, refused, short, _ = outcome.lines
    assert (whole["verdict"], whole["turns"], short["stop"], len(requests)) == ("pass", 4, "max-turns", 5)
    said = [entry["content"] for entry in requests[3].history[1:] if entry["role"] != "tool" and entry["content"]]
    assert said == ["Do it.", "Which name?", "Marmot.", "Written.", "Thanks."]
    assert (refused["verdict"], "cannot take follow-ups" in refused["detail"]) == ("error", True)


def test_a_python_test_goes_on_with_the_conversation(project):
    tests = """
        def test_talk(workspace, agent, verifier):
            with agent.conversation(workspace) as chat:
                assert chat.say("Write a name.").output == "Which name?"
                assert not chat.workspace.exists("a.txt")
                assert chat.say("Marmot.").output == "Written."
                assert chat.workspace.read("a.txt") == "marmot"
            verifier.check(workspace, "file_contains:a.txt:marmot")

        def test_disappointed(workspace, agent):
            with agent.conversation(workspace) as chat:
                assert chat.say("Write a name.").output == "Done."

        def test_too_long(workspace, agent):
            with agent.conversation(workspace) as chat:
                assert [chat.say("Go on.").stop for _ in range(5)] == ["done"] * 2 + ["max-turns"] * 3
    """
    project.write("test_talk.py", tests)
    outcome, requests = run(project, "--max-turns=3")
    ends = [(record["verdict"], record["turns"]) for record in outcome.lines]
    assert ends == [("pass", 3), ("fail", 1), ("pass", 3)], outcome.output
    assert [entry["content"] for entry in requests[1].history[1:]] == ["Write a name.", "Which name?", "Marmot."]
