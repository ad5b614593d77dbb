"""Hard tasks: several seeded bugs on one path through the code, told by their symptoms alone."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice

from ...core.text import digest, slug
from ...tasks import tree as trees
from ..patches import make_patch
from ..scan.files import role_of
from . import mutation
from .bugs import Bug, bugs_by_function
from .lab import Candidate, Draft, Lab, Rejected, in_turn, symptoms
from .texts import render

BUGS = 3
MAX_TRIES = 9
"""Bugs tried for one task. Each costs a test run."""

_MISSES = ("survived", "timeout", "does-not-load", "copy-in-workspace")
_SYMPTOM_LENGTH = 600


@dataclass(frozen=True)
class _Noticed:
    bug: Bug
    failing: frozenset[str]
    """With this bug alone. So no solution passes that leaves it in."""


def candidates(lab: Lab, hide_tests: bool) -> Iterator[Candidate]:
    """One for each function that leads to enough others."""
    functions: dict[str, list[Bug]] = {}
    for file in mutation.tested_files(lab):
        for bugs in bugs_by_function(lab.scan, file):
            functions.setdefault(bugs[0].name, []).extend(bugs)
    unique = {name: bugs for name, bugs in functions.items() if len({bug.original for bug in bugs}) == 1}
    for name in sorted(unique, key=digest):
        subtle = ([bug for bug in unique[callee] if not bug.emptied] for callee in _reached(name, unique))
        choices = [sorted(bugs, key=lambda bug: digest([name, bug.id])) for bugs in subtle if bugs]
        if len(choices) >= BUGS:
            bugs = list(islice(in_turn(choices[: BUGS + 2]), 2 * MAX_TRIES))
            key = digest([bug.id for bug in bugs])[:6]
            yield Candidate(f"{slug(name, 40)}-{key}", partial(_task, lab, bugs, hide_tests))


def _reached(start: str, functions: Mapping[str, list[Bug]]) -> list[str]:
    """The function and those that it calls, directly or not, the nearest first. Calls are matched by name."""
    reached = [start]
    for name in reached:
        called = dict.fromkeys(re.findall(r"(\w+)\(", functions[name][0].original))
        reached += [callee for callee in called if callee in functions and callee not in reached]
    return reached


def _tangle(lab: Lab, bugs: list[Bug]) -> tuple[_Noticed, ...]:
    """Bugs in different functions that each break one same test, where they hide each other."""
    noticed: list[_Noticed] = []
    untried = (bug for bug in bugs if all(bug.function != each.bug.function for each in noticed))
    for bug in islice(untried, MAX_TRIES):
        try:
            failing = mutation.noticed(lab, mutation.graded(lab, mutation.seeded(lab, bug), bug), bug)[1]
        except Rejected as rejection:
            if rejection.reason not in _MISSES:
                raise
            continue
        noticed.append(_Noticed(bug, frozenset(failing)))
        for group in combinations(noticed, BUGS):
            if frozenset.intersection(*(each.failing for each in group)):
                return group
    raise Rejected("no-tangle", f"no test notices {BUGS} of its bugs")


def _task(lab: Lab, bugs: list[Bug], hide_tests: bool) -> Draft:
    group = _tangle(lab, bugs)
    seeds, mends = zip(*(each.bug.edits() for each in group), strict=True)
    tests = lab.recipe.tests_of(lab.scan, [each.bug.path for each in group])
    keys = {"workspace": list(seeds), "solution": list(mends[::-1]), **lab.graded_by(tests, lab.recipe)}
    draft = Draft(keys, lab.repository.latest, passing=lab.health.passing)
    evidence, targets = mutation.noticed(lab, draft, group[0].bug)
    witnesses = _witnesses(group, targets)
    hidden = [path for path in tests if role_of(path) == "test"] if hide_tests else []
    if hidden:
        entries = {path: trees.file_entry((lab.scan.folder / path).read_bytes()) for path in hidden}
        draft = replace(draft, files={"tests.patch": make_patch({}, entries)})
        draft = draft.plus(workspace=[*seeds, {"files": dict.fromkeys(hidden)}], checks={"patch": "tests.patch"})
    told = symptoms(evidence, witnesses, _SYMPTOM_LENGTH)
    return draft.plus(
        title=f"Bugs in {', '.join(each.bug.function for each in group)}",
        prompt=render("tangled", symptoms=told, count=len(targets), hidden=hidden),
        kind="bugfix",
        tags=["tests-hidden" if hidden else "tests-shown"],
        target_tests=targets,
    )


def _witnesses(group: tuple[_Noticed, ...], targets: list[str]) -> list[str]:
    """For each bug, the failing test that tells most of it alone; then one that they all break."""

    def causes(test: str) -> int:
        return sum(test in each.failing for each in group)

    if any(each.failing.isdisjoint(targets) for each in group):
        raise Rejected("no-tangle", "one bug undoes another")
    own = (min((test for test in targets if test in each.failing), key=causes) for each in group)
    return sorted({*own, max(targets, key=causes)})
