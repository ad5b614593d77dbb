"""The commands on each format's page, on a small file of that format."""

import json

import pytest
from containers import engine
from harbor_tasks import task
from imported import DOUBLE, HONEST, INSTANCE, LESSON, MITII, jsonl, write
from manual import run_examples
from test_exercism import exercise
from test_lesson_pairs import SECOND
from test_skill_evals import skill
from test_swebench import BROKEN, FIXED, NEW_TESTS, OLD_TESTS, Repository

pytestmark = pytest.mark.integration


def test_humaneval(project):
    jsonl(project.path / "HumanEval.jsonl.gz", DOUBLE)
    jsonl(project.path / "samples.jsonl", {"task_id": DOUBLE["task_id"], "completion": "    return n + n\n"})
    run_examples(project, "formats/humaneval")


def test_exercism(project):
    exercise(project.path / "polyglot-benchmark", "python")
    run_examples(project, "formats/exercism")


def test_harbor(project):
    with engine("podman") as found:
        task(project.path / "path/to/tasks/one", "", found.busybox)
        run_examples(project, "formats/harbor")


def test_harbor_export(project):
    run_examples(project, "formats/harbor-export")


def test_skill_evals(project):
    skill(project.path / "path/to/skill", {"prompt": "Write.", "expected_output": "A haiku."})
    run_examples(project, "formats/skill-evals")


def test_honest(project):
    jsonl(project.path / "honest_benchmark/config/honest_benchmark.jsonl", HONEST)
    run_examples(project, "formats/honest")


def test_lesson_pairs(project):
    for row in (LESSON, SECOND):
        write(project.path / f"MisakaNet/tasks/reuse/{row['name']}.json", json.dumps(row))
    run_examples(project, "formats/lesson-pairs")


def test_mitii(project):
    write(project.path / "Mitii/tools/benchmark/tasks/enterprise/ask.json", json.dumps([MITII]))
    run_examples(project, "formats/mitii")


def test_swebench(project):
    project.write("codebench.toml", '[repos."demo/calc"]\ngit = "clone"\n')
    clone = Repository(project.path / "clone")
    base = clone.commit({"calc.py": BROKEN, "tests/test_calc.py": OLD_TESTS})
    fix, tests = clone.diff({"calc.py": FIXED}), clone.diff({"tests/test_calc.py": NEW_TESTS})
    jsonl(project.path / "rows.jsonl", {**INSTANCE, "base_commit": base, "patch": fix, "test_patch": tests})
    jsonl(project.path / "predictions.jsonl", {"instance_id": INSTANCE["instance_id"], "model_patch": fix})
    run_examples(project, "formats/swebench")
