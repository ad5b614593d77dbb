"""Tasks from commits that change both source and tests."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ...core.text import printable, slug
from ...verify.base import Evidence, Work
from ..scan.files import role_of
from .interface import Change
from .lab import Candidate, Draft, Lab, Rejected, first_failure, passed, render, symptoms
from .repository import Commit

MAX_CHANGED_LINES = 1000

_TRAILER = re.compile(r"(?im)^([\w-]+-by|cc|change-id|\(cherry picked from commit)\b.*\n?")
_DIFF = re.compile(r"(?ms)^```(diff|patch).*?^```|^(diff --git|@@ -\d).*")
_FIX = re.compile(r"(?is)(?!([\w.]+: )?(add|feat)).*(\b(fix|bug|crash|regress|wrong|broke|prevent)|Error\b)")
_OLDER_PYTEST = "pytest<9"  # 9 refuses hooks and settings that older commits often have.


def candidates(lab: Lab, count: int, rewrite: Callable[[str], str] | None) -> Iterator[Candidate]:
    for commit in lab.repository.commits(count):
        name = slug(commit.message.partition("\n")[0].lower().replace(".", " "), 40).rstrip("-")
        yield Candidate(f"{commit.hash[:8]}-{name}", partial(_task, lab, commit, rewrite))


def _task(lab: Lab, commit: Commit, rewrite: Callable[[str], str] | None) -> Draft:
    draft, source = _draft(lab, commit)
    draft, before, targets = _tried(lab, draft)
    solution, tests = _added(draft.files["solution.patch"]), _added(draft.files["tests.patch"])
    message = _without_code(commit.message, solution)
    kind = "bugfix" if _FIX.match(message) else "extend"
    if rewrite:  # The model never sees the diff either, so it cannot give it away.
        report = rewrite(render("rewrite", message=message, symptoms=symptoms(before, targets)))
        message = _without_code(report, solution) or message
    changes = [Change(path, *(lab.repository.read(at, path) for at in (commit.parent, commit.hash))) for path in source]
    names = [name for change in changes for name in change.new_names(tests)]
    texts = sorted({text for change in changes for text in change.new_errors(tests)})
    prompt = render("history", message=message, names=names, texts=texts)
    return draft.plus(title=message.partition("\n")[0][:100], prompt=prompt, kind=kind, target_tests=targets)


def _tried(lab: Lab, draft: Draft) -> tuple[Draft, Evidence, list[str]]:
    """The draft as it works, its test run before the change, and the tests that the change makes pass."""
    with lab.prepared(draft, lab.health.patience) as prepared:
        before = prepared.evidence(Work())
        if before.timed_out:
            raise Rejected("timeout", "the tests do not finish before the change")
        if before.results and all(result.outcome in ("passed", "skipped") for result in before.results.values()):
            raise Rejected("passes-before", "its tests do not fail without the change")
        after = prepared.evidence(prepared.work_of(prepared.task.solution))
    if targets := sorted(passed(after) - passed(before)):
        return draft, before, targets
    requirements = draft.keys["requirements"]
    if lab.project.runner == "pytest" and not passed(after) and _OLDER_PYTEST not in requirements:
        return _tried(lab, draft.plus(requirements=[*requirements, _OLDER_PYTEST]))
    raise Rejected("fails-after", first_failure(after))


def _draft(lab: Lab, commit: Commit) -> tuple[Draft, list[str]]:
    """All of the task but its prompt and targets, and the source files that the commit changes."""
    repository, project = lab.repository, lab.project
    if not commit.parent:
        raise Rejected("no-parent", "the first commit, or the oldest of a shallow clone")
    changed = repository.changed(commit)
    source, tests = ([path for path in changed if role_of(path) == role] for role in ("source", "test"))
    if not source or not tests:
        raise Rejected("no-test-change" if source else "no-source-change")
    solution = repository.patch(commit, [path for path in changed if path not in tests])
    if (size := len(re.findall(rb"(?m)^[+-]", repository.patch(commit, source)))) > MAX_CHANGED_LINES:
        raise Rejected("too-large", f"{size} changed lines of source; the limit is {MAX_CHANGED_LINES}")
    relevant = {*tests, *project.tests_of(lab.scan, source)}
    if not (graded := project.tests_among(relevant.intersection(repository.paths(commit.hash)))):
        raise Rejected("no-test-change", "it leaves no test file to run")
    keys = {"checks": {"patch": "tests.patch"}, "solution": {"patch": "solution.patch"}, **lab.graded_by(graded)}
    files = {"solution.patch": solution, "tests.patch": repository.patch(commit, tests)}
    return Draft(keys | {"metadata": {"commit": commit.hash}}, repository.snapshot(commit.parent), files), source


def _added(patch: bytes) -> str:
    return "\n".join(re.findall(r"(?m)^\+(?!\+\+ )(.*)", patch.decode(errors="replace")))


def _without_code(message: str, solution: str) -> str:
    """Without its trailers, and without what it quotes of the solution."""
    text = _DIFF.sub("", _TRAILER.sub("", printable(message)))
    lines = (line.strip() for line in solution.splitlines())
    for line in sorted((each for each in lines if len(each) >= 15 and re.search(r"=|\w\(.+\)", each)), key=len)[::-1]:
        text = text.replace(line, "[...]")
    return text.strip()
