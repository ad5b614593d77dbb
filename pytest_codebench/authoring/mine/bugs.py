"""Bugs that can be seeded in a source file: one token changed, or one function emptied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core.text import digest, slug
from ...verify.runners import inline_tests
from ..scan import File, Scan, syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_PAIRS = "==:!= ===:!== <:<= >:>= +:- +=:-= and:or &&:|| True:False true:false 0:1 min:max any:all"
_SWAPS = {a: b for pair in _PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
_OPERATIONS = re.compile("(comparison|boolean|binary)_operator|binary_expression|(augmented|compound)_assignment")
# A changed loop often never ends, and a changed message is no bug.
_LEFT_ALONE = re.compile(r"raise|throw|assert|\w*(string|comment)|macro|for_clause|preproc_(def|function|call)")
_STUBS = {
    "Python": "raise NotImplementedError",
    "JavaScript": '{\n  throw new Error("Not implemented");\n}',
    "Go": '{\n\tpanic("not implemented")\n}',
    "Rust": "{\n    unimplemented!()\n}",
}
EMPTY_BODIES = _STUBS | {"Python": "pass", "JavaScript": "{}"}
"""Bodies that do nothing, where the language has one that suits every function."""
_EMPTIED_LINES = range(3, 60)


@dataclass(frozen=True)
class Bug:
    id: str
    path: str
    function: str
    """With its class."""
    original: str
    """The function's text."""
    text: bytes
    start: int
    end: int
    replacement: str
    emptied: bool = False

    @property
    def name(self) -> str:
        return self.function.rpartition(".")[2]

    def edits(self) -> tuple[dict[str, str], dict[str, str]]:
        """The sources that seed it and mend it: whole lines, as few as make each occur once."""
        head, tail = self.text[: self.start].decode(), self.text[self.end :].decode()
        middles = self.text[self.start : self.end].decode(), self.replacement
        lines = 1
        while True:
            before, after = "\n".join(head.split("\n")[-lines:]), "\n".join(tail.split("\n")[:lines])
            old, new = parts = [before + middle + after for middle in middles]
            wholes = (head + middle + tail for middle in middles)
            if all(whole.find(part) == whole.rfind(part) for whole, part in zip(wholes, parts, strict=True)):
                return {"edit": self.path, "old": old, "new": new}, {"edit": self.path, "old": new, "new": old}
            lines += 1


def bugs_by_function(scan: Scan, file: File) -> Iterator[list[Bug]]:
    """Each function's bugs, in an order that looks random and is the same in every run."""
    text, grammar = (scan.folder / file.path).read_bytes(), syntax.grammar_of(file.path, file.language)
    if not grammar or file.family not in (*_STUBS, "C") or text.decode(errors="ignore").encode() != text:
        return
    tests = [range(*span) for span in inline_tests.spans(text)] if file.language == "Rust" else []
    for function in _outermost(syntax.parse(text, grammar)):
        if any(function.start_byte in span for span in tests):
            continue
        name, original = syntax.qualified_name(function), syntax.text_of(function)
        bugs = [
            Bug(
                f"{slug(name, 40)}-{digest([file.path, original, start - function.start_byte, end - start])[:6]}",
                *(file.path, name, original, text, start, end, replacement, emptied),
            )
            for start, end, replacement, emptied in _places(function, file.family)
        ]
        if bugs:
            yield sorted(bugs, key=lambda bug: digest(bug.id))


def _outermost(root: "Node") -> Iterator["Node"]:
    done = 0
    for node in syntax.walk(root):
        if node.type in syntax.FUNCTIONS and node.start_byte >= done and syntax.declared_name(node):
            done = node.end_byte
            if not node.has_error:
                yield node


def _places(function: "Node", family: str) -> Iterator[tuple[int, int, str, bool]]:
    if not (body := function.child_by_field_name("body")):
        return
    for token in _tokens(body):
        yield token.start_byte, token.end_byte, _SWAPS[syntax.text_of(token)], False
    first = body
    if family == "Python":  # The docstring stays.
        code = (each for each in body.named_children if each.children and each.children[0].type != "string")
        first = next(code, body)
    if family in _STUBS and body.end_point.row - first.start_point.row + 1 in _EMPTIED_LINES:
        may_be_indented = function.type in ("method_definition", "function_item")
        margin = " " * function.start_point.column if may_be_indented else ""
        yield first.start_byte, body.end_byte, _STUBS[family].replace("\n", f"\n{margin}"), True


def _tokens(body: "Node") -> Iterator["Node"]:
    pending = [body]
    while pending:
        node = pending.pop()
        if _LEFT_ALONE.match(node.type):
            continue
        loops = node.type.startswith(("while_", "do_", "for_")) and node.child_by_field_name("condition")
        pending += filter(None, [node.child_by_field_name("body")]) if loops else node.children
        if not node.children and syntax.text_of(node) in _SWAPS and node.parent:
            called = node.type == "identifier" and node.parent.type == "call"
            if called or (node.is_named and "identifier" not in node.type) or _operator(node):
                yield node


def _operator(node: "Node") -> bool:
    return not node.is_named and bool(node.parent and _OPERATIONS.match(node.parent.type))
