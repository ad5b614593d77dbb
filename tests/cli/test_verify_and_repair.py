import json

import pytest
from model_server import ModelServer, call

TESTS = """
from calc import add, double

def test_add(): assert add(2, 3) == 5
def test_double(): assert double(2) == 4
def test_old_failure(): assert False
"""
BUGGY = "def add(a, b): return a - b\ndef double(a): return 2 * a\n"
FIXED = BUGGY.replace("a - b", "a + b")
TARGET = "--target-test=tests/test_calc.py::test_add"


@pytest.fixture
def repository(project, need):
    need("git")
    project.write("calc.py", BUGGY)
    project.write("tests/test_calc.py", TESTS)
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    return project


def patch_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    patch = project.path.with_name("change.patch")
    patch.write_text(project.git("diff") + "\n")
    project.git("checkout", "-q", ".")
    return patch


def everything(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}


def test_a_fix_passes_lists_old_failures_and_leaves_the_checkout_alone(repository):
    patch = patch_of(repository, {"calc.py": FIXED})
    repository.write("calc.py", "uncommitted")
    before = everything(repository)
    outcome = repository.codebench("verify", "--base=HEAD", f"--patch={patch}", "--pytest=tests", TARGET, "--json")
    said = json.loads(outcome.stdout)
    assert (outcome.code, everything(repository)) == (0, before)
    assert said["changes"] == {
        "fixed": ["tests/test_calc.py::test_add"],
        "still_failing": ["tests/test_calc.py::test_old_failure"],
    }
    bundle = repository.path.with_name("evidence.zip")
    assert repository.codebench("export", said["run"], f"--output={bundle}").code == 0
    assert repository.codebench("gate", bundle, f"--commit={said['commit']}", f"--patch={patch}").code == 0


@pytest.mark.parametrize(
    ("files", "options", "code", "reason"),
    [
        ({"calc.py": FIXED.replace("2 * a", "a")}, [TARGET], 1, "regression"),
        ({"calc.py": FIXED, "tests/test_calc.py": TESTS + "# edited"}, [TARGET], 1, "tests-modified"),
        ({"calc.py": FIXED}, ["--target-test=tests/test_calc.py::test_double"], 3, "target-never-failed"),
        ({"calc.py": FIXED}, [], 3, "static-only"),
        ({"calc.py": "def ("}, [], 1, "static-failed"),
    ],
)
def test_what_does_not_pass(repository, files, options, code, reason):
    outcome = repository.codebench("verify", f"--patch={patch_of(repository, files)}", *options)
    assert (outcome.code, f"({reason})" in outcome.output) == (code, True), outcome.output


def test_a_patch_that_does_not_apply_fails_and_a_bad_revision_is_bad_usage(repository):
    patch = patch_of(repository, {"calc.py": FIXED})
    patch.write_text(patch.read_text().replace("a - b", "a * b"))
    rejected = repository.codebench("verify", f"--patch={patch}")
    assert (rejected.code, "patch-rejected" in rejected.output) == (1, True)
    assert repository.codebench("verify", f"--patch={patch}", "--base=nowhere").code == 2


def test_repair_goes_on_after_a_failure_and_writes_a_patch_that_git_takes(repository):
    repository.write("codebench.toml", '[verify]\npytest = "tests"')
    repository.write("bug.md", "add() subtracts.")
    before, patch = everything(repository), repository.path.with_name("fix.patch")
    binary = call("bash", command=r"printf '\000\377' > 'a b.bin'; chmod +x 'a b.bin'")
    with ModelServer([binary, "Done.", call("write_file", path="calc.py", content=FIXED), "Done."]) as server:
        agent = ["--agent=openai@m", f"--base-url={server.url}"]
        outcome = repository.codebench(
            "repair", "--task-file=bug.md", TARGET, *agent, "--rounds=2", f"--output={patch}"
        )
    assert (outcome.code, "Round: 2" in outcome.output, everything(repository)) == (0, True, before), outcome.output
    repository.git("apply", str(patch))
    assert (repository.path / "calc.py").read_text() == FIXED
    assert (repository.path / "a b.bin").read_bytes() == b"\0\xff"
