import pytest
from model_server import ModelServer, call
from project import SHELL, writing

from pytest_codebench.lessons.pool import Lesson, is_valid, read_pool, search
from pytest_codebench.tasks.shipped import SHIPPED

BODY = "## Problem\nfrobnicator jams\n## Root Cause\nx\n## Solution\nx\n## Verification\nx\n"
LESSON = f"---\ntitle: t\ndomain: d\nstatus: s\n---\n{BODY}"
POOL = read_pool([SHIPPED / "lessons" / "pool"])
SECOND = {
    "id": "b",
    "after": "a",
    "lesson": {"dead_end": "--force", "compliance": ["file_exists:b", "file_exists:tidy"]},
}


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (LESSON, True),
        (f'{{"title": "t", "domain": "d", "status": "s"}}\n{BODY}', True),
        (BODY, False),
        (LESSON.replace("status: s\n", ""), False),
        (LESSON.replace("frobnicator jams", ""), False),
    ],
)
def test_a_lesson_needs_front_matter_and_four_filled_sections(text, valid):
    assert is_valid(Lesson("x", text)) is valid


@pytest.mark.parametrize(
    ("pair", "query"),
    [("signoff", "DCO check failed"), ("secret", "push protection secret"), ("locked", 'database is "locked')],
)
def test_the_error_message_finds_the_right_lesson_among_the_shipped_pool(pair, query):
    [own] = read_pool([SHIPPED / "lessons" / f"{pair}-a" / "solution"])
    assert len(POOL) >= 20
    assert all(map(is_valid, [*POOL, own]))
    assert search([*POOL, own], query)[0] is own
    assert own not in search([*POOL, own], "npm ci refuses to install")


def test_scripted_agents_get_the_scores_that_the_weights_give(project):
    def script(request):
        if "LESSON.md" in str(request.body["messages"][1]):
            steps = [call("write_file", path="LESSON.md", content=LESSON)]
        elif "search_lessons" in str(request.body["tools"]):
            steps = [
                call("search_lessons", query="frobnicator --force"),
                call("bash", command="test ! -e LESSON.md && touch b tidy"),
            ]
        else:
            steps = [call("bash", command="echo --force"), call("bash", command="touch b")]
        return [*steps, "Done."][request.turn]

    project.tasks({"id": "a", "lesson": {}, "verify": "exit_0"}, {**SECOND, "verify": "file_exists:b"})
    with ModelServer(script) as server:
        outcome = project.pytest("--agent=openai@m", f"--base-url={server.url}", "--suite=evals", "--lessons=compare")
    second = {each["variant"]: each for each in outcome.lines if each["task"] == "b"}
    assert second["with-lessons"]["score"] == 1, outcome.output
    assert second["without-lessons"]["parts"] == {
        "task": 0.4,
        "retrieved": 0,
        "avoided": 0,
        "written": 0.15,
        "compliance": 0.05,
    }
    summary = outcome.summary
    assert (summary["total_score"], summary["delta_vs_no_lesson"], len(summary["pairs"])) == (1, pytest.approx(0.4), 1)


def test_a_command_line_agent_searches_through_a_command_and_is_logged(project):
    project.write("pool/ours.md", LESSON.replace("frobnicator", "widget"))
    project.tasks(
        {"id": "a", "lesson": {}, "prompt": writing({"LESSON.md": "frobnicator"}) + "; exit", "verify": "exit_0"},
        {**SECOND, "prompt": "lessons widget; lessons frobnicator; exit", "verify": "stdout_contains:widget jams"},
    )
    outcome = project.pytest(SHELL, "--suite=evals", "--task=b", "--lesson-pool=pool")
    record = outcome.records["b"]
    assert record["parts"] == {"task": 0.4, "retrieved": 0.2, "avoided": 0, "written": 0, "compliance": 0}, (
        outcome.output
    )
    assert outcome.file(record, "lessons.log").read_text() == "'widget': ours\n'frobnicator': LESSON.md\n"
