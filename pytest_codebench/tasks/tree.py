"""A set of files as a value. Workspaces, solutions and an agent's work are all trees, and layering them is a merge."""

import fnmatch
import hashlib
import io
import os
import posixpath
import re
import stat
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import IO, Literal, NamedTuple

from ..core.storage import BINARY, write_all

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
MAX_RELOCATED = 16 << 20


class Entry(NamedTuple):
    """A file, a link (`data` is its target) or an empty folder. A file's content is `data`, or on disk at `file`."""

    kind: Literal["file", "link", "dir"] = "file"
    data: bytes = b""
    mode: int = 0o644
    file: str | None = None
    size: int = 0
    stamp: tuple[int, int] = (0, 0)
    """Inode and change time of `file`. No process can set them, so while they stand the content does."""

    def open(self) -> IO[bytes]:
        return open(self.file, "rb") if self.file else io.BytesIO(self.data)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def digest(self) -> str:
        content = _file_digest(self.file, self.stamp) if self.file else hashlib.sha256(self.data).hexdigest()
        return f"{self.kind}:{content}"

    def same(self, other: "Entry | None") -> bool:
        if other is None or (self.kind, self.size) != (other.kind, other.size):
            return False
        if self.kind == "file" and self.mode != other.mode and os.name != "nt":
            return False
        return self is other or self.digest() == other.digest()


Tree = Mapping[str, Entry]
"""By relative POSIX path."""
Changes = Mapping[str, Entry | None]
"""None deletes a path and all below it."""

FOLDER = Entry("dir")


def file_entry(data: str | bytes, mode: int = 0o644) -> Entry:
    data = data.encode(errors="replace") if isinstance(data, str) else data
    return Entry("file", data, mode, size=len(data))


