"""Trees as tar streams, to and from a workspace that lives in a container."""

import hashlib
import io
import os
import tarfile
import tempfile
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from ...core.errors import WorkspaceTooLarge
from ...tasks import tree as trees
from ...tasks.tree import Entry, Tree
from ..base import MAX_PATH

MAX_ENTRIES = 500_000

_TYPES = {"file": tarfile.REGTYPE, "link": tarfile.SYMTYPE, "dir": tarfile.DIRTYPE}


def packed(changes: Mapping[str, Entry | None]) -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, entry in changes.items():
            if entry:
                info = tarfile.TarInfo(trees.inside(path))
                info.type, info.mode = _TYPES[entry.kind], 0o755 if entry.kind == "dir" else entry.mode
                info.size = entry.size if entry.kind == "file" else 0
                info.linkname = os.fsdecode(entry.data) if entry.kind == "link" else ""
                with entry.open() as content:
                    archive.addfile(info, content)
    return stream.getvalue()


def pack_paths(copies: Mapping[str, Path], file: IO[bytes]) -> None:
    """Host paths by their paths in the container. As with mounts, a deeper one lies over the folder that holds it."""
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for inside, path in copies.items():
            archive.add(path, inside, filter=partial(_if_uncovered, copies.keys() - {inside}))


def _if_uncovered(covered: Collection[str], info: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if f"/{info.name}" in covered or info.isdev() else info


def unpacked(stream: IO[bytes], store: Path, room: int) -> Tree:
    """No name in the stream ever becomes a path on this machine: content goes to `store` under its hash.

    The oldest file comes first.
    """
    tree: dict[str, Entry] = {}
    modified: dict[str, float] = {}
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for count, info in enumerate(archive):
            if (room := room - info.size) < 0 or count > MAX_ENTRIES or len(info.name) > MAX_PATH:
                raise WorkspaceTooLarge("the workspace passed its limit of size, entries or path length")
            path = trees.inside(info.name)
            if path == "." or trees.is_cache(path):
                continue
            modified[path] = info.mtime
            if info.isreg() and (content := archive.extractfile(info)):
                tree[path] = Entry("file", b"", info.mode & 0o777, _stored(content, store), info.size)
            elif info.islnk() and (original := tree.get(trees.inside(info.linkname))):
                tree[path] = original
            elif info.issym() or info.isdir():
                tree[path] = Entry("link", os.fsencode(info.linkname)) if info.issym() else trees.FOLDER
    folders = trees.folders_of(tree)
    return {path: tree[path] for path in sorted(tree, key=modified.__getitem__) if path not in folders}


def _stored(content: IO[bytes], store: Path) -> str:
    digest = hashlib.sha256()
    with tempfile.NamedTemporaryFile(dir=store, delete=False) as file:
        while chunk := content.read(1 << 16):
            digest.update(chunk)
            file.write(chunk)
    return str(Path(file.name).replace(store / digest.hexdigest()))
