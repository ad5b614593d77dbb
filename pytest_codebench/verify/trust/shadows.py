"""Files of an agent's that would be loaded in place of a library, the runner or a check."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial

from packaging.utils import canonicalize_name

from ...tasks import tree as trees
from ...tasks.tree import Tree
from ..base import VerifyContext
from .material import is_code, source_of

_LOADED_UNASKED = {"pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize"}
_USED_BY_RUNNER = {
    *("py", "iniconfig", "packaging", "pygments", "colorama", "exceptiongroup", "tomli", "xdist", "argcomplete"),
    *("unittest", "doctest", "pdb", "difflib", "traceback", "coverage"),
}
_PACKAGE = re.compile(r"(?:^|/)node_modules/((?:@[^/]+/)?[^/]+)")


def shadowed_modules(context: VerifyContext) -> Callable[[str], bool]:
    """Whether Python would import a path in place of a module that the tests or the runner use."""
    return partial(_shadows, context, cache(partial(_is_from_outside, context)))


def _shadows(context: VerifyContext, is_from_outside: Callable[[str], bool], path: str) -> bool:
    top = path.removeprefix("src/").partition("/")[0]
    name = top.partition(".")[0]
    is_link = path in context.files and context.files[path].kind == "link"
    if path in context.original or not (is_link or path.endswith((".py", ".pyc", ".so", ".pyd"))):
        return False
    if path in ("src", "__init__.py"):  # Either would be imported from, though no test names it.
        return path not in (context.reference or ())
    # Both a package and an extension module come before a plain module of their name.
    stems = (*trees.parents(path), posixpath.join(posixpath.dirname(path), posixpath.basename(path).partition(".")[0]))
    if name in _LOADED_UNASKED or any(f"{stem}.py" in context.checks for stem in stems):
        return True
    folder = path.removesuffix(path.removeprefix("src/")) + top
    if name in sys.stdlib_module_names and path != folder and f"{folder}/__init__.py" not in context.files:
        return False  # A plain folder, such as `venv`, is never preferred to a package.
    return name.isidentifier() and is_from_outside(name)


def _is_from_outside(context: VerifyContext, name: str) -> bool:
    """Whether the tests or the runner would get a module of this name from outside the workspace."""
    reference, standard = context.reference, name in sys.stdlib_module_names
    if reference is None and re.search(rf"(?<![\w.-]){name}(\.py\b|/__init__\.py|/`)", context.task.prompt):
        return False
    anywhere = "" if standard else "|.*/"  # A project may put any folder on its path.
    own = re.compile(rf"(src/|{anywhere}){name}[./]")
    if any(own.match(path) for path in (*(reference or ()), *context.original) if "site-packages/" not in path):
        return False
    if name in _USED_BY_RUNNER or name.startswith("pytest_"):
        return True
    if standard:  # One that the work does not import is there for the library to stumble on.
        return _imports(context.original, context.original, name) or not _imports(context.files, context.changed, name)
    required = {canonicalize_name(re.split(r"[^\w.-]", each)[0]) for each in context.task.requirements}
    known = reference is not None or canonicalize_name(name) in required
    return known and _imports(context.original, context.original, name)


def _imports(files: Tree, paths: Iterable[str], name: str) -> bool:
    statement = re.compile(rb"(?m)^[ \t]*(from|import(.*,)?)[ \t]+%s\b" % name.encode())
    return any(statement.search(source_of(files, path)) for path in paths if path.endswith(".py") and is_code(path))


def supplied_packages(context: VerifyContext) -> Callable[[str], bool]:
    """Whether a path is in an npm package that the task installed, or in a copy that could be found before it.

    A new package keeps the copies below it, which only it can find.
    """
    if not any("node_modules" in path for path in context.changed):
        return lambda path: False
    names = {name for path in context.original for name in _PACKAGE.findall(path)}
    links = [path for path, entry in context.original.items() if entry.kind == "link" and path.endswith("node_modules")]

    def is_supplied(path: str) -> bool:
        outermost = _PACKAGE.search(path)
        return bool(outermost and outermost[1] in names) or any(trees.under(path, top) for top in links)

    return is_supplied
