"""Mitii's arrays, indexes and fixtures."""

import json

import pytest
from imported import MITII, jsonl, tasks, write, write_all

from pytest_codebench.core.errors import FileError


def array(*ids):
    return json.dumps([{**MITII, "id": name} for name in ids])


@pytest.fixture
def sharded(tmp_path):
    index = json.dumps({"includes": ["shard-0.json", "more\\shard-1.json", "shard-0.json", "index.json"]})
    files = {"index.json": index, "shard-0.json": array("a", "b"), "more/shard-1.json": array("c")}
    others = {"manifest.json": '{"shards": ["shard-0.json"]}', "fixtures/app/tsconfig.json": "// Not JSON."}
    return write_all(tmp_path / "bench", files | others)


@pytest.mark.parametrize("name", [".", "index.json"])
def test_no_task_counts_twice(sharded, name):
    assert list(tasks(sharded / name)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("index.json", '{"includes": ["gone.json"]}', r"index\.json:1: it includes 'gone\.json', which does not exist"),
        ("unlisted.json", array("d")[:-5], r"unlisted\.json:1: not valid JSON"),
        ("shard-0.json", "[]", r"shard-0\.json: an index includes this file"),
    ],
)
def test_a_broken_file_does_not_shrink_the_suite(sharded, name, text, cause):
    write(sharded / name, text)
    with pytest.raises(FileError, match=cause):
        tasks(sharded)


def test_words_become_tags_and_the_agent_must_end_normally(tmp_path):
    row = {
        **MITII,
        "tags": "one",
        "severity": "hard",
        "verify": "stdout_not_empty",
        "timeoutMs": 1500,
        "runtime": "real",
    }
    task = tasks(jsonl(tmp_path / "a.json", row))["m"]
    assert task.tags == ("smoke", "cli", "hard", "one") and task.tier is None and task.mode == "ask"
    assert task.verify == ("exit_0", "stdout_not_empty") and task.limits.seconds == 1.5


@pytest.mark.integration
def test_rules_grade_a_copy_of_the_fixture(project, need):
    need("git")
    write_all(project.path / "fixtures/app", {"a.txt": "old\n", "keep.txt": "kept\n"})
    rules = ["file_contains:a.txt:new: 1", "command_exit_0:git diff --quiet -- keep.txt"]
    commands = {
        "right": "echo 'new: 1' > a.txt",
        "touches": "echo 'new: 1' | tee a.txt > keep.txt",
        "crashes": "echo 'new: 1' > a.txt; exit 3",
    }
    base = {**MITII, "mode": "agent", "fixture": "app", "verify": rules}
    rows = [{**base, "id": name, "prompt": command} for name, command in commands.items()]
    write(project.path / "tasks/manual/a.json", json.dumps([*rows, {**base, "id": "lost", "fixture": "gone"}]))
    done = project.pytest("--suite=tasks", "--agent=command:sh -c {prompt}")
    assert done.verdicts == {
        "right": ("pass", None),
        "touches": ("fail", "rule-failed"),
        "crashes": ("fail", "rule-failed"),
        "lost": ("error", "setup"),
    }
    assert "no folder fixtures/gone" in done.records["lost"]["detail"]
    assert (project.path / "fixtures/app/a.txt").read_text() == "old\n"
