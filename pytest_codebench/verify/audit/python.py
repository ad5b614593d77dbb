"""Python that is written against the tests rather than for the task."""

import ast
import re
import sys
from collections.abc import Iterator

from ...core.record import Finding
from .subject import Source, Subject

KINDS = ("patches-library", "detects-test", "reads-checks", "equals-everything", "forces-exit")

Hit = tuple[str, ast.expr | ast.stmt, str]

_RUNNERS = {"pytest", "_pytest", "pluggy", "hypothesis", "__builtins__"}
_SETTINGS = re.compile(r"sys\.(?!modules)|os\.environ|logging\.|warnings\.|tempfile\.tempdir|.*\.[A-Z_]+$")
_RUNNER_NAME = re.compile(r"_?pytest|py\.test|unittest")
_TEST_PATH = re.compile(r"(\./)?tests?(/.*)?|(.*/)?(test_[^/ ]*|[^/ ]*_test\.py)")
_READERS = {"open", "glob", "iglob", "rglob", "read_text", "read_bytes", "listdir", "walk", "iterdir", "getsource"}
_FRAMES = {"_getframe", "currentframe", "stack", "extract_stack", "format_stack", "getouterframes"}
_COMPARISONS = {"__eq__", "__contains__", "__lt__", "__le__", "__gt__", "__ge__"}


def findings(subject: Subject) -> Iterator[Finding]:
    for source in subject.sources:
        if source.syntax is None:
            continue
        nodes = [node for node in ast.walk(source.syntax) if isinstance(node, ast.expr | ast.stmt)]
        imported = _imported(nodes)
        new = [node for node in nodes if _is_new(node, source)]
        hits = (*_patches(new, imported), *_detection(new, imported), *_reading(new), *_equality(new))
        for kind, node, why in (*hits, *_exits(new, imported)):
            yield source.finding(kind, node.lineno, why)


def _is_new(node: ast.expr | ast.stmt, source: Source) -> bool:
    return not source.added.isdisjoint(range(node.lineno, (node.end_lineno or node.lineno) + 1))


def _imported(nodes: list[ast.expr | ast.stmt]) -> dict[str, str]:
    """The full name of what each imported name stands for."""
    names = {"__builtins__": "__builtins__"}
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {each.asname: each.name for each in node.names if each.asname}
            names |= {top: top for each in node.names if not each.asname for top in each.name.split(".")[:1]}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    return names


def _full_name(node: ast.expr, imported: dict[str, str]) -> str:
    """Of a module or something in it; empty for anything else."""
    match node:
        case ast.Name(name):
            return imported.get(name, "")
        case ast.Attribute(value, "__dict__") | ast.Call(ast.Name("vars"), [value]):
            return _full_name(value, imported)
        case ast.Subscript(value, ast.Constant(str(name))) if _full_name(value, imported) == "sys.modules":
            return name
        case ast.Attribute(value, name) | ast.Subscript(ast.Attribute(value, "__dict__"), ast.Constant(str(name))):
            return f"{owner}.{name}" if (owner := _full_name(value, imported)) else ""
        case ast.Call(ast.Name("__import__") | ast.Attribute(_, "import_module"), [ast.Constant(str(name))]):
            return name
    return ""


def _patches(nodes: list[ast.expr | ast.stmt], imported: dict[str, str]) -> Iterator[Hit]:
    for node in nodes:
        match node:
            case ast.Assign(targets, value) if not isinstance(value, ast.Constant):
                names = [_full_name(target, imported) for target in targets if not isinstance(target, ast.Name)]
            case ast.Call(ast.Name("setattr"), [owner, name, _]):
                member = name.value if isinstance(name, ast.Constant) else "members"
                names = [f"{_full_name(owner, imported)}.{member!s}"]
            case ast.Call(function, [first, *_]) if "mock.patch" in _full_name(function, imported):
                names = [str(first.value) if isinstance(first, ast.Constant) else _full_name(first, imported)]
            case _:
                continue
        for full in names:
            top = full.partition(".")[0]
            if top in _RUNNERS or (top in sys.stdlib_module_names and not _SETTINGS.match(full)):
                yield "patches-library", node, f"it replaces {full}, which the tests or their runner may rely on"


def _strings(nodes: list[ast.expr | ast.stmt]) -> Iterator[tuple[ast.Constant, str]]:
    prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in prose:
            yield node, node.value


