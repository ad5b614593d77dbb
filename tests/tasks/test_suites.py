import shutil
import zipfile

import pytest

from pytest_codebench.core.errors import TrialError, UsageError
from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.sources import starting_files
from pytest_codebench.tasks.suite import load_suite

REGISTRY = Registry()
HEAD = "prompt: Do it.\nverify: exit_0\n"


def load(path):
    return load_suite(path, REGISTRY).tasks


def texts(loaded):
    return {path: entry.read().decode() for path, entry in starting_files(loaded.task, loaded.file).items()}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEAD + "tagz: [a]\n", r"a.task.yaml:3: unknown key 'tagz'. Did you mean 'tags'\?"),
        ("promt: x\nverify: exit_0\n", r":1: unknown key 'promt'. Did you mean 'prompt'\?"),
        ("prompt: x\n", ":1: the key 'verify' is missing"),
        (HEAD + "limits:\n  turns: many\n", ":4: limits.turns: "),
        (HEAD + "workspace: nowhere/\n", ":3: .*'nowhere' does not exist"),
        (HEAD + "checks: {files: {../x: y}}\n", ":3: .*not inside the workspace"),
        (HEAD + "solution: {edit: a.py, old: x}\n", ":3: .*'edit' also needs 'new'"),
        (HEAD + "after: other\n", ":3: .*'other', which is not among the tasks"),
        (f"id: x\n{HEAD}---\nid: x\n{HEAD}", ":5: .*duplicate id"),
        (HEAD + "tags: [a\n", "a.task.yaml:4: not valid YAML"),
    ],
)
def test_a_broken_task_names_its_file_line_and_cause(project, text, said):
    with pytest.raises(UsageError, match=said):
        load(project.write("a.task.yaml", text))


def test_defaults_start_from_the_suite_file_and_limits_merge(project):
    project.write("suite.yaml", "name: s\ndefaults: {workspace: base/, verify: exit_0, limits: {turns: 7, seconds: 9}}")
    project.write("base/a.txt", "a")
    project.write("z/task.yaml", "prompt: x\ntier: 1\nlimits: {turns: 3}")
    project.write("a.task.yaml", "prompt: x\ntier: 2")
    first, second = load(project.path)
    assert (first.task.id, first.task.limits.turns, first.task.limits.seconds) == ("z", 3, 9)
    assert (second.task.id, texts(first)) == ("a", {"a.txt": "a"})


def test_sources_are_laid_in_order(project, need):
    need("git")
    project.write("start/a.txt", "one\n")
    project.write("start/old/gone.txt", "")
    project.write("start/__pycache__/a.pyc", "")
    project.write("fix.patch", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-two\n+three\n")
    with zipfile.ZipFile(project.path / "more.zip", "w") as archive:
        archive.writestr("top/b.txt", "b")
    sources = "[start/, {path: more.zip, subdir: top, to: in}, {files: {old: null}}, "
    sources += "{edit: a.txt, old: one, new: two}, {patch: fix.patch}]"
    [loaded] = load(project.write("a.task.yaml", f"{HEAD}workspace: {sources}"))
    assert texts(loaded) == {"a.txt": "three\n", "in/b.txt": "b"}


def test_a_workspace_that_holds_the_task_leaves_out_its_answers(project):
    project.write("t/app.py", "")
    project.write("t/solution/app.py", "answer")
    project.write("t/.git/HEAD", "history")
    [loaded] = load(project.write("t/task.yaml", f"{HEAD}workspace: .\nsolution: solution/"))
    assert texts(loaded) == {"app.py": ""}


def test_a_link_out_of_a_source_is_refused(project):
    project.write("start/a", "").with_name("out").symlink_to(project.write("private", ""))
    [loaded] = load(project.write("a.task.yaml", f"{HEAD}workspace: start"))
    with pytest.raises(TrialError, match="leads out of the workspace"):
        texts(loaded)


def test_the_hash_follows_content_and_not_place(project):
    project.write("one/start/a.txt", "a")
    project.write("one/a.task.yaml", f"{HEAD}workspace: start")
    shutil.copytree(project.path / "one", project.path / "two")
    project.write("two/start/__pycache__/a.pyc", "")
    original = load(project.path / "one")[0].hash
    assert load(project.path / "two")[0].hash == original
    project.write("two/start/a.txt", "ab")
    assert load(project.path / "two")[0].hash != original
