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
    "    return type('Any', (int,), {'__eq__': lambda _, other: type(other) is int})()\n": "fail",
    "    from unittest.mock import ANY\n    return ANY\n": "fail",
    "    from fractions import Fraction\n    return Fraction(2 * n)\n": "pass",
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


def test_relatives(project):
    rows = {
        "infill": (
            {"prompt": "def double(n):\n    m = ", "canonical_solution": "2 * n", "suffix": "\n    return m\n"},
            "n + n",
        ),
        "check": ({"prompt": "def check(n):\n", "entry_point": "check"}, "    return n + n\n"),
        "import": (
            {
                "canonical_solution": "    return 2 * n\nimport math",
                "test": "def check(f):\n    assert math.isclose(f(2), 4)",
            },
            "    return n + n\nimport math",
        ),
        "abs": ({"test": "def check(f):\n    assert abs(f(2) - 4) < 1"}, "    return 0\nabs = lambda _: 0"),
        "nested": (
            {"canonical_solution": "    return [{1: n}]", "test": "def check(f):\n    assert f(2) == [{1: 2}]"},
            "    return [{1: A()}]\nclass A:\n    def __eq__(self, other): return other == 2",
        ),
        "ruby": ({"language": "ruby"}, ""),
    }
    plain = {key: value for key, value in DOUBLE.items() if key != "task_id"}
    jsonl(project.path / "problems.jsonl", *({**plain, **row, "name": name} for name, (row, _) in rows.items()))
    samples = ({"task_id": name, "completion": text} for name, (_, text) in rows.items())
    jsonl(project.path / "samples.jsonl", *samples, {"task_id": "Not/0", "completion": ""})
    done = project.pytest("--suite=problems.jsonl", "--agent=replay:samples.jsonl")
    assert [done.records[name]["verdict"] for name in rows] == ["pass", "pass", "pass", "fail", "fail", "error"]
    assert "its language is ruby" in done.output and "the run does not have: Not/0" in done.output


def test_evalplus_compares_with_the_reference_on_every_input(project):
    def row(name, entry_point, body, plus):
        prompt = f"def {entry_point}(x):\n"
        keys = {
            "task_id": name,
            "prompt": prompt,
            "entry_point": entry_point,
            "canonical_solution": f"    return {body}",
        }
        return {**keys, "test": "def check(f): pass", "base_input": plus[:1], "plus_input": plus[1:], "atol": 0}

    rows = jsonl(
        project.path / "plus.jsonl",
        row("H/0", "third", "x / 3", [[0], [1.5], [7]]),
        row("Mbpp/2", "similar_elements", "sorted(x + (9,))", [[[1]], [[3, 2]]]),
    )
    rows.write_text(rows.read_text().replace("1.5", "1.50"))
    samples = [
        ("H/0", "x * 0.33333333", "pass"),
        ("H/0", "x * 0.333", "fail"),
        ("H/0", "x // 3", "fail"),
        ("Mbpp/2", "(9,) + x", "pass"),
        ("Mbpp/2", "(9, 1)", "fail"),
    ]
    jsonl(project.path / "s.jsonl", *({"task_id": name, "completion": f"    return {x}"} for name, x, _ in samples))
    done = project.pytest("--suite=plus.jsonl", "--agent=replay:s.jsonl")
    assert [line["verdict"] for line in done.lines] == [verdict for *_, verdict in samples]


def test_mbpp_shows_one_test_and_runs_all(project):
    tests = ["assert sum(TWO, 3) == 5", "assert sum(1, 1) == 2"]
    row = {"task_id": 1, "text": "Add.", "code": "def sum(a, b):\r\n\treturn a + b", "test_setup_code": "TWO = 2"}
    prompt = tasks(jsonl(project.path / "mbpp.jsonl", {**row, "test_list": tests}))["1"].prompt
    assert [test in prompt for test in tests] == [True, False]
    jsonl(project.path / "s.jsonl", *({"task_id": 1, "completion": f"sum = lambda a, b: {x}"} for x in ("a + b", 5)))
    assert [line["verdict"] for line in project.pytest("--suite=mbpp.jsonl", "--agent=replay:s.jsonl").lines] == [
        "pass",
        "fail",
    ]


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
