"""What one file imports, defines and uses, read with tree-sitter."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_GRAMMARS = {
    "Python": "python.language",
    "JavaScript": "javascript.language",
    "TypeScript": "typescript.language_typescript",
    "TSX": "typescript.language_tsx",
    "ArkTS": "typescript.language_typescript",
    "C": "c.language",
    "C++": "cpp.language",
    "Shell": "bash.language",
    "JSON": "json.language",
    "Markdown": "markdown.language",
    "Inline": "markdown.inline_language",
}
FAMILIES = {"TypeScript": "JavaScript", "ArkTS": "JavaScript", "C++": "C"}
"""Languages whose files import each other."""

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration", "method_definition"}
    | {"arrow_function", "function_expression"}
)

_SCRIPT = """
(import_statement source: (string) @import) (export_statement source: (string) @import)
(call_expression function: [(import) (identifier)] @f arguments: (arguments . (string) @import)
  (#any-of? @f "require" "import"))
(import_specifier name: (identifier) @use) (shorthand_property_identifier_pattern) @use
(function_declaration name: (_) @define) (class_declaration name: (_) @define)
(export_statement (lexical_declaration (variable_declarator name: (identifier) @define)))
(program (lexical_declaration (variable_declarator name: (identifier) @define value: (arrow_function))))
"""
_TYPED = """(import_require_clause source: (string) @import) (interface_declaration name: (_) @define)
(type_alias_declaration name: (_) @define) (enum_declaration name: (_) @define)"""
_C = """(preproc_include path: (_) @import) (call_expression function: (identifier) @use)
(function_definition) @function"""
_QUERIES = {
    "Python": """[(import_statement) (import_from_statement)] @statement
        (module [(function_definition name: (_) @define) (class_definition name: (_) @define)
                 (decorated_definition (_ name: (_) @define))])""",
    "JavaScript": _SCRIPT,
    "TypeScript": _SCRIPT + _TYPED,
    "TSX": _SCRIPT + _TYPED,
    "ArkTS": _SCRIPT + _TYPED,
    "C": _C,
    "C++": _C + "(call_expression function: (qualified_identifier name: (identifier) @use))",
    "Shell": """(command name: (_) @c . argument: (_) @import (#any-of? @c "source" "." "sh" "bash"))
        ((command_name) @import (#match? @import "/")) (command_name (word) @use)
        (function_definition name: (_) @define)""",
    "JSON": """((string_content) @import (#match? @import "^[^ ]*[.][A-Za-z]"))""",
    "Markdown": """(link_destination) @import ([(inline) (pipe_table_cell)] @inline (#match? @inline "][(]"))""",
    "Inline": "(link_destination) @import",
}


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

    module, function = _GRAMMARS[grammar].split(".")
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


@cache
def _query(grammar: str) -> "Query":
    from tree_sitter import Query

    return Query(_language(grammar), _QUERIES[grammar])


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


def qualified_name(node: "Node") -> str:
    """With the classes around it. Empty for what has no name, or is local to a function."""
    around = list(ancestors(node))[::-1]
    classes = [declared_name(outer) for outer in around if outer.type.startswith("class_")]
    local = any(outer.type in FUNCTIONS and declared_name(outer) for outer in around)
    return "" if local or not declared_name(node) else ".".join(filter(None, [*classes, declared_name(node)]))


def parameter_names(function: "Node") -> Iterator[str]:
    listed = function.child_by_field_name("parameters")
    for parameter in listed.named_children if listed else ():
        names = (text_of(node) for node in walk(parameter) if node.type.startswith(("identifier", "shorthand")))
        yield from names if "{" in text_of(parameter)[:1] else islice(names, 1)


def read(data: bytes, grammar: str) -> Facts:
    from tree_sitter import QueryCursor

    found = QueryCursor(_query(grammar)).captures(parse(data, grammar))
    facts = Facts(
        imports=[text_of(node).strip("\"'`") for node in found.get("import", ())],
        defines={text_of(node) for node in found.get("define", ())},
        uses={text_of(node) for node in found.get("use", ())},
    )
    for node in found.get("statement", ()):
        _python_import(node, facts)
    for node in found.get("function", ()):
        static = any(child.type == "storage_class_specifier" and child.text == b"static" for child in node.children)
        (facts.private if static else facts.defines).update(filter(None, [declared_name(node)]))
    for node in found.get("inline", ()):
        facts.imports += read(node.text or b"", "Inline").imports
    return facts


def _python_import(statement: "Node", facts: Facts) -> None:
    names = [text_of(node.child_by_field_name("name") or node) for node in statement.children_by_field_name("name")]
    if module := text_of(statement.child_by_field_name("module_name")):
        facts.imports += [f"{module}:{name}" for name in names or ["*"]]
        facts.uses.update(names)
    else:
        facts.imports += names
