import json

import pytest
from model_server import ModelServer, by_turn, call
from sample_runs import record, run_of

from pytest_codebench.reports import dashboard, markdown, terminal
from pytest_codebench.runs.diagnosis import diagnose
from pytest_codebench.runs.summary import summarize

EDIT = call("write_file", path="a", content="one\ntwo\n")
SCRIPTS = {
    "asked-a-question": by_turn("Should it be `a` or `b`?"),
    "looping": by_turn(call("list_files")),
    "missing-program": by_turn(call("bash", command="no-such-compiler a.c"), "I cannot build it."),
    "never-ran-tests": by_turn(EDIT, "Done."),
}


@pytest.mark.integration
def test_four_causes_over_forty_trials_come_out_as_four_groups(project):
    project.tasks(
        *({"id": f"{n}-{cause}", "prompt": cause, "verify": "file_exists:b"} for n in range(10) for cause in SCRIPTS)
    )

    def script(request):
        return next(SCRIPTS[cause] for cause in SCRIPTS if cause in json.dumps(request.history))(request)

    with ModelServer(script) as server:
        run = project.pytest("--agent=openai@m", f"--base-url={server.url}", "evals", "--max-turns=5", "-s")
    (group,) = run.summary["groups"]
    assert {each["cause"]: each["tasks"] for each in group["causes"]} == {
        cause: [f"{n}-{cause}" for n in range(10)] for cause in SCRIPTS
    }
    assert [run.records[f"0-{cause}"]["lines_changed"] for cause in SCRIPTS] == [0, 0, 0, 2]
    assert "[0-missing-program, openai@m] turn 1, bash: no-such-compiler a.c" in run.output


def steps(*calls, said="Done."):
    return [
        *(
            {
                "source": "agent",
                "message": "",
                "tool_calls": [{"tool_call_id": "1", "function_name": "bash", "arguments": {"command": command}}],
                "observation": {"results": [{"source_call_id": "1", "content": result}]},
            }
            for command, result in calls
        ),
        {"source": "agent", "message": said},
    ]


TESTED = ("python -m pytest -q", "3 passed\n[exit code 0]")


@pytest.mark.parametrize(
    ("transcript", "fields", "diagnosis"),
    [
        (steps(TESTED), {}, "wrong-answer"),
        (steps(TESTED, said="Fixed. Anything else?"), {}, "wrong-answer"),
        (steps(("python x", "sh: 1: python: not found"), TESTED), {}, "wrong-answer"),
        (steps(*(each for n in range(6) for each in ((f"edit {n}", ""), TESTED))), {}, "wrong-answer"),
        (steps(("npm run test", "2 failing\n[exit code 1]")), {}, "left-tests-failing"),
        (
            steps(("a", "Error: no such file"), ("b", "Error: no such file")),
            {"lines_changed": 0},
            "tool-errors no-change",
        ),
        (steps(*[("ls", ""), ("cat a", "")] * 3), {"stop": "max-turns"}, "looping out-of-turns never-ran-tests"),
        (steps(), {"mode": "ask", "lines_changed": 0}, "wrong-answer"),
        (steps(), {}, "wrong-answer"),
        (steps(), {"reason": "patch-rejected", "stop": "error"}, "patch-rejected"),
        (steps(TESTED), {"reason": "regression"}, "broke-other-tests"),
    ],
)
def test_signs(transcript, fields, diagnosis):
    failed = record("t", "fail", **{"lines_changed": 3, "stop": "done", **fields})
    assert " ".join(diagnose(failed, transcript)) == diagnosis


def missing(task, agent, *tests, **fields):
    return record(task, "fail", agent=agent, tests=(5 - len(tests), 5), missed=tests, **fields)


RECORDS = [
    *(missing("unfair", "a", "test_wording", "test_x", diagnosis=["looping"]), missing("unfair", "b", "test_wording")),
    record("unfair", agent="reference"),
    *(missing("solved", "a", "test_x", diagnosis=["looping"]), record("solved", agent="b")),
    *(missing("varied", "a", "test_y"), missing("varied", "b", "test_z")),
    *(missing("hard", agent, *"vwxyz") for agent in "ab"),
    *(missing("untried", agent, "test_y", diagnosis=["no-change"]) for agent in "ab"),
]


def test_only_a_test_that_every_agent_failed_makes_a_task_likely_unfair():
    assert [(each.task, each.tests) for each in summarize(run_of(RECORDS)).likely_unfair] == [
        ("unfair", ("test_wording",))
    ]


@pytest.mark.parametrize(
    "render", [lambda run: terminal.render(run, width=120, color=False), markdown.render, dashboard.render]
)
def test_every_report_groups_failures_and_names_unfair_tasks(render):
    page = render(run_of(RECORDS))
    assert "it kept repeating the same calls" in page
    assert "unfair, solved" in page.partition("most missed")[2]
    assert "s: unfair: all 2 trials missed test_wording" in page
