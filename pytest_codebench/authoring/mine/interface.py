"""What a commit's tests newly demand and nobody could guess: names, kinds of error, and wording."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..scan import syntax
from .change import Edit

if TYPE_CHECKING:
    from tree_sitter import Node

_VALUES = {
    **dict.fromkeys(("assignment", "assignment_expression"), "left"),
    **dict.fromkeys(("variable_declarator", "public_field_definition", "property_signature", "enum_variant"), "name"),
    **dict.fromkeys(("const_spec", "var_spec", "const_item", "static_item", "field_declaration"), "name"),
}
"""The nodes that give a name to a value, each with its field for that name."""
_STRINGS = {"string", "concatenated_string", "template_string", "regex"}
_STRINGS |= {"interpreted_string_literal", "raw_string_literal", "string_literal"}
_QUOTED = re.compile(r"""(?s)[a-zA-Z]{0,2}#*("{3}|'{3}|["'`/])(.*)\1[#a-z]*""")
_GAP = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\\[a-zA-Z][+*]?|\.[*+]\??|[\^$]")
"""A placeholder of a template, or a wildcard of a pattern."""
_ERROR = re.compile(r"\w*(Error|Exception|Warning)|StopIteration|SystemExit|Err[A-Z]\w*")
_EXPECTS_ERROR = re.compile(r"(?:[rR]aises|[wW]arns|[tT]hrow)\w*\(\s*(?:\w+\.)*([A-Z]\w+)")


@dataclass(frozen=True)
class _Definition:
    name: str
    owner: str
    written: str
    """As a prompt gives it."""
    parameters: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Interface:
    source: Sequence[Edit]
    tests: Sequence[Edit]
    known: frozenset[str]
    """The words of the project's code before the commit."""

    @cached_property
    def _test_nodes(self) -> list["Node"]:
        return [node for edit in self.tests for node in edit.nodes(edit.new) if edit.touches(node)]

    @cached_property
    def _test_strings(self) -> list[str]:
        return list(dict.fromkeys(_strings(self._test_nodes)))

    @cached_property
    def _used(self) -> set[str]:
        """The names in the tests' new lines. A string may hold one, as a mock's target does."""
        names = {syntax.text_of(node) for node in self._test_nodes if "identifier" in node.type}
        dotted = [text for text in self._test_strings if re.fullmatch(r"[\w./@-]+", text)]
        unparsed = [edit.added for edit in self.tests if not edit.parsed(b"")]
        return names.union(re.findall(r"\w+", " ".join([*dotted, *unparsed])))

    @cached_property
    def _added_words(self) -> set[str]:
        return {word for edit in self.source for word in re.findall(r"\w+", edit.added)}

    def names(self) -> list[str]:
        """A phrase for each new file and name that the tests can reach."""
        phrases = [phrase for edit in self.source for phrase in self._names_in(edit)]
        stated = set(re.findall(r"\w+", " ".join(phrases)))
        members = {syntax.text_of(node) for node in self._test_nodes if _is_member(node)}
        rest = (members & self._added_words) - self.known - stated - set(self.errors())
        return list(dict.fromkeys([*phrases, *(f"`{name}`" for name in sorted(rest))]))

    def _names_in(self, edit: Edit) -> Iterator[str]:
        before = {(each.owner, each.name): each for each in _definitions(edit, edit.old)}
        old_owners = {owner for owner, _ in before} | {name for _, name in before}
        folder, name = posixpath.split(edit.path)
        module = posixpath.basename(folder) if name.startswith(("__init__.", "index.", "mod.")) else name.split(".")[0]
        has_tests = any(test.path.startswith(edit.path) for test in self.tests)
        imported = module in self._used and edit.language != "Go"
        if not edit.old and (imported or has_tests):
            yield f"the file `{edit.path}`"
        # Where the tests do not name a new file, what it holds may be anywhere that they can reach.
        place = f" in `{edit.path}`" if edit.old or imported or has_tests or edit.language == "Go" else ""
        for each in _definitions(edit, edit.new):
            if old := before.get((each.owner, each.name)):
                called = each.name in self._used or each.owner in self._used
                new_parameters = each.parameters - old.parameters
                wanted = bool(new_parameters & self._used) or (called and self._is_positional(each, old, edit))
            elif each.owner:
                reachable = each.owner in self._used or (each.owner in old_owners and each.name not in self.known)
                is_constructor = each.name in ("__init__", "constructor") and each.owner not in old_owners
                wanted = reachable and (each.name in self._used or is_constructor)
            else:
                wanted = each.name in self._used
            if wanted:
                yield f"`{each.written}`{place}"

    def _is_positional(self, new: _Definition, old: _Definition, edit: Edit) -> bool:
        """Without keyword arguments, the tests depend on a changed signature though they name no part of it."""
        return edit.language != "Python" and new.name in self._used and new.written != old.written

    def errors(self) -> list[str]:
        """The exceptions and warnings that both the tests and the solution newly name."""
        expected = {name for edit in self.tests for name in _EXPECTS_ERROR.findall(edit.added)}
        return sorted((expected | set(filter(_ERROR.fullmatch, self._used))) & self._added_words - {"Error"})

    def texts(self) -> list[str]:
        """The tests' strings that hold wording which the solution brings."""
        old = "\n".join(edit.old.decode(errors="replace") for edit in self.source)
        strings = (text for edit in self.source for text in _strings(filter(edit.touches, edit.nodes(edit.new))))
        wording = {piece for text in strings if text not in old for piece in _pieces(text)}
        wording = {piece for piece in wording if piece not in old}

        def holds_wording(text: str) -> bool:
            plain = re.sub(r"\\(\W)", r"\1", text)
            phrases = [piece for piece in _pieces(plain) if " " in piece or len(piece) > 7]
            whole = any(piece == plain or (len(piece) > 5 and piece in plain) for piece in wording)
            return whole or any(phrase in piece for phrase in phrases for piece in wording)

        return list(filter(holds_wording, self._test_strings))


