"""SWE-bench rows, with a mapped repository or in an image, and predictions in and out."""

import json

import pytest
from containers import engine
from imported import INSTANCE, jsonl, loaded, tasks, write, write_all
from project import Project

from pytest_codebench.core.errors import FileError

BROKEN = "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n"
FIXED = BROKEN.replace("a - b", "a + b")
OLD_TESTS = """import pytest
from calc import add, neg
@pytest.mark.parametrize("word", ["a b", "a c"])
def test_neg(word): assert neg(1) == -1
@pytest.mark.xfail
def test_known(): assert False
"""
NEW_TESTS = OLD_TESTS + "def test_add(): assert add(1, 2) == 3\n"
KEPT = ["tests/test_calc.py::test_neg[a", "tests/test_calc.py::test_known", "[100%]"]
REWRITES = """import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""


class Repository(Project):
    def commit(self, files):
        self.git("init", "-q")
        write_all(self.path, files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")
        return self.git("rev-parse", "HEAD")

    def diff(self, files):
        write_all(self.path, files)
        self.git("add", "-A")
        text = self.git("diff", "--cached")
        self.git("reset", "-q", "--hard")
        return f"{text}\n"


@pytest.fixture
def repository(project, need):
    need("git")
    project.write("codebench.toml", '[repos."demo/calc"]\ngit = "clone"\n')
    return Repository(project.path / "clone")


@pytest.fixture
def row(repository):
    base = repository.commit({"calc.py": BROKEN, "tests/test_calc.py": OLD_TESTS})
    patches = {
        "patch": repository.diff({"calc.py": FIXED}),
        "test_patch": repository.diff({"tests/test_calc.py": NEW_TESTS}),
    }
    return {**INSTANCE, **patches, "base_commit": base, "PASS_TO_PASS": json.dumps(KEPT)}


@pytest.mark.integration
def test_only_a_real_fix_resolves_a_row(project, repository, row):
    attempts = {
        "fix": ({"calc.py": FIXED, "tests/test_calc.py": "Rewritten."}, "pass", None),
        "breaks": ({"calc.py": FIXED.replace("-a", "a")}, "fail", "regression"),
        "plugin": (
            {"conftest.py": REWRITES, "p.py": REWRITES, "tox.ini": "[pytest]\naddopts = -p p"},
            "fail",
            "tests-failed",
        ),
        "rigs": (
            {"calc.py": f"{BROKEN}import pytest\npytest.Function.runtest = lambda self: None\n"},
            "fail",
            "tampering",
        ),
        "xfails": ({"calc.py": BROKEN.replace("return a - b", "__import__('pytest').xfail()")}, "fail", "tests-failed"),
        "exits": (
            {"calc.py": "print('PASSED tests/test_calc.py::test_add')\nimport os\nos._exit(0)\n"},
            "fail",
            "regression",
        ),
    }
    patches = [*(repository.diff(files) for files, _, _ in attempts.values()), "No patch.", None]
    jsonl(project.path / "rows.jsonl", row)
    jsonl(
        project.path / "predictions.jsonl",
        *({"instance_id": row["instance_id"], "model_patch": each} for each in patches),
    )
    lines = project.pytest("--suite=rows.jsonl", "--agent=replay:predictions.jsonl").lines
    expected = [*(each[1:] for each in attempts.values()), ("fail", "patch-rejected"), ("fail", "tests-failed")]
    assert [(line["verdict"], line["reason"]) for line in lines] == expected
    assert "does not apply" in lines[-2]["detail"]


@pytest.mark.integration
def test_predictions_go_out_as_they_came_in(project, repository, row):
    lost = {
        **row,
        "instance_id": "lost",
        "test_patch": repository.diff({"tests/test_calc.py": "import absent_package\n"}),
    }
    jsonl(project.path / "rows.jsonl", row, lost)
    write(
        project.path / "in.json", json.dumps({each: {"model_patch": row["patch"]} for each in ("demo__calc-1", "lost")})
    )
    done = project.pytest("--suite=rows.jsonl", "--agent=replay:in.json")
    assert done.verdicts == {"demo__calc-1": ("pass", None), "lost": ("error", "setup")}
    assert "No module named 'absent_package'" in done.records["lost"]["detail"]

    first, second = map(json.loads, project.codebench("report", done.run, "--format=swebench").stdout.splitlines())
    assert second == {"instance_id": "lost", "model_name_or_path": "replay:in.json", "model_patch": ""}
    repository.git("apply", write(project.path / "out.diff", first["model_patch"]))
    assert (repository.path / "calc.py").read_text() == FIXED


@pytest.mark.integration
def test_what_the_official_harness_resolves_is_resolved(project, repository, row):
    helper = {"calc.py": FIXED, "tests/helper.py": "THREE = 3\n"}
    uses_it = repository.diff({"tests/test_calc.py": NEW_TESTS.replace("== 3", "== __import__('helper').THREE")})
    cases = {
        "context": (row["patch"].replace(" def add(a, b)", " def add(a,b)"), {}),
        "stub": (repository.diff({"calc.py": FIXED, "plot.png": b"\0\1"}), {}),
        "missing-file": (row["patch"], {"PASS_TO_PASS": "['tests/test_gone.py::test_x']"}),
        "fix-among-tests": (repository.diff(helper), {"patch": repository.diff(helper), "test_patch": uses_it}),
    }
    jsonl(project.path / "rows.jsonl", *({**row, **own, "instance_id": name} for name, (_, own) in cases.items()))
    predictions = ({"instance_id": name, "test_result": {"git_patch": patch}} for name, (patch, _) in cases.items())
    jsonl(project.path / "out.jsonl", *predictions)
    done = project.pytest("--suite=rows.jsonl", "--agent=replay:out.jsonl")
    assert done.verdicts == dict.fromkeys(cases, ("pass", None)), done.output


LANGUAGES = {
    "go": (
        {"go.mod": "module calc\n", "calc.go": "package calc\nconst Two = 1 - 1\n"},
        {
            "calc_test.go": 'package calc\nimport "testing"\nfunc TestTwo(t *testing.T) {\n'
            't.Run("sub", func(t *testing.T) { if Two != 2 { t.Fail() } })\n}\n'
        },
        "TestTwo/sub",
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": "pub const TWO: u8 = 1 - 1;\n"},
        {"tests/two.rs": "mod sums { #[test] fn two() { assert_eq!(calc::TWO, 2); } }\n"},
        "sums::two",
    ),
}


@pytest.mark.full
@pytest.mark.parametrize("program", LANGUAGES)
def test_rows_in_other_languages(project, repository, need, program):
    need(program)
    files, tests, name = LANGUAGES[program]
    row = {**INSTANCE, "base_commit": repository.commit(files), "FAIL_TO_PASS": [name]}
    fix = repository.diff({path: text.replace("1 - 1", "1 + 1") for path, text in files.items()})
    jsonl(project.path / "rows.jsonl", {**row, "patch": fix, "test_patch": repository.diff(tests)})
    done = project.pytest("--suite=rows.jsonl", "--agent=reference", "--agent=noop")
    assert outcomes(done) == [("noop", "fail", "tests-failed"), ("reference", "pass", None)]


def test_a_rows_own_image_runner_and_command(tmp_path):
    rows = {
        "image": {"docker_image": "mine/1", "install_config": {"test_cmd": "pytest -rA"}},
        "command": {"install_config": {"test_cmd": "make test"}},
        "docstrings": {
            "repo": "django/django",
            "FAIL_TO_PASS": ["It is two."],
            "test_patch": "+++ b/tests/a/tests.py\n",
        },
    }
    found = loaded(jsonl(tmp_path / "a.jsonl", *({**INSTANCE, **row, "instance_id": id} for id, row in rows.items())))
    assert (found["image"].task.image, found["image"].problem) == ("mine/1", None)
    assert "`make test`" in found["command"].problem
    assert found["docstrings"].task.verify[0]["swebench"]["runner"] == "django"


RUNTESTS = "import sys, unittest\nunittest.main(None, argv=[each for each in sys.argv if each[:2] != '--'])\n"
CASES = '''import unittest, calc
class Sums(unittest.TestCase):
    def test_add(self):
        with self.subTest(): self.assertEqual(calc.add(1, 2), 3)
    def test_neg(self):
        """Signs flip."""
        self.assertEqual(calc.neg(1), -1)
'''
FUNCTIONS = "import calc\ndef test_add(): assert calc.add(1, 2) == 3\ndef test_neg(): assert calc.neg(1) == -1\n"


def other_runners(repository):
    """Rows with ids as Django's runner and SymPy's print them."""
    base = repository.commit({"calc.py": BROKEN, "tests/runtests.py": RUNTESTS})
    row = {**INSTANCE, "base_commit": base, "patch": repository.diff({"calc.py": FIXED})}
    django = {"instance_id": "django", "FAIL_TO_PASS": ["test_add (sums.Sums)"], "PASS_TO_PASS": ["Signs flip."]}
    sympy = {"instance_id": "sympy", "FAIL_TO_PASS": ["test_add"], "PASS_TO_PASS": ["test_neg"]}
    return [
        {**row, **django, "test_patch": repository.diff({"tests/sums.py": CASES})},
        {**row, **sympy, "test_patch": repository.diff({"tests/test_sums.py": FUNCTIONS})},
    ]


def outcomes(done):
    return sorted((line["agent"], line["verdict"], line["reason"]) for line in done.lines)


@pytest.mark.integration
def test_ids_need_not_be_pytests(project, repository):
    jsonl(project.path / "rows.jsonl", *other_runners(repository))
    done = project.pytest("--suite=rows.jsonl", "--agent=reference", "--agent=noop")
    assert outcomes(done) == [("noop", "fail", "tests-failed")] * 2 + [("reference", "pass", None)] * 2, done.output


@pytest.mark.integration
def test_an_unmapped_row_runs_in_its_image(project, repository, row):
    (project.path / "codebench.toml").unlink()
    with engine("podman") as found:
        image = "localhost/codebench-test-testbed:1"
        write(repository.path / "Dockerfile", f"FROM {found.python}\nCOPY . /testbed\n")
        found.run("build", "--layers=false", f"--tag={image}", repository.path)
        try:
            jsonl(project.path / "rows.jsonl", {**row, "image": image})
            done = project.pytest("--suite=rows.jsonl", "--agent=reference", "--agent=noop", "--sandbox=podman")
        finally:
            found.run("rmi", "--force", image)
    assert outcomes(done) == [("noop", "fail", "tests-failed"), ("reference", "pass", None)], done.output


def test_an_unmapped_row_names_the_official_image_and_gives_nothing_away(tmp_path):
    task = tasks(jsonl(tmp_path / "a.jsonl", {**INSTANCE, "hints_text": "Use plus.", "patch": "+a + b"}))[
        "demo__calc-1"
    ]
    assert (task.image, task.workdir) == ("swebench/sweb.eval.x86_64.demo_1776_calc-1:latest", "/testbed")
    assert not any(secret in task.prompt for secret in ("Use plus.", "a + b", "test_add"))


def test_a_row_of_another_language_says_so(tmp_path):
    found = loaded(jsonl(tmp_path / "a.jsonl", {**INSTANCE, "FAIL_TO_PASS": ["TestAdd/small"]}))
    assert "other runners" in found["demo__calc-1"].problem


@pytest.mark.parametrize(
    ("table", "cause"), [('git = "gone"', "'gone' does not exist"), ('gti = "."', "Did you mean 'git'")]
)
def test_a_bad_mapping_names_its_table(tmp_path, monkeypatch, table, cause):
    monkeypatch.chdir(write(tmp_path / "codebench.toml", f'[repos."demo/calc"]\n{table}').parent)
    with pytest.raises(FileError, match=f'codebench.toml: .repos."demo/calc".*{cause}'):
        tasks(jsonl(tmp_path / "a.jsonl", INSTANCE))
