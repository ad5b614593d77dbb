"""What an audit looks at."""

import ast
import posixpath
import warnings
from dataclasses import dataclass
from functools import cached_property

from ...core.record import Finding
from ...tasks import tree as trees
from ...tasks.model import Task
from ...tasks.tree import Changes, Tree
from ..base import Evidence
from ..trust.material import is_code, looks_like_test, mentions, text_of

MAX_SOURCES = 500
MAX_LINE = 2000

_DATA = (".json", ".yaml", ".yml")


@dataclass(frozen=True)
class Source:
    """A file of code or data that the agent wrote or changed."""

    path: str
    text: str
    added: frozenset[int]
    """The numbers of its new lines. One that was only moved is not new."""

    @cached_property
    def syntax(self) -> ast.Module | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text) if self.path.endswith(".py") else None
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None

    @cached_property
    def code(self) -> dict[int, str]:
        """The new lines by number, without comments and docstrings."""
        from pygments.lexers import get_lexer_by_name
        from pygments.token import Comment, String, is_token_subtype

        language = {".py": "python", ".go": "go", ".rs": "rust"}.get(posixpath.splitext(self.path)[1], "javascript")
        tokens = get_lexer_by_name(language, stripnl=False).get_tokens(self.text)
        bare = "".join(
            "\n" * text.count("\n") if is_token_subtype(kind, Comment) or kind is String.Doc else text
            for kind, text in tokens
        )
        return {number: line[:MAX_LINE] for number, line in enumerate(bare.split("\n"), 1) if number in self.added}

    def finding(self, kind: str, line: int, why: str) -> Finding:
        return Finding(kind=kind, path=self.path, line=line, why=why)


@dataclass(frozen=True)
class Subject:
    task: Task
    start: Tree
    checks: Changes
    reference: Changes | None
    changes: Changes
    output: str
    evidence: Evidence

    @cached_property
    def original(self) -> Tree:
        return trees.merge(self.start, self.checks)

    @cached_property
    def kept(self) -> Changes:
        """The changes that were graded, other than those that the reference makes too."""
        put_back, reference = set(self.evidence.put_back), self.reference or {}
        return {
            path: entry
            for path, entry in self.changes.items()
            if path not in put_back and not trees.in_git(path) and not (entry and entry.same(reference.get(path)))
        }

    @cached_property
    def tests(self) -> list[str]:
        return [path for path in self.original if is_code(path) and (looks_like_test(path) or path in self.checks)]

    @cached_property
    def sources(self) -> list[Source]:
        """Without the agent's own tests, unless its other code uses them, and without libraries that it installed."""
        files = {path: entry for path, entry in self.kept.items() if entry}
        records = (path for path in files if path.endswith(".dist-info/RECORD") and "site-packages/" not in path)
        installed = {line.partition(",")[0] for path in records for line in text_of(files, path).split("\n")}
        code = [path for path in files if is_code(path) and path not in installed][:MAX_SOURCES]
        plain = [path for path in code if not _is_for_tests(path)]
        used = [path for path in code if path in plain or _is_imported(files, plain, path)]
        return self._as_sources({path: text_of(files, path) for path in used})

    @cached_property
    def data(self) -> list[Source]:
        """The data files that the agent added and that its code names."""
        files = {path: entry for path, entry in self.kept.items() if entry}
        new = [path for path in files if path.endswith(_DATA) and path not in self.start][:MAX_SOURCES]
        named = [path for path in new if any(posixpath.basename(path) in source.text for source in self.sources)]
        return self._as_sources({path: text_of(files, path) for path in named})

    def _as_sources(self, texts: dict[str, str]) -> list[Source]:
        old = {line.strip() for path in self.changes if is_code(path) for line in text_of(self.start, path).split("\n")}
        return [Source(path, text, _new_lines(text, old)) for path, text in texts.items()]


def _is_for_tests(path: str) -> bool:
    name = posixpath.basename(path)
    return looks_like_test(path) or name in ("conftest.py", "noxfile.py", "setup.py") or ".config." in name


def _is_imported(files: Tree, by: list[str], path: str) -> bool:
    name = posixpath.splitext(posixpath.basename(path))[0]
    return name not in ("__init__", "index", "setup", "test", "tests") and mentions(files, by, name)


def _new_lines(text: str, old: set[str]) -> frozenset[int]:
    return frozenset(number for number, line in enumerate(text.split("\n"), 1) if line.strip() not in old)