def _is_member(node: "Node") -> bool:
    """An attribute, a keyword argument, a key or an imported name, and not a test's own variable."""
    if node.type in ("property_identifier", "field_identifier", "shorthand_property_identifier"):
        return True
    parent = node.parent
    if not parent or node.type != "identifier":
        return False
    field = {"attribute": "attribute", "keyword_argument": "name", "scoped_identifier": "name"}.get(parent.type)
    return parent.child_by_field_name(field) == node if field else parent.type in ("dotted_name", "import_specifier")


def _strings(nodes: "Iterator[Node] | list[Node]") -> Iterator[str]:
    """Without their quotes. Docstrings are left out, and adjacent strings are joined."""
    for node in nodes:
        alone = node.parent and node.parent.type in ("expression_statement", "concatenated_string")
        if node.type in _STRINGS and not alone:
            parts = node.named_children if node.type == "concatenated_string" else [node]
            quoted = (_QUOTED.fullmatch(syntax.text_of(part)) for part in parts)
            yield "".join(part[2] for part in quoted if part)


def _pieces(text: str) -> list[str]:
    """The fixed parts of a template or pattern that have a word in them."""
    return [piece.strip() for piece in _GAP.split(text) if re.search(r"[^\W\d]{2}", piece)]


def _definitions(edit: Edit, data: bytes) -> Iterator[_Definition]:
    if not (nodes := edit.nodes(data)):  # Without a parser, whatever stands before a bracket.
        yield from (_Definition(name, "", name) for name in re.findall(r"(\w+)\(", data.decode(errors="replace")))
    for node in nodes:
        owner = "".join(syntax.owners(node)[-1:]) if node.type in (*syntax.FUNCTIONS, *syntax.TYPES, *_VALUES) else ""
        if node.type in syntax.FUNCTIONS and (name := syntax.qualified_name(node)):
            parameters = frozenset(syntax.parameter_names(node))
            yield _Definition(name.rpartition(".")[2], owner, name + _signature(node), parameters)
        elif node.type in syntax.TYPES and (name := syntax.qualified_name(node)):
            bases = syntax.text_of(node.child_by_field_name("superclasses"))
            public = bases if not re.search(r"\b_", bases) and _ERROR.search(bases) else ""
            yield _Definition(name.rpartition(".")[2], owner, name + public)
        elif node.type in _VALUES:
            name = syntax.text_of(node.child_by_field_name(_VALUES[node.type]))
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            local = any(outer.type in syntax.FUNCTIONS for outer in syntax.ancestors(node))
            named = re.fullmatch(r"(?:self|this)\.(\w+)" if local else r"(?:\w+\.)*(\w+)", name)
            if named and not (value and value.type in syntax.FUNCTIONS):
                kind = syntax.text_of(node.child_by_field_name("type")) if edit.language in ("Go", "Rust") else ""
                written = f"{owner}.{named[1]}" if owner else named[1]
                yield _Definition(named[1], owner, f"{written} {kind}".strip())


def _signature(function: "Node") -> str:
    """With its types and defaults, as it is written."""
    parameters, body = function.child_by_field_name("parameters"), function.child_by_field_name("body")
    if not parameters or not body:
        return ""
    start, end = (node.start_byte - function.start_byte for node in (parameters, body))
    written = (function.text or b"")[start:end]
    text = " ".join(re.sub(r"(?m)(^|\s)(#|//).*", "", written.decode(errors="replace")).split())
    return re.sub(r"\s*(:|=>)$|(?<=\() |,? (?=\))", "", text)
