"""Tasks from seeded bugs that the project's own tests notice."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...core.text import digest
from ...verify.base import Evidence, Work
from ..scan import File
from .bugs import Bug, bugs_by_function
from .lab import Candidate, Draft, Lab, Rejected, first_failure, in_turn, symptoms
from .texts import render


def candidates(lab: Lab) -> Iterator[Candidate]:
    return (Candidate(bug.id, partial(_task, lab, bug)) for bug in bugs(lab))


def bugs(lab: Lab) -> Iterator[Bug]:
    """Modules take turns, and so do the functions in each."""
    return in_turn(_of_file(lab, file) for file in tested_files(lab))


def tested_files(lab: Lab) -> list[File]:
    """All source files, unless the graph shows which are tested."""
    scan, tests = lab.scan, set(lab.recipe.tests_among(lab.scan.files))
    files = sorted(scan.having("source"), key=lambda file: digest(file.path))
    if tests and not lab.recipe.command:  # A Rust project's release script, say, is beyond its tests.
        files = [file for file in files if file.family in {scan.files[path].family for path in tests}]
    tested = [file for file in files if any(scan.files[path].role == "test" for path in scan.affected([file.path]))]
    return tested if tests and tested else files


def _of_file(lab: Lab, file: File) -> Iterator[Bug]:
    """Functions that the tests name come first: a bug there is likely to be noticed, and each try costs a test run."""
    tests = lab.recipe.tests_of(lab.scan, [file.path])
    named = {word for path in tests for word in re.findall(r"\w+", lab.texts.get(path, ""))}
    functions = sorted(bugs_by_function(lab.scan, file), key=lambda bugs: digest(bugs[0].function))
    yield from in_turn(bugs for bugs in functions if bugs[0].name in named)
    yield from in_turn(bugs for bugs in functions if bugs[0].name not in named)


def seeded(lab: Lab, bug: Bug) -> Draft:
    """A draft whose workspace has the bug."""
    original = bug.original.replace("\r\n", "\n")
    if copy := next((path for path, text in lab.texts.items() if path != bug.path and original in text), None):
        raise Rejected("copy-in-workspace", f"{copy} holds the function as it was")
    return Draft({"workspace": [bug.edits()[0]]}, lab.repository.latest)


def graded(lab: Lab, draft: Draft, bug: Bug) -> Draft:
    return draft.plus(**lab.graded_by(lab.recipe.tests_of(lab.scan, [bug.path]), lab.recipe))


def noticed(lab: Lab, draft: Draft, bug: Bug) -> tuple[Evidence, list[str]]:
    """The test run with the bug, and the tests that the bug makes fail."""
    with lab.prepared(draft) as prepared:
        lab.refuse_copies(prepared, lab.health.way, bug.original.splitlines())
        evidence = lab.run(prepared, Work(), "testing with the bug")
    if evidence.timed_out:
        raise Rejected("timeout", "with the bug, the tests do not finish")
    failed = {key for key, result in evidence.results.items() if result.outcome == "failed"}
    if targets := sorted(failed & lab.health.passing):
        return evidence, targets
    if evidence.violation or any(evidence.results[key].kind == "placeholder" for key in failed):
        raise Rejected("does-not-load", first_failure(evidence))
    raise Rejected("survived", "no test notices it")


def _task(lab: Lab, bug: Bug) -> Draft:
    draft = graded(lab, seeded(lab, bug), bug).plus(solution=bug.edits()[1])
    evidence, targets = noticed(lab, draft, bug)
    form = "emptied" if bug.emptied else "seeded"
    return replace(draft, passing=lab.health.passing).plus(
        title=f"{'Write' if bug.emptied else 'A bug in'} {bug.function} ({bug.path})",
        prompt=render(form, bug=bug, symptoms=symptoms(evidence, targets), count=len(targets)),
        kind="extend" if bug.emptied else "bugfix",
        tags=[form],
        target_tests=targets,
    )
