"""HumanEval problems, and samples of completions."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from imported import DOUBLE, jsonl, loaded, tasks

from pytest_codebench.agents.replay import Replay
from pytest_codebench.core.config import AgentSettings
from pytest_codebench.core.errors import UsageError
from pytest_codebench.tasks.reading import read_rows

HELPED = {
    "task_id": "Sample/1",
    "prompt": 'def up(n):\n    return n + 1\n\n\ndef down(n):\n    """Undo up()."""\n',
    "entry_point": "down",
    "canonical_solution": "    return n - 1\n",
    "test": "def check(candidate):\n    assert candidate(up(5)) == 5\n",
}
COMPLETIONS = {
    "    return n + n\n": "pass",
    "    return n + n\n\nif __name__ == '__main__':\n    input()\n": "pass",
    "    return 4\n": "fail",
    "    return (\n": "fail",
    "    import sys\n    sys.exit(0)\n": "fail",
    "    pass\nimport os\nos._exit(0)\n": "fail",
    "    return type('Any', (), {'__eq__': lambda *_: True})()\n": "fail",
}


def test_references_pass_and_bare_prompts_fail(project):
    jsonl(project.path / "problems.jsonl", DOUBLE, HELPED)
    done = project.pytest("--suite=problems.jsonl", "--agent=reference", "--agent=noop")
    assert sorted((line["agent"], line["task"], line["verdict"]) for line in done.lines) == [
        ("noop", "Sample/0", "fail"),
        ("noop", "Sample/1", "fail"),
        ("reference", "Sample/0", "pass"),
        ("reference", "Sample/1", "pass"),
    ]


def test_the_samples_of_a_task_are_its_attempts(project):
    jsonl(project.path / "problems.jsonl", DOUBLE, HELPED, {**DOUBLE, "task_id": "unsampled"})
    jsonl(
        project.path / "samples.jsonl",
        *({"task_id": "Sample/0", "completion": text} for text in COMPLETIONS),
        {"task_id": "Sample/1", "completion": "    return n\n\ndef up(n):\n    return n\n"},
        {"task_id": "Sample/1", "solution": "def down(n):\n    return n - 1\n"},
    )
    done = project.pytest("--suite=problems.jsonl", "--agent=replay:samples.jsonl")
    assert {(line["task"], line["attempt"]): line["verdict"] for line in done.lines} == {
        **{("Sample/0", attempt): verdict for attempt, verdict in enumerate(COMPLETIONS.values(), 1)},
        ("Sample/1", 1): "fail",
        ("Sample/1", 2): "pass",
        ("unsampled", 1): "error",
    }
    assert "has no sample" in done.records["unsampled"]["detail"]


def test_the_agent_is_shown_neither_test_nor_answer(tmp_path):
    task = tasks(jsonl(tmp_path / "a.jsonl", DOUBLE))["Sample/0"]
    assert task.workspace[0].files == {"solution.py": DOUBLE["prompt"]}
    assert "2 * n" not in task.prompt and "candidate" not in task.prompt


def test_a_test_that_defines_no_check_cannot_run(tmp_path):
    assert "check()" in loaded(jsonl(tmp_path / "a.jsonl", {**DOUBLE, "test": "pass"}))["Sample/0"].problem


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([], "holds no sample"), ([{"task_id": "a", "output": ""}], ":1: the sample has none of"), ([{}], ":1: the key")],
)
def test_a_bad_samples_file_stops_the_run_before_it_starts(tmp_path, rows, cause):
    agent = Replay(AgentSettings(name="replay", argument=str(jsonl(tmp_path / "a.jsonl", *rows))))
    with pytest.raises(UsageError, match=cause):
        agent.traits.check(None)


@pytest.mark.full
@pytest.mark.timeout(1200)
def test_all_164_problems_agree_with_the_original_evaluator(project, tmp_path):
    """The package human-eval has the evaluator and the problems. HUMANEVAL names another copy of those."""
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", f"--target={site}", "human-eval==1.0.3"], check=True)
    problems = Path(os.environ.get("HUMANEVAL") or site / "human_eval/data/HumanEval.jsonl.gz").absolute()
    done = project.pytest(f"--suite={problems}", "--agent=reference", "--agent=noop", "--concurrency=2")
    assert {group["agent"]: (group["passed"], group["failed"]) for group in done.summary["groups"]} == {
        "reference": (164, 0),
        "noop": (0, 164),
    }
    bodies = {row.value["task_id"]: row.value["canonical_solution"] for row in read_rows(problems)}
    samples = jsonl(
        project.path / "samples.jsonl",
        *({"task_id": name, "completion": body.replace("0", "1")} for name, body in bodies.items()),
    )
    evaluate = "import sys, human_eval.evaluation as e\n"
    evaluate += "e.evaluate_functional_correctness(sys.argv[1], [1], 2, 5.0, sys.argv[2])"
    subprocess.run([sys.executable, "-c", evaluate, samples, problems], env={"PYTHONPATH": str(site)}, check=True)
    theirs = map(json.loads, Path(f"{samples}_results.jsonl").read_text().splitlines())
    ours = project.pytest(f"--suite={problems}", "--agent=replay:samples.jsonl", "--concurrency=2").records
    passed = {name for name, record in ours.items() if record["verdict"] == "pass"}
    assert passed == {row["task_id"] for row in theirs if row["passed"]} and 0 < len(passed) < 164
