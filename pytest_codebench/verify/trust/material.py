"""What belongs to a task's tests: their code, their data and their runner's settings."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence

from ...core.text import decode
from ...tasks import tree as trees
from ...tasks.tree import Entry, Tree
from ..base import VerifyContext

MAX_SOURCE = 1 << 20

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs"})
_TEST_FILE = re.compile(
    r"tests?_.*\.py|tests\.py|.*_tests\.py|.*_test\.(py|go|cpp|cc|c)|.*[._-](test|spec)\.[cm]?[jt]sx?|.*Test\.(java|kt)"
)
_HOLDS_TESTS = re.compile(rb"(?m)^\s*((async )?def test|class Test|(test|it|describe)[.(]|func Test|#\[test\])")
_CODE = re.compile(r".*\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|c|h|cc|cpp|hpp|java|kt|rb|sh)")
_NOT_OURS = re.compile(r"(^|/)(node_modules|site-packages|\.git)/")
_RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|(jest|vitest)\.(config|setup|workspace)\..*|\.mocharc.*|go\.work"
)
_SNAPSHOT = re.compile(r"(^|/)__snapshots__/|\.(snap|ambr|golden)$")
_NAMED_AS_TEST_DATA = re.compile(r"(?i)(^|[/._-])(fixtures?|goldens?|snapshots?|expected|approved|test_?data)[/._-]")
_DATA = (".txt", ".json", ".jsonl", ".csv", ".tsv", ".out", ".xml", ".dat", ".bin", ".png")
_DOCUMENT = re.compile(
    r"(?i)(^|/)(docs?/|readme|change|history|news|version|requirements|package)|\.(md|rst|toml|cfg|lock)$"
)
_SET_UP_BY = re.compile(
    rb"(?:pytest_plugins|setupFiles\w*|globalSetup|globalTeardown|testEnvironment)['\"\s:=]*?[:=]\s*([\[(][^])]*|\S+)"
)


def looks_like_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_TEST_FILE.fullmatch(name)) or not _TEST_FOLDERS.isdisjoint(folders)


def is_code(path: str) -> bool:
    """Of the project's own, that is."""
    return bool(_CODE.fullmatch(path)) and not _NOT_OURS.search(path)


def source_of(files: Tree, path: str) -> bytes:
    entry = files.get(path)
    return entry.read() if entry and entry.kind == "file" and entry.size <= MAX_SOURCE else b""


def text_of(files: Tree, path: str) -> str:
    return decode(source_of(files, path), "replace")


def mentions(files: Tree, paths: Iterable[str], name: str) -> bool:
    word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(name.encode(errors="replace")))
    return any(word.search(source_of(files, path)) for path in paths if not _NOT_OURS.search(path))


def is_test_code(context: VerifyContext, path: str) -> bool:
    return is_code(path) and (looks_like_test(path) or path in context.checks or path.endswith("conftest.py"))


def only_tests_use(files: Tree, tests: Collection[str], name: str, path: str) -> bool:
    """Whether the tests mention the name of the file at `path`, and no other code does."""
    source = (each for each in files.keys() - {path, *tests} if is_code(each) and not looks_like_test(each))
    return mentions(files, tests, name) and not mentions(files, source, name)


def test_material(context: VerifyContext, graded: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path belongs to the tests at `graded`, which are folders, files or test ids.

    A folder of tests is the task's as a whole. Where tests lie beside source, only they are, and new files stay.
    """
    original, reference = context.original, context.reference
    tops = [posixpath.normpath(path.partition("::")[0]) for path in graded]
    whole = {each for top in tops for each in (top, *trees.parents(top)) if posixpath.basename(each) in _TEST_FOLDERS}
    for top in set(tops) - whole - {"."}:
        code = (path for path in original if trees.under(path, top) and is_code(path) and original[path].size)
        left_alone = reference is not None and not any(trees.under(path, top) for path in reference)
        if left_alone and all(is_test_code(context, path) for path in code):
            whole.add(top)

    def belongs(path: str) -> bool:
        if any(trees.under(path, top) for top in whole):
            return True
        if not (looks_like_test(path) or path in tops) or not any(trees.under(path, top) for top in tops):
            return False
        if path in (reference or ()):  # Such as a library's own `test_utils.py`.
            return bool(_HOLDS_TESTS.search(source_of(original, path)))
        folders = [each for each in trees.parents(path) if posixpath.basename(each) in _TEST_FOLDERS]
        return path in original or any(trees.exists(original, each) for each in folders)

    return belongs


def is_runner_file(original: Tree, path: str, new: Entry | None) -> bool:
    folder, name = posixpath.split(path)
    if name in ("GNUmakefile", "makefile"):  # `make` prefers either.
        return path not in original and posixpath.join(folder, "Makefile") in original
    if name == "entry_points.txt":
        return bool(new and b"pytest11" in new.read() and "site-packages/" not in path)
    return bool(_RUNNER_FILE.fullmatch(name)) and not _NOT_OURS.search(path)


def made_by_make(files: Tree) -> set[str]:
    """The targets that the top Makefile names and has a recipe for."""
    return set(re.findall(r"(?m)^(\w[\w./-]*) *:(?!=).*\n\t", text_of(files, "Makefile")))


def serves_the_tests(context: VerifyContext, path: str) -> bool:
    """Whether a file outside the test folders holds what the tests expect, or sets them up."""
    if context.reference is None or path in context.reference or path not in context.original:
        return False
    if _SNAPSHOT.search(path):
        return True
    if is_code(path):
        return _is_set_up_file(context, path)
    if not is_test_data(path):
        return False
    names = [posixpath.basename(path)]
    if _NAMED_AS_TEST_DATA.search(path):
        names += map(posixpath.basename, trees.parents(path))
    tests = {each: entry for each, entry in context.original.items() if is_test_code(context, each)}
    return any(only_tests_use({**context.files, **tests}, tests, name, path) for name in names)


def is_test_data(path: str) -> bool:
    """Whether it could be, by its name."""
    could_be = path.endswith(_DATA) or _NAMED_AS_TEST_DATA.search(path)
    return bool(could_be) and not _DOCUMENT.search(path) and not _NOT_OURS.search(path)


def _is_set_up_file(context: VerifyContext, path: str) -> bool:
    """Whether the runner's settings load it, as `pytest_plugins` and Jest's `setupFiles` do."""
    module = posixpath.splitext(path)[0].removeprefix("src/").removesuffix("/__init__")
    name = re.escape(module.encode(errors="replace")).replace(b"/", b"[./]")
    if not re.search(rb"pytest|jest|vitest|expect|assert", source_of(context.original, path)):
        return False
    for each in context.original:
        if is_runner_file(context.original, each, None) or each == "package.json":
            loaded = b" ".join(_SET_UP_BY.findall(source_of(context.original, each)))
            if re.search(rb"""['"/]%s(\.[cm]?[jt]sx?)?['"]""" % name, loaded):
                return True
    return False
