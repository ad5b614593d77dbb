"""A solution with parts left out. If one passes, the tests do not hold an agent to the whole change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..scan import syntax
from .bugs import EMPTY_BODIES
from .change import Edit

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_HUNKS = 3
"""Each try costs a test run."""

_DECLARATIONS = re.compile(r".*\.(pyi|d\.[cm]?ts)")
_NO_BEHAVIOUR = re.compile(
    r".*comment|import_.*|future_import_statement|use_declaration|type|type_annotation|type_parameters|"
    r"type_alias_declaration|interface_declaration"
)
_NEAR = 3


@dataclass(frozen=True)
class Partial:
    """The solution, but with this content in one file."""

    name: str
    path: str
    content: bytes


def partials(source: Sequence[Edit]) -> Iterator[Partial]:
    edits = [edit for edit in source if edit.new and _differ(edit, edit.old, edit.new)]
    yield from filter(None, map(_emptied, edits))
    if len(edits) > 1:
        yield from (Partial(f"without the change to {edit.path}", edit.path, edit.old) for edit in edits)
    hunks = (partial for edit in edits for partial in _without_a_hunk(edit))
    by_size = sorted(hunks, key=lambda pair: pair[0], reverse=True)
    yield from (partial for _, partial in by_size[:MAX_HUNKS])


def code_lines(edit: Edit) -> list[str]:
    """The added lines that do something."""
    root, lines = edit.parsed(edit.new), edit.new.decode(errors="replace").split("\n")
    rows = {token.start_point.row for token in _tokens(root) if token.is_named} if root else edit.added_rows
    return [] if _DECLARATIONS.fullmatch(edit.path) else [lines[row] for row in sorted(rows & edit.added_rows)]


def adds_behaviour(edit: Edit) -> bool:
    return bool(code_lines(edit)) and _differ(edit, edit.old, edit.new)


def _emptied(edit: Edit) -> Partial | None:
    """The new functions exist, and do nothing."""
    old = {syntax.qualified_name(node) for node in edit.nodes(edit.old) if node.type in syntax.FUNCTIONS} | {""}
    stub = EMPTY_BODIES.get(syntax.FAMILIES.get(edit.language, edit.language))
    functions = [node for node in edit.nodes(edit.new) if node.type in syntax.FUNCTIONS]
    bodies = [node.child_by_field_name("body") for node in functions if syntax.qualified_name(node) not in old]
    if not stub or not any(bodies):
        return None
    content = edit.new
    for body in filter(None, reversed(bodies)):
        content = content[: body.start_byte] + stub.encode() + content[body.end_byte :]
    name = f"with the new functions of {edit.path} left empty"
    return Partial(name, edit.path, content) if _differ(edit, content, edit.new) else None


def _without_a_hunk(edit: Edit) -> Iterator[tuple[int, Partial]]:
    """Each with the number of lines left out."""
    hunks: list[tuple[int, int, int, int]] = []
    for _, old_start, old_end, start, end in edit.runs:
        if hunks and start - hunks[-1][3] <= _NEAR:
            old_start, _, start, _ = hunks.pop()
        hunks.append((old_start, old_end, start, end))
    old, new = edit.old.splitlines(keepends=True), edit.new.splitlines(keepends=True)
    for old_start, old_end, start, end in hunks:
        content = b"".join([*new[:start], *old[old_start:old_end], *new[end:]])
        if _differ(edit, content, edit.new) and _differ(edit, content, edit.old):
            name = f"without the change at {edit.path}:{start + 1}"
            yield max(end - start, old_end - old_start), Partial(name, edit.path, content)


def _differ(edit: Edit, first: bytes, second: bytes) -> bool:
    """In more than comments, imports, types and layout."""

    def code(data: bytes) -> object:
        root = edit.parsed(data)
        tokens = (syntax.text_of(token) for token in _tokens(root)) if root else data.decode(errors="replace").split()
        return [token for token in tokens if token not in ("", ",", ";", ":", "->", "'", '"', "(", ")")]

    return not _DECLARATIONS.fullmatch(edit.path) and code(first) != code(second)


def _tokens(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        node = pending.pop()
        statement = node.type == "expression_statement" and node.children
        docstring_or_export = statement and (statement[0].type == "string" or (node.text or b"").startswith(b"__all__"))
        if docstring_or_export or (node.is_named and _NO_BEHAVIOUR.fullmatch(node.type)):
            continue
        if node.children and node.type != "string_content":
            pending += reversed(node.children)
        else:
            yield node
