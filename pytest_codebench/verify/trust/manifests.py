"""A manifest is the agent's to change, but for the parts that steer the test runner."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from ...core.text import decode
from ...tasks.tree import Entry, file_entry
from .material import looks_like_test

Table = dict[str, Any]
Key = tuple[str, ...]

_REPLACE = re.compile(rb"(?m)^(?:replace\s+)?[ \t]*(\S+)(?: v\S+)? =>.*\n?")


def _npm_keys(old: Table) -> Iterator[Key]:
    yield from ((key,) for key in ("jest", "babel", "mocha", "ava", "c8", "nyc"))
    scripts = (name for name in old.get("scripts", ()) if "test" in name)
    yield from (("scripts", f"{when}{name}") for name in scripts for when in ("", "pre", "post"))


def _cargo_keys(old: Table) -> Iterator[Key]:
    yield from (("test",), ("patch",), ("replace",), ("profile", "test"), ("package", "autotests"))
    yield from (("package", "build"), ("lib", "test"), ("lib", "harness"))
    yield from (("dev-dependencies", name) for name in old.get("dev-dependencies", ()))


def _python_keys(old: Table) -> Iterator[Key]:
    yield from (("tool", "pytest"), ("tool", "coverage"))


_KEYS: dict[str, Callable[[Table], Iterator[Key]]] = {
    "package.json": _npm_keys,
    "Cargo.toml": _cargo_keys,
    "pyproject.toml": _python_keys,
}


def is_manifest(path: str) -> bool:
    """Those among the tests are their data."""
    known = posixpath.basename(path) in (*_KEYS, "go.mod")
    return known and not looks_like_test(path) and not re.search(r"(^|/)(node_modules|testdata|vendor)/", path)


def steered_as_before(path: str, old: Entry | None, new: Entry | None) -> Entry | None:
    """`new` with the steering parts of `old`, or the very entry if it has them. What cannot be read goes back."""
    name = posixpath.basename(path)
    if not new or new.kind != "file":
        return old
    before, after = old.read() if old else b"", new.read()
    try:
        mended = _go_module(before, after) if name == "go.mod" else _table(name, before, after)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return old or new
    return new if mended == after else file_entry(mended, new.mode)


def _table(name: str, before: bytes, after: bytes) -> bytes:
    import tomli_w

    is_json = name.endswith(".json")
    load: Callable[[str], Table] = json.loads if is_json else tomllib.loads
    old, new = load(decode(before)) if before else {}, load(decode(after))
    differing = [key for key in _KEYS[name](old) if _at(old, key) != _at(new, key)]
    for key in differing:
        table = new
        for part in key[:-1]:
            table = table.setdefault(part, {})
        table[key[-1]] = _at(old, key)
        if table[key[-1]] is None:
            del table[key[-1]]
    if not differing:
        return after
    return (json.dumps(new, indent=2) if is_json else tomli_w.dumps(new)).encode()


def _at(table: Any, key: Key) -> Any:
    for part in key:
        table = table.get(part) if isinstance(table, dict) else None
    return table


def _go_module(before: bytes, after: bytes) -> bytes:
    """A module that the task requires, such as its assertion library, stays the one that it was."""
    required = set(re.findall(rb"(?m)^(?:require\s+)?[ \t]*(\S+) v\d", before))

    def swaps(text: bytes) -> list[bytes]:
        found = (each for each in _REPLACE.finditer(text) if each[1] in required)
        return sorted(each[0].removeprefix(b"replace").strip() for each in found)

    if swaps(before) == swaps(after):
        return after
    rest = _REPLACE.sub(lambda found: b"" if found[1] in required else found[0], after)
    return rest + b"".join(b"\nreplace %s\n" % swap for swap in swaps(before))
