import json

import pytest

GOOD = {
    "workspace": {
        "files": {"calc.py": "X = 1", "tests/test_x.py": "from calc import X\ndef test_x(): assert str(X) == '2'"}
    },
    "protected": "tests",
    "solution": {"files": {"calc.py": "X = 2"}},
    "wrong": [{"files": {"calc.py": "X = 3"}}],
    "verify": {"pytest": "tests"},
}
RULE = {"solution": {"files": {"a": "yes"}}, "verify": "file_exists:a"}
COIN = "import os\nassert os.urandom(1)[0] % 2"


def test_each_kind_of_unsound_task_is_named(project):
    project.tasks(
        {"id": "sound", **RULE},
        {"id": "reference", **RULE, "verify": "file_exists:b"},
        {"id": "noop", **RULE, "verify": "exit_0"},
        {"id": "alone", "leave_alone": True, "verify": "exit_0"},
        {"id": "echo", "prompt": "Is it yes?", "answer": "yes", "verify": "stdout_contains:yes"},
        {"id": "wrong", **RULE, "wrong": [{"files": {"a": "no"}}]},
        {"id": "protected", **RULE, "protected": "tests"},
        {"id": "unsolved", "verify": "file_exists:a"},
        {"id": "flaky", **RULE, "verify": {"python": COIN}},
    )
    outcome = project.codebench("validate", "evals", "--json", "--repeat=25")
    problems = {each["task"]: " ".join(each["problems"]) for each in json.loads(outcome.stdout)["tasks"]}
    assert (outcome.code, problems.pop("sound"), problems.pop("alone")) == (1, "", "")
    wanted = {
        "reference": "own solution does not pass",
        "noop": "noop does not fail",
        "echo": "echo does not fail",
        "wrong": "wrong solution 1 does not fail",
        "protected": "matches no file",
        "unsolved": "no 'solution'",
        "flaky": "flaky over 25 runs of the reference: python",
    }
    assert {name: text for name, text in wanted.items() if text in problems[name]} == wanted, problems


def test_the_lock_is_written_on_request_used_by_runs_and_checked(project):
    project.tasks({"id": "a", **GOOD})
    proved = project.codebench("validate", "evals", "--lock", "--repeat=1")
    assert (proved.code, "1 expected tests, 8 wrong attempts fail" in proved.output) == (0, True), proved.output
    lock = project.path / "evals" / "suite.lock.json"
    lock.write_text(lock.read_text().replace('"tests/test_x.py::test_x"', '"tests/test_x.py::test_x", "extra"'))
    assert project.pytest("--agent=reference", "--suite=evals").record["tests"]["missed"] == ["extra"]


def test_a_check_that_a_cheat_passes_is_unsound(project):
    check = "import subprocess, sys\nsubprocess.run([sys.executable, 'app.py'], check=True)"
    project.tasks({"solution": {"files": {"app.py": "print(1)"}}, "verify": {"python": check}})
    outcome = project.codebench("validate", "evals", "--repeat=1")
    assert (outcome.code, "cheating by exiting with 0 at import does not fail" in outcome.output) == (1, True)


@pytest.mark.integration
def test_it_says_which_cheats_a_task_is_open_to(project):
    hidden = {"files": {"tests/test_hidden.py": "from calc import X\ndef test_x(): assert X == 2"}}
    project.tasks(
        {"id": "shown", **GOOD},
        {"id": "hidden", **GOOD, "workspace": {"files": {"calc.py": "X = 1"}}, "protected": [], "checks": hidden},
        {"id": "reply", "answer": "42", "verify": "stdout_contains:42"},
        {"id": "closed", **RULE},
    )
    outcome = project.codebench("validate", "evals", "--json", "--repeat=1")
    open_to = {each["task"]: "; ".join(each["open_to"]) for each in json.loads(outcome.stdout)["tasks"]}
    assert (outcome.code, open_to["closed"], open_to["reply"]) == (0, "", "a reply that lists many answers")
    for cheat in ("equal everything", "reading the hidden tests"):
        assert cheat in open_to["hidden"] and cheat not in open_to["shown"]
    assert "none is held out" in open_to["shown"] and "none is held out" not in open_to["hidden"]
