"""A folder that is used again holds exactly what a new one would, and only what changed is written."""

import os
import stat
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from project import SHELL

from pytest_codebench.environment.quota import Quota
from pytest_codebench.environment.working_copy import WorkingCopy
from pytest_codebench.tasks import tree as trees

paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
entries = st.sampled_from(
    [
        trees.file_entry("1"),
        trees.file_entry("2"),
        trees.file_entry("1", 0o755),
        trees.Entry("link", b"a"),
        trees.FOLDER,
    ]
)
MEDDLING = (
    "echo 3 > {0}",
    "printf 9 | dd of={0} conv=notrunc",
    "touch -r {0} /tmp/x.$$ && printf 9 > {0} && touch -r /tmp/x.$$ {0}; rm /tmp/x.$$",
    "chmod 0 {0}",
    "rm -r {0}",
    "mv {0} {1}",
    "ln {0} {1}",
    "rm -r {0}; ln -s b {0}",
    "mkdir -p {0}/__pycache__ && touch {0}/__pycache__/x",
    "mkfifo {0}.pipe",
)
meddling = st.lists(st.builds(str.format, st.sampled_from(MEDDLING), paths, paths), max_size=4)


@st.composite
def some_tree(draw):
    tree = {}
    for path, entry in draw(st.lists(st.tuples(paths, entries), max_size=6)):
        tree = trees.merge(tree, {path: entry})
    return tree


def listing(folder):
    found = {}
    for top, folders, files in os.walk(folder):
        for path in (os.path.join(top, name) for name in folders + files):
            info = os.lstat(path)
            entry = trees.on_disk(path, info)
            found[os.path.relpath(path, folder)] = stat.filemode(info.st_mode), entry and entry.read()
    return found


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(st.lists(st.tuples(some_tree(), meddling, st.booleans()), min_size=2, max_size=4))
def test_whatever_commands_did_the_next_tree_is_laid_exactly(tmp_path_factory, turns):
    top = tmp_path_factory.mktemp("copy")
    copy = WorkingCopy(top / "used")
    for number, (tree, commands, take) in enumerate([*turns, turns[0]]):
        copy.lay(tree)
        trees.write(tree, top / f"new-{number}")
        assert listing(copy.folder) == listing(top / f"new-{number}")
        times = [os.lstat(copy.folder / path).st_mtime for path, entry in tree.items() if entry.kind == "file"]
        assert times == sorted(set(times)) and all(each < time.time() for each in times)
        script = "\n".join(commands).replace("/tmp/", f"{top}/")
        subprocess.run(["sh", "-c", script], cwd=copy.folder, capture_output=True, timeout=10)
        copy.survey(Quota(1, tree))
        if take and "chmod" not in script:
            on_disk = trees.in_memory(trees.scan(copy.folder))
            (store := top / f"store-{number}").mkdir()
            assert trees.difference(on_disk, copy.take(store)) == {}


def test_only_what_changed_is_written(tmp_path):
    start = {f"src/{number}": trees.file_entry(str(number)) for number in range(50)}
    copy, stamps = WorkingCopy(tmp_path / "copy"), []
    for tree in (start, trees.merge(start, {"src/7": trees.file_entry("new")}), start):
        copy.lay(tree)
        copy.survey(Quota(1))
        stamps.append({path: entry.stamp for path, entry in trees.scan(copy.folder).items()})
    assert [path for path in start if len({each[path] for each in stamps}) > 1] == ["src/7"]


def test_a_workspace_is_an_ordinary_folder_and_keeps_nothing_for_the_next_trial(here, need):
    need("git")
    look = "find . -path ./.git -prune -o -printf '%p %m\\n' | sort; git status --short"
    work = "git mv src lib && python -c \"import os; os.rename('lib', 'pkg')\" && chmod 500 pkg && mkfifo pipe"
    task = {"workspace": {"files": {"src/a.py": ""}}, "git": True, "checks": {"files": {"hidden.txt": ""}}}
    clean = f'[ "$({look})" = "$(printf \'. %s\\n./src %s\\n./src/a.py 644\' $mode $mode)" ]'
    script = f'mkdir "$TMPDIR/new"; mode=$(stat -c %a "$TMPDIR/new"); {clean} && {work}'
    here.project.tasks({**task, "prompt": script, "verify": ["exit_0", "command_exit_0:test -f pkg/a.py"]})
    outcome = here.pytest(SHELL, "--repeat=3")
    assert [record["verdict"] for record in outcome.lines] == ["pass"] * 3, outcome.output


@pytest.mark.parametrize("folder", ["/dev/shm", "/tmp", "$HOME", "$VIRTUAL_ENV"])
def test_all_that_a_trial_writes_has_one_limit(here, folder):
    if here.sandbox != "bubblewrap" and folder.startswith("/"):
        pytest.skip("only bubblewrap always gives a trial that folder")
    fill = "for n in 1 2 3; do head -c 500000 /dev/zero > {}/$n; done".format
    task = {"limits": {"workspace_mb": 2}, "verify": "exit_0"}
    both = f"{fill('.')}; {fill(folder)}"
    here.project.tasks(
        {**task, "id": "within", "prompt": fill(folder)},
        {**task, "id": "agent", "prompt": both},
        {**task, "id": "graded", "prompt": "true", "verify": f"command_exit_0:{both}"},
    )
    too_large = ("fail", "workspace-too-large")
    assert here.pytest(SHELL).verdicts == {"within": ("pass", None), "agent": too_large, "graded": too_large}
