"""What a commit adds that its hidden tests rely on and nobody could guess: names, and the wording of errors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..scan import syntax
from ..scan.files import language_of

if TYPE_CHECKING:
    from tree_sitter import Node

_QUOTED = re.compile(r"""(["'/])([A-Za-z][^"'/\\\n]{5,})\1""")
_ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator")


@dataclass(frozen=True)
class Change:
    path: str
    old: bytes
    new: bytes

    def new_names(self, tests: str) -> Iterator[str]:
        """A phrase for each new file, and for each new name that the text of the tests uses."""
        used, before = set(re.findall(r"\w+", tests)), dict(self._defined(self.old))
        if self.new and not self.old:
            yield f"the file `{self.path}`"
        for name, parameters in dict(self._defined(self.new)).items():
            added = used.intersection(parameters or ()).difference(before.get(name) or ())
            if added if name in before else name.rpartition(".")[2] in used:
                yield f"`{name}{'' if parameters is None else '(' + ', '.join(parameters) + ')'}` in `{self.path}`"

    def new_errors(self, tests: str) -> Iterator[str]:
        raised = "\n".join(
            syntax.text_of(node) for node in self._nodes(self.new) if node.type[:5] in ("raise", "throw")
        )
        return (text for _, text in _QUOTED.findall(tests) if text in raised and text.encode() not in self.old)

    def _nodes(self, data: bytes) -> list["Node"]:
        grammar = syntax.grammar_of(self.path, language_of(self.path, data))
        return list(syntax.walk(syntax.parse(data, grammar))) if grammar else []

    def _defined(self, data: bytes) -> Iterator[tuple[str, list[str] | None]]:
        """Each name, with its parameters if it is a function's. Without a parser, whatever stands before a bracket."""
        if not (nodes := self._nodes(data)):
            yield from ((name, None) for name in re.findall(r"(\w+)\(", data.decode(errors="replace")))
        for node in nodes:
            if node.type in syntax.FUNCTIONS and (name := syntax.qualified_name(node)):
                yield name, list(syntax.parameter_names(node)) if node.child_by_field_name("parameters") else None
            elif node.type in ("class_definition", "class_declaration") and (name := syntax.qualified_name(node)):
                yield name, None
            elif node.type in _ASSIGNMENTS:
                name = syntax.text_of(node.child_by_field_name("left") or node.child_by_field_name("name"))
                local = any(outer.type in syntax.FUNCTIONS for outer in syntax.ancestors(node))
                if re.fullmatch(r"(self|this)\.\w+" if local else r"[\w.]+", name):
                    yield name, None