@lru_cache(maxsize=1 << 16)
def _file_digest(path: str, stamp: tuple[int, int]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def inside(path: str) -> str:
    """The normal form of a relative path. Raises ValueError if it leads out."""
    normal = posixpath.normpath(path)
    if normal.partition("/")[0] in ("", "..") or "\0" in path or (os.name == "nt" and {"\\", ":"} & set(path)):
        raise ValueError(f"the path '{path}' is not inside the workspace")
    return normal


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def under(path: str, top: str) -> bool:
    return top in (".", path) or path.startswith(f"{top}/")


def is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/"))


def in_git(path: str) -> bool:
    return ".git" in path.split("/")


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether the path, or a folder above it, is named by one of the paths or globs."""
    return any(map(_any_of(tuple(patterns)).match, (path, *parents(path))))


@lru_cache(maxsize=256)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    forms = ["(?!)"]
    for pattern in map(posixpath.normpath, patterns):
        forms += [rf"{re.escape(pattern)}\Z", *map(fnmatch.translate, {pattern, pattern.replace("**/", "")})]
    return re.compile("|".join(forms))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above one of the paths."""
    found: set[str] = set()
    while paths := {path.rpartition("/")[0] for path in paths} - found - {""}:
        found |= paths
    return found


def by_package(paths: Iterable[str]) -> tuple[str, ...]:
    """The paths in order, with all those of one npm package as its folder."""
    return tuple(sorted({re.sub(r"(node_modules/(@[^/]+/)?[^/]+)/.*", r"\1", path) for path in paths}))


def merge(tree: Tree, changes: Changes) -> dict[str, Entry]:
    """`changes` laid over `tree`, and listed after it. Whatever stands in a change's way goes, so nothing is ever
    written through a link."""
    merged = dict(tree)
    if not changes:
        return merged
    folders = folders_of(path for path, entry in changes.items() if entry)
    gone = [*folders, *changes]
    new = {path for path, entry in changes.items() if not entry or entry.kind != "dir"}
    new -= {path for path in new if path in tree and tree[path].kind != "dir"}
    if new and (replaced := new & folders_of(tree)):
        gone += [path for path in tree if not replaced.isdisjoint(parents(path))]
    for path in gone:
        merged.pop(path, None)
    merged.update((path, entry) for path, entry in changes.items() if entry and path not in folders)
    return merged


def difference(before: Tree, after: Tree) -> dict[str, Entry | None]:
    """The changes that turn one tree into the other."""
    folders = folders_of(after.keys() - before.keys())
    gone = {path for path in before.keys() - after.keys() if not (before[path].kind == "dir" and path in folders)}
    others = ((path, entry) for path, entry in after.items() if entry is not before.get(path))
    return {
        **dict.fromkeys(sorted(gone)),
        **{path: entry for path, entry in others if not entry.same(before.get(path))},
    }


def relocated(entry: Entry, moved: Iterable[tuple[str, str]]) -> Entry:
    """A link or text file with each old path replaced by the new. The very entry if it names none."""
    data = changed = entry.read() if entry.size < MAX_RELOCATED else b""
    for old, new in moved:
        changed = changed.replace(os.fsencode(old), os.fsencode(new))
    if changed == data or b"\0" in data:
        return entry
    return Entry("link", changed) if entry.kind == "link" else file_entry(changed, entry.mode)


def in_memory(tree: Tree) -> dict[str, Entry]:
    """A copy that stays true when the files on disk change."""
    return {path: file_entry(entry.read(), entry.mode) if entry.file else entry for path, entry in tree.items()}


def resolve(tree: Tree, path: str) -> str | None:
    """Where a path leads through the tree's own links; None if out of the tree or round in circles."""
    done: list[str] = []
    todo, hops = path.split("/")[::-1], 0
    while todo:
        part = todo.pop()
        if part == "..":
            if not done:
                return None
            done.pop()
        elif part not in ("", "."):
            entry = tree.get("/".join([*done, part]))
            if entry and entry.kind == "link":
                hops += 1
                if entry.data.startswith(b"/") or hops > 40:
                    return None
                todo += os.fsdecode(entry.data).split("/")[::-1]
            else:
                done.append(part)
    return "/".join(done) or "."


def exists(tree: Tree, path: str) -> bool:
    found = resolve(tree, path)
    return found is not None and (found in tree or found == "." or any(under(each, found) for each in tree))


def on_disk(path: str, info: os.stat_result) -> Entry | None:
    """The file or link that `lstat` gave this for. None for anything else."""
    if stat.S_ISREG(info.st_mode):
        return Entry("file", b"", info.st_mode & 0o777, path, info.st_size, (info.st_ino, info.st_ctime_ns))
    return Entry("link", os.fsencode(os.readlink(path))) if stat.S_ISLNK(info.st_mode) else None


def scan(folder: str | os.PathLike[str], skip: Container[str] = CACHES) -> dict[str, Entry]:
    """The tree on disk, without reading any file or following any link. Pipes, sockets and devices are left out.

    `skip` holds names or absolute paths.
    """
    tree: dict[str, Entry] = {}
    pending = [(os.fspath(folder), "")]
    while pending:
        top, prefix = pending.pop()
        found = len(tree) + len(pending)
        for item in os.scandir(top):
            if item.name in skip or item.path in skip:
                continue
            if item.is_dir(follow_symlinks=False):
                pending.append((item.path, f"{prefix}{item.name}/"))
            elif entry := on_disk(item.path, item.stat(follow_symlinks=False)):
                tree[prefix + item.name] = entry
        if prefix and found == len(tree) + len(pending):
            tree[prefix[:-1]] = FOLDER
    return tree


def all_folders(tree: Tree) -> set[str]:
    return folders_of(tree).union(path for path, entry in tree.items() if entry.kind == "dir")


def write(tree: Tree, folder: str | os.PathLike[str]) -> None:
    """Make the tree in an empty folder that nobody else can reach."""
    os.makedirs(folder, exist_ok=True)
    for path in sorted(all_folders(tree) - {"."}):  # Folders come first, so that no file is written through a link.
        os.mkdir(os.path.join(folder, path))
    for path, entry in tree.items():
        if entry.kind != "dir":
            create(entry, os.path.join(folder, path))


def create(entry: Entry, path: str, folder: int | None = None) -> None:
    """Make a new file or link, never through a link. `folder` is a descriptor to start from."""
    if entry.kind == "link":
        os.symlink(os.fsdecode(entry.data), path, dir_fd=folder)
        return
    target = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o600, dir_fd=folder)
    try:
        if entry.file:
            _copy(entry.file, target)
        else:
            write_all(target, entry.data)
        if hasattr(os, "fchmod"):
            os.fchmod(target, entry.mode)
    finally:
        os.close(target)


def _copy(path: str, target: int) -> None:
    source = os.open(path, os.O_RDONLY | BINARY)
    try:
        while chunk := os.read(source, 1 << 16):
            write_all(target, chunk)
    finally:
        os.close(source)
