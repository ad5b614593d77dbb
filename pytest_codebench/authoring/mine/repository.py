"""Our own copy of a repository's history, and the snapshots cut from it.

A snapshot is a commit without parents or message that holds one revision's files. A workspace made from it can hold no
history, and in a bundle git stores what snapshots share only once.
"""

import os
import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import TrialError, UsageError
from ...core.process import run_tool
from ...tasks.sources import PLAIN_GIT
from ..scan.files import clone, commit_of, existing_folder, is_url, list_files, mined_suites, regular, role_of
from .ecosystems import Era

_SAME_EVERYWHERE = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in {"NAME": "codebench", "EMAIL": "codebench@example.com", "DATE": "946684800 +0000"}.items()
}


@dataclass(frozen=True)
class Commit:
    hash: str
    parent: str
    message: str


class Repository:
    """`head` is None for a folder that git does not track. Its present files are then the only snapshot."""

    def __init__(self, source: str, rev: str | None, store: Path) -> None:
        self.store, self.prefix = store, ""
        self._lock = threading.Lock()
        self.head = self._clone(source, rev or "HEAD")
        if self.head is None and rev:
            raise UsageError(f"--rev={rev}: the repository has no such commit")
        if not store.exists():
            run_tool(["git", "init", "-q", "--bare", str(store)], env=PLAIN_GIT)
        (store / "info").mkdir(exist_ok=True)
        (store / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding !diff\n")
        self.latest = self.snapshot(self.head) if self.head else self._snapshot_folder(existing_folder(source))

    def _clone(self, source: str, rev: str) -> str | None:
        if is_url(source):
            clone(source, self.store, "--bare")
            if not (head := commit_of(rev, self.store)) and rev == "HEAD":
                raise UsageError("the repository has no commits")
            return head
        folder = existing_folder(source)
        if head := commit_of(rev, folder):
            asked = run_tool(["git", "rev-parse", "--show-prefix", "--git-common-dir"], cwd=folder)
            self.prefix, origin = os.fsdecode(asked).splitlines()
            clone(str(folder / origin), self.store, "--bare", "--shared")
            return head if self.paths(head) else None
        if (folder / ".git").exists():
            run_tool(["git", "rev-parse"], cwd=folder)  # So that git says why, if it refuses this repository.
        return None

    def git(self, *arguments: str, stdin: bytes = b"", work: Path | None = None) -> bytes:
        own = {"GIT_DIR": str(self.store), "GIT_LITERAL_PATHSPECS": "1", "GIT_WORK_TREE": str(work or self.store)}
        return run_tool(
            ["git", *arguments], cwd=work or self.store, env=PLAIN_GIT | _SAME_EVERYWHERE | own, stdin=stdin
        )

    def _names(self, *arguments: str) -> list[str]:
        return os.fsdecode(self.git(*arguments)).split("\0")[:-1]

    def _tree(self, commit: str) -> str:
        return f"{commit}:{self.prefix}"

    def paths(self, commit: str) -> list[str]:
        with suppress(TrialError):  # The folder may be younger than the commit.
            return self._names("ls-tree", "-rz", "--name-only", self._tree(commit))
        return []

    def commits(self, count: int) -> list[Commit]:
        """The newest, without merges."""
        assert self.head
        only = [self.prefix] if self.prefix else []
        log = self.git("log", "-z", "--no-merges", f"-{count}", "--format=%H%n%P%n%B", self.head, "--", *only)
        return [Commit(*entry.split("\n", 2)) for entry in log.decode(errors="replace").split("\0")[:-1]]

    def changed(self, commit: Commit) -> list[str]:
        before, after = self.paths(commit.parent), self.paths(commit.hash)
        if not before or not after:
            return []
        names = self._names("diff-tree", "-r", "-z", "--name-only", self._tree(commit.parent), self._tree(commit.hash))
        suites = tuple(mined_suites(before) + mined_suites(after))
        return [name for name in names if not name.startswith(suites)]

    def patch(self, commit: Commit, paths: Sequence[str]) -> bytes:
        return self.git("diff-tree", "-p", "--binary", self._tree(commit.parent), self._tree(commit.hash), "--", *paths)

    def read(self, commit: str, path: str) -> bytes:
        with suppress(TrialError):
            return self.git("cat-file", "blob", self._tree(commit) + path)
        return b""

    def words(self, commit: str) -> frozenset[str]:
        """Those of its source files."""
        names = "".join(f"{self._tree(commit)}{path}\n" for path in self.paths(commit) if role_of(path) == "source")
        text = self.git("cat-file", "--batch", stdin=os.fsencode(names)).decode(errors="replace")
        return frozenset(re.findall(r"\w+", text))

    def era(self, commit: str | None, paths: Sequence[str]) -> Era:
        """That of the last commit up to this one to change one of the paths."""
        if not commit:
            return Era()
        only = [self.prefix + path for path in paths]
        log = self.git("log", "-1", "--format=%cs %(describe:tags,abbrev=0)", commit, "--", *only)
        return Era(*log.decode(errors="replace").split()[:2])

    def snapshot(self, commit: str) -> str:
        mined = tuple(mined_suites(paths := self.paths(commit)))
        with self._lock:
            self.git("read-tree", self._tree(commit))
            return self._commit_index("--force-remove", (path for path in paths if path.startswith(mined)))

    def _snapshot_folder(self, folder: Path) -> str:
        return self._commit_index("--add", list_files(folder), folder)

    def _commit_index(self, change: str, paths: Iterable[str], work: Path | None = None) -> str:
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        self.git("update-index", change, "-z", "--stdin", stdin=listed, work=work)
        snapshot = self.git("commit-tree", "-m", "Snapshot", self.git("write-tree").decode().strip()).decode().strip()
        self.git("update-ref", _ref(snapshot), snapshot)
        return snapshot

    def check_out(self, snapshot: str, folder: Path) -> list[str]:
        """Returns the regular files."""
        folder.mkdir()
        with self._lock:
            self.git("read-tree", snapshot)
            self.git("checkout-index", "--all", work=folder)
            return regular(folder, self._names("ls-files", "-z"))

    def add_to_bundle(self, bundle: Path, snapshots: Iterable[str]) -> None:
        """An unchanged set of snapshots leaves the file as it is."""
        held = set(self.git("bundle", "list-heads", str(bundle)).decode().split()[::2]) if bundle.exists() else set()
        if not (new := set(snapshots) - held):
            return
        if held:
            self.git("fetch", "-q", str(bundle), "refs/heads/*:refs/heads/*")
        refs = "".join(f"{_ref(snapshot)}\n" for snapshot in sorted(held | new))
        # git writes it atomically, but its lock outlives a kill. No other process mines into this folder.
        bundle.with_name(f"{bundle.name}.lock").unlink(missing_ok=True)
        self.git("bundle", "create", "-q", str(bundle), "--stdin", stdin=refs.encode())


def _ref(snapshot: str) -> str:
    return f"refs/heads/snapshot-{snapshot}"
