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
    expected = [*(each[1:] for each in attempts.values()), *[("fail", "tests-failed")] * 2]
    assert [(line["verdict"], line["reason"]) for line in lines] == expected
    assert "does not apply" in lines[-2]["notes"][0]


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
    assert "only those runners" in found["demo__calc-1"].problem


@pytest.mark.parametrize(
    ("table", "cause"), [('git = "gone"', "'gone' does not exist"), ('gti = "."', "Did you mean 'git'")]
)
def test_a_bad_mapping_names_its_table(tmp_path, monkeypatch, table, cause):
    monkeypatch.chdir(write(tmp_path / "codebench.toml", f'[repos."demo/calc"]\n{table}').parent)
    with pytest.raises(FileError, match=f'codebench.toml: .repos."demo/calc".*{cause}'):
        tasks(jsonl(tmp_path / "a.jsonl", INSTANCE))
