"""Test ids: which a target names, and which stand for one another when they vary between runs."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Mapping

from .base import Result

_FIRST_TO_PAIR = ("failed", "missing", "passed", "skipped")


def is_target(key: str, targets: Iterable[str]) -> bool:
    """By id, by glob, or by the file, class or parametrized test that the id is part of."""
    return any(
        key == target
        or key.startswith((f"{target}::", f"{target}[", f"{target}/"))
        # Brackets are part of test ids, so they are never a glob's character class.
        or ("*" in target and fnmatch.fnmatchcase(key, target.replace("[", "[[]")))
        for target in targets
    )


def function_of(key: str) -> str:
    """The id without its case: pytest's parameters, Go's subtest, or the numbers in a title."""
    if key.endswith("]") and "[" in key.partition("::")[2]:
        file, _, rest = key.partition("::")
        return f"{file}::{rest.partition('[')[0]}[]"
    place, _, name = key.rpartition("::")
    if re.match(r"Test\w*/", name):
        return f"{place}::{name.partition('/')[0]}/"
    if re.fullmatch(r"[\w.]+", name):  # A function's own name.
        return key
    return f"{place}::{re.sub(r'[0-9a-f.-]*[0-9][0-9a-f.-]*', '#', name)}"


def aligned(results: Mapping[str, Result], expected: Iterable[str], known: Collection[str] = ()) -> dict[str, Result]:
    """The results, with each expected id that did not run given to another case of its function.

    An id can hold a random value, an address or a name of the solution's. Failures are paired first, so that none
    hides among the spare cases. `known` ids are the same in every run, and stand for no other.
    """
    expected, renamed = dict.fromkeys(expected), dict(results)
    if not (absent := [key for key in expected if key not in results]):
        return renamed
    spare: dict[str, list[str]] = {}
    for key in sorted(results, key=lambda key: _FIRST_TO_PAIR.index(results[key].outcome)):
        if results[key].kind == "test" and key not in expected and key not in known:
            spare.setdefault(function_of(key), []).append(key)
    for key in absent:
        if cases := spare.get(function_of(key)):
            renamed[key] = renamed.pop(cases.pop(0))
    return renamed