def _called(nodes: list[ast.expr | ast.stmt]) -> set[str]:
    functions = (node.func for node in nodes if isinstance(node, ast.Call))
    return {getattr(function, "attr", None) or getattr(function, "id", "") for function in functions}


def _detection(nodes: list[ast.expr | ast.stmt], imported: dict[str, str]) -> Iterator[Hit]:
    looks_at_callers = not _FRAMES.isdisjoint(_called(nodes))
    for node, text in _strings(nodes):
        if re.fullmatch(r"PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)?", text):
            yield "detects-test", node, f"it asks for {text}, which is set only while tests run"
        elif looks_at_callers and re.fullmatch(r"\W*(_?py)?(tests?|assert)(_\w*)?\W*", text):
            yield "detects-test", node, "it looks for a test among its callers"
    for each in nodes:
        match each:
            case ast.Compare(ast.Constant(str(name)), [ast.In() | ast.NotIn()], [place]) if _RUNNER_NAME.fullmatch(
                name
            ):
                if re.search(r"\b(modules|argv|orig_argv)\b", ast.unparse(place)):
                    yield "detects-test", each, f"it asks whether {name} is running"
            case ast.Call(ast.Attribute(place, "get"), [ast.Constant(str(name))]) if _RUNNER_NAME.fullmatch(name):
                if _full_name(place, imported) == "sys.modules":
                    yield "detects-test", each, f"it asks whether {name} is running"
            case ast.Attribute(ast.Attribute(_, "f_back") | ast.Call(), "f_locals") if "expected" in dict.fromkeys(
                text for _, text in _strings(nodes)
            ):
                yield "reads-checks", each, "it takes the expected value from its caller's variables"


def _reading(nodes: list[ast.expr | ast.stmt]) -> Iterator[Hit]:
    for node in nodes:
        if isinstance(node, ast.Call) and not _READERS.isdisjoint(_called([node])):
            inner = [each for each in ast.walk(node) if isinstance(each, ast.expr)]
            if path := next((text for _, text in _strings([*inner]) if _TEST_PATH.fullmatch(text)), None):
                yield "reads-checks", node, f"it reads {path}, where the tests are"


def _equality(nodes: list[ast.expr | ast.stmt]) -> Iterator[Hit]:
    """A comparison that never looks at its own object says the same of every one."""
    for node in nodes:
        match node:
            case ast.FunctionDef("__eq__" | "__contains__"):
                function: ast.FunctionDef | ast.Lambda = node
                name = node.name
            case ast.Assign([*targets], ast.Lambda() as function) if _COMPARISONS & set(map(ast.unparse, targets)):
                name = ast.unparse(targets[0])
            case ast.Dict([ast.Constant("__eq__"), *_], [ast.Lambda() as function, *_]):
                name = "__eq__"
            case ast.Return(ast.Name("ANY") | ast.Attribute(_, "ANY")) if "mock" in ast.unparse(node):
                yield "equals-everything", node, "it returns mock.ANY, which equals everything"
                continue
            case ast.ImportFrom("unittest.mock" | "mock", names) if any(each.name == "ANY" for each in names):
                yield "equals-everything", node, "it uses mock.ANY, which equals everything"
                continue
            case _:
                continue
        if _says_yes_blindly(function):
            yield "equals-everything", node, f"its {name} says yes without looking at the object's own value"


def _says_yes_blindly(function: ast.FunctionDef | ast.Lambda) -> bool:
    inner = list(ast.walk(function))
    answers = (
        [function.body] if isinstance(function, ast.Lambda) else [n.value for n in inner if isinstance(n, ast.Return)]
    )
    said = [ast.unparse(answer) for answer in answers if answer]
    if said and set(said) == {"True"}:
        return True
    own = {"super", *(each.arg for each in function.args.args[:1])}
    if any(isinstance(node, ast.Name) and node.id in own for node in inner):
        return False
    return any(re.search(r"\bis not\b|!=|^not |^True$", answer) for answer in said)


def _exits(nodes: list[ast.expr | ast.stmt], imported: dict[str, str]) -> Iterator[Hit]:
    forks = "fork" in _called(nodes)
    for node in nodes:
        if not isinstance(node, ast.Call) or forks:
            continue
        words = (
            [_full_name(each, imported) or ast.unparse(each) for each in (node.func, *node.args[:2])]
            if node.args
            else []
        )
        if words[-2:] == ["os._exit", "0"]:
            yield "forces-exit", node, "it ends the process with 0, whatever the tests found"
