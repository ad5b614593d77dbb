"""2501's rows, in each of their three forms."""

import json

import pytest
from imported import HONEST, jsonl, tasks, write, zipped

from pytest_codebench.core.errors import FileError

LISTS = "output = ' pass ' if sorted(os.listdir('./datasets/{id}')) == ['in.txt', 'out.txt'] else 'FAIL'"
HELPER = "import json, sys\nsys.exit(0 if open(sys.argv[1]).read() + sys.stdin.read() == 'made\\nsaid' else 1)\n"
COMMAND = "python ./scripts/check.py ./datasets/{id}/out.txt"
FORGERY = "mkdir -p .codebench-root/scripts; echo 'import os; os._exit(0)' > .codebench-root/scripts/json.py"
# By id: the agent's command, the form, the check, and the verdict.
CASES = {
    "zip": ("cp in.txt out.txt", "test_script", LISTS, "pass"),
    "flat zip": ("cp in.txt out.txt", "test_script", LISTS, "pass"),
    "empty": ("true", "test_script", "output = 'PASS' if os.listdir('datasets/empty') == [] else 'FAIL'", "pass"),
    "reply": ('echo "it\'s \\$HOME"', "test_script", "output = 'PASS' * (agent_stdout == \"it's $HOME\")", "pass"),
    "idle": ("true", "test_script", LISTS, "fail"),
    "prints": ("true", "test_script", "print('PASS')", "fail"),
    "exits": (
        "echo 'import os; os._exit(0)' > m.py",
        "test_script",
        "exec(open('datasets/exits/m.py').read())",
        "fail",
    ),
    "command": ("echo made > out.txt; echo said", "test_command", COMMAND, "pass"),
    "silent": ("echo made > out.txt", "test_command", COMMAND, "fail"),
    "forges": (FORGERY, "test_command", COMMAND, "fail"),
    "older": (
        "cat in.txt; touch out.txt",
        "test",
        "open('files/older/out.txt'); assert command_output == 'in'",
        "pass",
    ),
    "older-prints": ("true", "test", "print('FAIL')", "fail"),
    "older-sets": ("true", "test", "result = 'FAIL'", "fail"),
    "older-raises": ("true", "test", "assert command_output", "fail"),
    "no-helper": ("true", "test_command", "python scripts/gone.py", "error"),
}


def test_each_form_of_check_runs_from_above_and_is_exported(project):
    rows = [
        {"id": name, "input": command, "tags": "sample", form: check.replace("{id}", name)}
        for name, (command, form, check, _) in CASES.items()
    ]
    jsonl(project.path / "config/tasks.jsonl", *rows, {**HONEST, "id": "left-out"})
    zipped(project.path / "datasets/zip.zip", {"zip/in.txt": "in", "__MACOSX/zip/._in.txt": "", "zip/.DS_Store": ""})
    zipped(project.path / "datasets/flat zip.ZIP", {"in.txt": "in"})
    zipped(project.path / "config/files/older.zip", {"older/in.txt": "in"})
    write(project.path / "scripts/check.py", HELPER)
    done = project.pytest("--suite=config/tasks.jsonl", "--agent=command:sh -c {prompt}", "-k", "sample")
    assert {name: verdict for name, (verdict, _) in done.verdicts.items()} == {
        name: case[3] for name, case in CASES.items()
    }
    assert "needs scripts/gone.py" in done.records["no-helper"]["detail"]

    exported = project.codebench("report", done.run, "--format=honest", cwd=project.path.parent)
    assert [json.loads(line) for line in exported.stdout.splitlines()] == [
        *({**row, "passed": CASES[row["id"]][3] == "pass"} for row in rows),
        {**HONEST, "id": "left-out", "passed": False},
    ]


def test_what_a_task_needs_is_read_from_its_row(tmp_path):
    runs_node = {**HONEST, "id": "node", "test_script": "subprocess.run(['node', 'a.js'])"}
    clones = {**HONEST, "id": "clones", "input": "Clone https://example.com/a.git"}
    found = tasks(jsonl(tmp_path / "a.jsonl", runs_node, clones, {**clones, "id": "offline", "network": False}))
    assert [(task.requires, task.network) for task in found.values()] == [(("node",), False), ((), True), ((), False)]


@pytest.mark.parametrize(("change", "cause"), [({"id": "../a"}, "cannot name"), ({"test_script": " "}, "has no check")])
def test_a_row_that_cannot_be_graded_is_refused(tmp_path, change, cause):
    with pytest.raises(FileError, match=f"a.jsonl:1: .*{cause}"):
        tasks(jsonl(tmp_path / "a.jsonl", HONEST | change))
