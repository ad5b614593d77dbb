import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_codebench.runs.diffs import as_text_patch, diff_text, lines_changed
from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.tree import Entry, file_entry

LINES = st.sampled_from(["a", "é", "", "-- b", "diff --git a/a b/a", "\\ x", " ", "# Ignored by git: a", "\f"])
TEXTS = st.builds(
    lambda lines, end, last, encoding: (end.join(lines) + end * last).encode(encoding),
    st.lists(LINES, max_size=9),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1", "utf-16"]),
)
FILES = st.builds(file_entry, TEXTS | st.binary(max_size=80), st.sampled_from([0o644, 0o755]))
NAMES = st.sampled_from(["a", "d/a b.txt", "é.py", 'q"\\', "t\tn\n", "caf\udce9", "end "])
TREES = st.dictionaries(NAMES, FILES | st.just(Entry("link", b"a")), max_size=4)


def contents(tree):
    return {
        path: (e.kind, e.read(), e.kind == "file" and e.mode & 0o100) for path, e in tree.items() if e.kind != "dir"
    }


def applied(patch, start):
    with tempfile.TemporaryDirectory() as folder:
        trees.write(start, folder)
        done = subprocess.run(["git", "apply", "--allow-empty", "-"], input=patch, cwd=folder, capture_output=True)
        assert done.returncode == 0, (done.stderr, patch)
        return contents(trees.scan(Path(folder)))


@pytest.mark.integration
@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(TREES, TREES)
def test_every_exported_patch_applies(before, after):
    changes = trees.difference(before, after)
    diff = diff_text(before, changes)
    assert applied(as_text_patch(diff, lambda: changes).encode(), before) == contents(after)
    if "\nBinary files " not in diff:
        assert applied(diff.encode(errors="surrogateescape"), before) == contents(after)


def test_new_files_that_git_ignores_are_only_named():
    start = {".gitignore": file_entry("build/\n*.log"), "d/.gitignore": file_entry("!kept.log")}
    changes = dict.fromkeys(["build/x", "d/kept.log", "d/run.log"], file_entry("1\n2\n"))
    diff = diff_text(start, changes)
    assert diff.endswith("+2\n# Ignored by git: build/x\n# Ignored by git: d/run.log\n") and lines_changed(diff) == 4
    assert "build" not in as_text_patch(diff, lambda: changes)


@pytest.mark.integration
def test_files_past_the_diffs_limit_are_still_exported():
    changes = {f"part{n}": file_entry(f"{'x' * 999}\n" * 1500) for n in range(5)}
    assert applied(as_text_patch(diff_text({}, changes), lambda: changes).encode(), {}) == contents(changes)
