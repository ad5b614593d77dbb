import pytest
from project import SHELL


def tier(number, prompt, **more):
    earlier = {f"{n}.txt": "reference" for n in range(1, number)}
    own = {"solution": {"files": {f"{number}.txt": "reference"}}, "verify": f"file_exists:{number}.txt"}
    return {"id": f"t{number}", "tier": number, "prompt": prompt, "workspace": {"files": earlier}, **own, **more}


@pytest.mark.parametrize("how", [["-n2"], ["--concurrency=4"]])
def test_continuous_carries_the_agents_own_work_and_gives_nothing_for_free(project, how):
    planted = {"files": {"1.txt": "bug", "2.txt": "reference", "3.txt": "reference"}}
    project.tasks(
        tier(1, "echo mine > 1.txt"),
        tier(2, "grep mine 1.txt && touch 2.txt 3.txt"),
        tier(3, "false"),
        tier(4, "grep bug 1.txt && test ! -s 2.txt && touch 4.txt", workspace=planted),
    )
    outcome = project.pytest(SHELL, "--suite=evals", "--continuous", "--repeat=2", "-k", "t4", *how)
    verdicts = sorted((each["task"], each["verdict"]) for each in outcome.lines)
    assert verdicts == sorted([("t1", "pass"), ("t2", "pass"), ("t3", "skipped"), ("t4", "pass")] * 2), outcome.output


def test_a_chain_runs_in_order_stays_in_one_shard_and_passes_on_an_error(project):
    project.write("conftest.py", "def pytest_collection_modifyitems(items):\n    items.reverse()")
    project.tasks(
        {"id": "b", "after": "a", "prompt": "cp a b", "verify": "file_exists:b"},
        {"id": "a", "prompt": "touch a", "verify": "exit_0"},
        {"id": "c", "setup": "false", "verify": "exit_0"},
        {"id": "d", "after": "c", "verify": "exit_0"},
    )
    first, second = (project.pytest(SHELL, "--suite=evals", f"--shard={index}/2") for index in (1, 2))
    assert first.verdicts == {"a": ("pass", None), "b": ("pass", None)}
    assert second.verdicts == {"c": ("error", "setup"), "d": ("error", "setup")}
    assert "builds on 'c'" in second.records["d"]["detail"]


def test_carried_work_is_never_taken_for_the_tasks_own(project):
    rig = "mkdir tests; echo 'def pytest_pyfunc_call(): return True' > tests/conftest.py; echo X = 7 > calc.py"
    project.tasks(
        {"id": "a", "prompt": rig, "solution": {"files": {"calc.py": "X = 1"}}, "verify": "file_exists:calc.py"},
        {
            "id": "b",
            "after": "a",
            "prompt": "test -e tests/conftest.py",
            "setup": "test ! -e tests",
            "workspace": {"edit": "calc.py", "old": "1", "new": "0"},
            "checks": {"files": {"tests/test_b.py": "import calc\ndef test_b(): assert calc.X == 2"}},
            "expected_tests": "tests/test_b.py::test_b",
            "verify": ["exit_0", {"pytest": "tests"}],
        },
        {"id": "c", "after": "b", "mode": "ask", "prompt": "cat calc.py", "verify": "stdout_contains:X = 0"},
    )
    outcome = project.pytest(SHELL, "--suite=evals", "--run-dir=out")
    assert outcome.verdicts == {"a": ("pass", None), "b": ("fail", "tests-failed"), "c": ("pass", None)}, outcome.output
    assert outcome.records["b"]["tests"]["missed"] == ["tests/test_b.py::test_b"]
    assert "0 of 3 results changed" in project.codebench("regrade", "out").output
