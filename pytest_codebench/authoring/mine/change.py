"""A commit, taken apart into its tests and its solution."""

import difflib
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ...tasks import tree as trees
from ...verify.runners import inline_tests
from ..patches import make_patch
from ..scan import syntax
from ..scan.files import language_of, role_of
from .repository import Commit, Repository

if TYPE_CHECKING:
    from tree_sitter import Node

_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|.*requirements.*\.txt|package\.json|go\.(mod|sum)|Cargo\.toml|"
    r".*[-.]lock(\.json|\.yaml)?"
)


@dataclass(frozen=True)
class Edit:
    """What became of one file. It is empty where it does not exist."""

    path: str
    old: bytes
    new: bytes

    @cached_property
    def runs(self) -> list[tuple[str, int, int, int, int]]:
        """Each run of changed lines, as difflib gives it."""
        matcher = difflib.SequenceMatcher(None, self.old.splitlines(), self.new.splitlines())
        return [run for run in matcher.get_opcodes() if run[0] != "equal"]

    @cached_property
    def added_rows(self) -> set[int]:
        return {row for *_, start, end in self.runs for row in range(start, end)}

    @property
    def added(self) -> str:
        lines = self.new.splitlines()
        return b"\n".join(lines[row] for row in sorted(self.added_rows)).decode(errors="replace")

    @property
    def removed(self) -> str:
        lines = self.old.splitlines()
        gone = (line for _, start, end, *_ in self.runs for line in lines[start:end])
        return b"\n".join(gone).decode(errors="replace")

    @property
    def language(self) -> str:
        return language_of(self.path.removesuffix(inline_tests.SUFFIX), self.new)

    def parsed(self, data: bytes) -> "Node | None":
        grammar = syntax.grammar_of(self.path, self.language)
        return syntax.parse(data, grammar) if grammar else None

    def nodes(self, data: bytes) -> list["Node"]:
        root = self.parsed(data)
        return list(syntax.walk(root)) if root else []

    def touches(self, node: "Node") -> bool:
        """Whether a node of the new file has an added line."""
        return not self.added_rows.isdisjoint(range(node.start_point.row, node.end_point.row + 1))


class Change:
    def __init__(self, repository: Repository, commit: Commit, paths: Iterable[str]) -> None:
        self.repository, self.commit = repository, commit
        self.tests: list[Edit] = []
        self.solution: list[Edit] = []
        self._split: list[Edit] = []
        for path in paths:
            edit = Edit(path, repository.read(commit.parent, path), repository.read(commit.hash, path))
            if role_of(path) == "test":
                self.tests.append(edit)
            elif path.endswith(".rs") and edit.new:
                self._add_rust(edit)
            else:
                self.solution.append(edit)

    def _add_rust(self, edit: Edit) -> None:
        (old_code, old_tests), (new_code, new_tests) = inline_tests.split(edit.old), inline_tests.split(edit.new)
        if old_tests.strip() == new_tests.strip():
            self.solution.append(edit)
            return
        self.tests.append(Edit(edit.path + inline_tests.SUFFIX, old_tests.strip() + b"\n", new_tests.strip() + b"\n"))
        self._split.append(self.tests[-1])
        if old_code.strip() != new_code.strip():
            self.solution.append(Edit(edit.path, edit.old, inline_tests.with_tests(edit.new, old_tests)))
            self._split.append(self.solution[-1])

    @property
    def source(self) -> list[Edit]:
        return [edit for edit in self.solution if role_of(edit.path) == "source"]

    @property
    def manifests(self) -> list[Edit]:
        return [edit for edit in self.solution if _MANIFEST.fullmatch(posixpath.basename(edit.path))]

    def patch(self, edits: list[Edit]) -> bytes:
        """git makes that of whole files, since it knows their modes."""
        whole, split = [edit.path for edit in edits if edit not in self._split], set(edits) & set(self._split)
        existing = (edit for edit in split if edit.old and edit not in self.tests)
        before = {edit.path: trees.file_entry(edit.old) for edit in existing}
        after = {edit.path: trees.file_entry(edit.new) for edit in split}
        patch = self.repository.patch(self.commit, whole) if whole else b""
        return patch + make_patch(before, after) if split else patch
