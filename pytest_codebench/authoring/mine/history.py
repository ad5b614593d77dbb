"""Tasks from commits that change both source and tests."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ...core.errors import TrialError
from ...core.text import slug
from ...prepared import PreparedTask
from ...tasks import tree as trees
from ...verify.base import Evidence, Work
from ...verify.runners.inline_tests import SUFFIX
from ..scan import syntax
from ..scan.files import role_of
from . import fairness
from .change import Change
from .ecosystems import Way
from .interface import Interface
from .lab import Candidate, Draft, Lab, Rejected, first_failure, passed, symptoms, without_script
from .parts import adds_behaviour, code_lines, partials
from .repository import Commit
from .texts import render

MAX_CHANGED_LINES = 1000
FEW_TASKS, MAX_COMMITS = 10, 2000

_FIX = re.compile(r"(?is)(?!([\w.]+: )?(add|feat)).*(\b(fix|bug|crash|regress|wrong|broke|prevent)|Error\b)")

Tests = Literal["auto", "hidden", "shown"]


@dataclass(frozen=True)
class Options:
    commits: int
    deeper: bool
    """Whether to look past that many commits while they give few tasks."""
    tests: Tests
    rewrite: Callable[[str], str] | None
    """Puts a question to a model."""


@dataclass(frozen=True)
class _Tried:
    """A draft that works, and what its test runs showed."""

    draft: Draft
    before: Evidence
    targets: list[str]
    weakness: str | None


def candidates(lab: Lab, options: Options, found: Callable[[], int]) -> Iterator[Candidate]:
    for index, commit in enumerate(lab.repository.commits(MAX_COMMITS if options.deeper else options.commits)):
        if index >= options.commits and found() >= FEW_TASKS:
            return
        name = slug(commit.message.partition("\n")[0].lower().replace(".", " "), 40).rstrip("-")
        yield Candidate(f"{commit.hash[:8]}-{name}", partial(_task, lab, commit, options))


def _task(lab: Lab, commit: Commit, options: Options) -> Draft:
    change = _change(lab, commit)
    tried = _in_its_environment(lab, change)
    solution = "\n".join(edit.added for edit in change.source)
    message = fairness.without_code(commit.message, solution)
    kind = "bugfix" if _FIX.match(message) else "extend"
    if options.rewrite:  # The model never sees the diff either, so it cannot give it away.
        report = options.rewrite(render("rewrite", message=message, symptoms=symptoms(tried.before, tried.targets)))
        message = fairness.without_code(report, solution) or message
    notes = fairness.without_code(fairness.notes(change), solution)
    interface = Interface(change.source, change.tests, lab.repository.words(commit.parent))
    demands = {"names": interface.names(), "errors": interface.errors(), "texts": interface.texts()}
    doubt = next(fairness.doubts(change, f"{message}\n{notes}", str(demands)), None)

    draft, tags, shown = tried.draft, ["tests-hidden"], []
    if options.tests == "shown" or (doubt and options.tests == "auto"):
        tags, shown = ["tests-shown"], [edit.path for edit in change.tests if edit.new]
        workspace = [*draft.keys.get("workspace", ()), draft.keys["checks"]]
        draft = draft.plus(workspace=workspace, checks=None, protected=shown)
    elif doubt:
        tags.append("vague")
    if tried.weakness:
        tags.append("weak")
    metadata = {"commit": commit.hash, "doubt": doubt, "weakness": tried.weakness}
    return draft.plus(
        title=message.partition("\n")[0][:100],
        prompt=render("history", message=message, notes=notes, shown=shown, targets=tried.targets, **demands),
        kind=kind,
        tags=tags,
        target_tests=tried.targets,
        metadata={key: value for key, value in metadata.items() if value},
    )


def _change(lab: Lab, commit: Commit) -> Change:
    if not commit.parent:
        raise Rejected("no-parent", "the first commit, or the oldest of a shallow clone")
    paths = lab.repository.changed(commit)
    if not (source := [path for path in paths if role_of(path) == "source"]):
        raise Rejected("no-source-change")
    if not any(role_of(path) == "test" or path.endswith(".rs") for path in paths):
        raise Rejected("no-test-change")
    if (size := len(re.findall(rb"(?m)^[+-]", lab.repository.patch(commit, source)))) > MAX_CHANGED_LINES:
        raise Rejected("too-large", f"{size} changed lines of source; the limit is {MAX_CHANGED_LINES}")
    change = Change(lab.repository, commit, paths)
    if not change.source:
        raise Rejected("no-source-change")
    if not any(map(adds_behaviour, change.tests)):
        raise Rejected("no-test-change", "the tests only lose lines, or gain comments, imports, types or layout")
    return change


def _in_its_environment(lab: Lab, change: Change) -> _Tried:
    """Tries each way to install the commit's parent. The first failure is the one to report."""
    failures = []
    for way, draft in _drafts(lab, change):
        try:
            return _try(lab, change, way, draft)
        except Rejected as rejection:
            if rejection.reason != "does-not-run":
                raise
            failures.append(rejection)
        except TrialError as error:
            failures.append(Rejected("error", without_script(str(error))))
    raise failures[0]


