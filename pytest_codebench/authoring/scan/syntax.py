"""What one file imports, defines and uses, read with tree-sitter."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_GRAMMARS = {
    "Python": ("python.language", ["python"]),
    "JavaScript": ("javascript.language", ["javascript"]),
    "TypeScript": ("typescript.language_typescript", ["javascript", "typescript"]),
    "TSX": ("typescript.language_tsx", ["javascript", "typescript"]),
    "ArkTS": ("typescript.language_typescript", ["javascript", "typescript"]),
    "C": ("c.language", ["c"]),
    "C++": ("cpp.language", ["c", "cpp"]),
    "Go": ("go.language", ["go"]),
    "Rust": ("rust.language", ["rust"]),
    "Shell": ("bash.language", ["shell"]),
    "JSON": ("json.language", ["json"]),
    "Markdown": ("markdown.language", ["links", "markdown"]),
    "Inline": ("markdown.inline_language", ["links"]),
}
"""The function of a tree_sitter_* package that gives each grammar, and its files under `queries/`."""
FAMILIES = {"TypeScript": "JavaScript", "ArkTS": "JavaScript", "C++": "C"}
"""Languages whose files import each other."""

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration", "method_definition"}
    | {"arrow_function", "function_expression", "method_declaration", "function_item"}
)
TYPES = frozenset(
    {"class_definition", "class_declaration", "abstract_class_declaration", "class_specifier", "type_spec"}
    | {"interface_declaration", "type_alias_declaration", "enum_declaration", "struct_item", "enum_item", "trait_item"}
)


@dataclass
class Facts:
    imports: list[str] = field(default_factory=list)
    """As written. Python's `from a import b` is `a:b`."""
    defines: set[str] = field(default_factory=set)
    private: set[str] = field(default_factory=set)
    """Defined, but out of other files' reach."""
    uses: set[str] = field(default_factory=set)


def grammar_of(path: str, language: str) -> str | None:
    return "TSX" if path.endswith(".tsx") else language if language in _GRAMMARS else None


@cache
def _language(grammar: str) -> "Language":
    from tree_sitter import Language

    module, function = _GRAMMARS[grammar][0].split(".")
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


@cache
def _query(grammar: str) -> "Query":
    from tree_sitter import Query

    files = (Path(__file__).with_name("queries") / f"{name}.scm" for name in _GRAMMARS[grammar][1])
    return Query(_language(grammar), "".join(file.read_text("utf-8") for file in files))


def parse(data: bytes, grammar: str) -> "Node":
    from tree_sitter import Parser

    if grammar == "ArkTS":  # TypeScript, but for its components. Offsets stay as they are.
        data = re.sub(rb"\bstruct(?= +\w+\s*\{)", b"class ", data)
    return Parser(_language(grammar)).parse(data).root_node


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def walk(node: "Node") -> Iterator["Node"]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def declared_name(node: "Node") -> str:
    """The name of a function or class. In C it lies at the end of a chain of declarators."""
    if node.type in ("arrow_function", "function_expression") and node.parent and not node.child_by_field_name("name"):
        owner = node.parent
        name = text_of(next(filter(None, map(owner.child_by_field_name, ("name", "left", "key"))), None))
        return name if re.fullmatch(r"[\w$.]+", name) else ""
    while inner := node.child_by_field_name("declarator") or node.child_by_field_name("name"):
        node = inner
    return text_of(node) if node.type.endswith("identifier") else ""


def ancestors(node: "Node") -> Iterator["Node"]:
    while node.parent:
        yield (node := node.parent)


def owners(node: "Node") -> list[str]:
    """The types that it belongs to, outermost first."""
    names = []
    for outer in (node, *ancestors(node)):
        if outer is not node and outer.type in TYPES:
            names.append(declared_name(outer))
        elif outer.type in ("impl_item", "method_declaration"):
            written = outer.child_by_field_name("type" if outer.type == "impl_item" else "receiver")
            names += [text_of(each) for each in walk(written or outer) if each.type == "type_identifier"][:1]
    return [name for name in reversed(names) if name]


def qualified_name(node: "Node") -> str:
    """With the classes around it. Empty for what has no name, or is local to a function."""
    local = any(outer.type in FUNCTIONS and declared_name(outer) for outer in ancestors(node))
    return "" if local or not declared_name(node) else ".".join([*owners(node), declared_name(node)])


def parameter_names(function: "Node") -> Iterator[str]:
    listed = function.child_by_field_name("parameters")
    for parameter in listed.named_children if listed else ():
        names = (text_of(node) for node in walk(parameter) if node.type.startswith(("identifier", "shorthand")))
        yield from names if "{" in text_of(parameter)[:1] else islice(names, 1)


def read(data: bytes, grammar: str) -> Facts:
    from tree_sitter import QueryCursor

    captures = QueryCursor(_query(grammar)).captures(parse(data, grammar))
    facts = Facts(
        imports=[text_of(node).strip("\"'`") for node in captures.get("import", ())],
        defines={text_of(node) for node in captures.get("define", ())},
        uses={text_of(node) for node in captures.get("use", ())},
    )
    for node in captures.get("statement", ()):
        _python_import(node, facts)
    for node in captures.get("function", ()):
        static = any(child.type == "storage_class_specifier" and child.text == b"static" for child in node.children)
        (facts.private if static else facts.defines).update(filter(None, [declared_name(node)]))
    for node in captures.get("inline", ()):
        facts.imports += read(node.text or b"", "Inline").imports
    return facts


def _python_import(statement: "Node", facts: Facts) -> None:
    names = [text_of(node.child_by_field_name("name") or node) for node in statement.children_by_field_name("name")]
    if module := text_of(statement.child_by_field_name("module_name")):
        facts.imports += [f"{module}:{name}" for name in names or ["*"]]
        facts.uses.update(names)
    else:
        facts.imports += names