def _drafts(lab: Lab, change: Change) -> Iterator[tuple[Way, Draft]]:
    """All of the task but its prompt and targets. Where the tests need packages that the commit adds, the workspace
    gets the commit's manifests."""
    commit, manifests = change.commit, change.manifests
    files = {"solution.patch": change.patch(change.solution), "tests.patch": change.patch(change.tests)}
    keys = {"checks": {"patch": "tests.patch"}, "solution": {"patch": "solution.patch"}}
    draft = Draft(keys, lab.repository.snapshot(commit.parent), files)
    choices = [(way, draft) for way in lab.environments.at(commit.parent)]
    if manifests:
        rest = [edit for edit in change.solution if edit not in manifests]
        files = files | {"solution.patch": change.patch(rest), "packages.patch": change.patch(manifests)}
        newer = replace(draft, files=files).plus(workspace=[{"patch": "packages.patch"}])
        choices.insert(1, (lab.environments.at(commit.hash)[0], newer))
    paths, changed = lab.repository.paths(commit.hash), [edit.path.removesuffix(SUFFIX) for edit in change.tests]
    for way, draft in sorted(choices, key=lambda choice: choice[0].name != lab.health.way.name):
        reached = way.recipe.tests_of(lab.scan, [edit.path for edit in change.source], paths)
        if not (graded := way.recipe.tests_among({*changed, *reached}.intersection(paths))):
            raise Rejected("no-test-change", "it leaves no test file to run")
        yield way, replace(draft, tests=graded).plus(**lab.graded_by(graded, way.recipe))


def _try(lab: Lab, change: Change, way: Way, draft: Draft) -> _Tried:
    with lab.prepared(draft) as prepared:
        before = lab.run(prepared, Work(), "testing before the change")
        if before.timed_out:
            raise Rejected("timeout", "the tests do not finish before the change")
        if passed(before) and all(result.outcome in ("passed", "skipped") for result in before.results.values()):
            raise Rejected("passes-before", "its tests do not fail without the change")
        solution = prepared.work_of(prepared.task.solution)
        after = lab.run(prepared, solution, "testing after the change")
        if not passed(after) - passed(before):
            unloaded = not passed(after) or any(result.kind == "placeholder" for result in after.results.values())
            raise Rejected("does-not-run" if unloaded else "fails-after", first_failure(after))
        targets = _targets(lab, change, way, draft, before, after)
        lab.refuse_copies(prepared, way, _new_lines(change))
        # The files that hold the targets are quicker to run, and fail nearly every partial solution.
        holders = [path for path in draft.tests if any(key.startswith(f"{path}::") for key in targets)]
        hurdles = [(prepared, passed(after))]
        if 0 < len(holders) < len(draft.tests):
            hurdles.insert(0, (lab.narrowed(prepared, way.recipe, holders), frozenset(targets)))
        weakness = _weakness(lab, change, solution, hurdles)
    return _Tried(replace(draft, passing=passed(after)), before, targets, weakness)


def _new_lines(change: Change) -> list[str]:
    return [line for edit in change.source for line in code_lines(edit) if line.strip().encode() not in edit.old]


def _targets(lab: Lab, change: Change, way: Way, draft: Draft, before: Evidence, after: Evidence) -> list[str]:
    """The tests that the change is about. Those that a missing name merely kept from loading must pass, and earn
    nothing."""
    gained = passed(after) - passed(before)
    ran = {key for key in gained if key in before.results and before.results[key].kind == "test"}
    if gained == ran:
        return sorted(gained)
    old_tests = sorted(set(draft.tests).intersection(lab.repository.paths(change.commit.parent)))
    old: frozenset[str] = frozenset()
    if old_tests:
        with lab.prepared(draft.plus(checks=None, **way.recipe.keys(old_tests))) as prepared:
            evidence = lab.run(prepared, Work(), "running the earlier tests")
        if not (old := passed(evidence)):
            raise Rejected("does-not-run", f"no test passes before the change: {first_failure(evidence)}")
    edited = _edited_functions(change)
    targets = ran | (gained - old) | {key for key in gained if edited.intersection(re.findall(r"\w+", key))}
    if not targets:
        raise Rejected("no-new-behaviour", "only the tests' imports or helpers change")
    return sorted(targets)


def _edited_functions(change: Change) -> set[str]:
    nodes = ((edit, node) for edit in change.tests for node in edit.nodes(edit.new))
    return {syntax.declared_name(node) for edit, node in nodes if node.type in syntax.FUNCTIONS and edit.touches(node)}


def _weakness(
    lab: Lab, change: Change, solution: Work, hurdles: list[tuple[PreparedTask, frozenset[str]]]
) -> str | None:
    """Names a partial solution that clears every hurdle: a test run, with the tests that must pass in it."""
    for part in partials(change.source):
        whole = solution.changes.get(part.path)
        entry = trees.file_entry(part.content, whole.mode) if whole and part.content else None
        work = Work({**solution.changes, part.path: entry})
        if all(passed(lab.run(prepared, work, f"testing {part.name}")) >= wanted for prepared, wanted in hurdles):
            return f"the tests pass {part.name}"
    return None
