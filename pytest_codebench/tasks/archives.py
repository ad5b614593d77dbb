"""Unpacking zip and tar archives within limits."""

import os
import shutil
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..core.errors import TrialError
from .tree import Entry, inside, parents, resolve

MAX_BYTES = 1 << 30
MAX_ENTRIES = 100_000
MAX_PATH = 1000

_LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


class _Member(NamedTuple):
    name: str
    mode: int
    size: int
    open: Callable[[], IO[bytes] | None]
    link: str | None = None


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def has_folder(archive: Path, name: str) -> bool:
    """Whether a zip has this folder at its top. Damage is left for `unpack` to report."""
    top = f"{unicodedata.normalize('NFC', name)}/"
    with suppress(Exception), zipfile.ZipFile(archive) as zipped:
        return any(_zip_name(info).removeprefix("./").startswith(top) for info in zipped.infolist())
    return False


def unpack(archive: Path, folder: Path) -> None:
    """Unpack into an empty folder. All names and sizes are checked before anything is written."""
    try:
        if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                members = _checked(_zip_members(zipped))
                _check_index(archive, zipped)
                _write(members, folder)
        else:
            with tarfile.open(archive) as tarred:
                _write(_checked(_tar_members(tarred)), folder)
    except tarfile.ReadError:
        raise TrialError("setup", f"{archive} is damaged, or is no zip or tar archive") from None
    except Exception as error:  # Each decompressor has errors of its own.
        raise TrialError("setup", f"cannot unpack {archive}: {error}") from None


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")  # As older Windows tools write them.


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for info in archive.infolist():
        name, mode = _zip_name(info), info.external_attr >> 16
        if info.flag_bits & 1:
            raise ValueError("it is protected by a password")
        link = os.fsdecode(archive.open(info).read(4096)) if stat.S_ISLNK(mode) else None
        marked = stat.S_ISDIR(mode) or info.external_attr & 0x10
        mode = stat.S_IFDIR if name.endswith("/") or (marked and not info.file_size) else mode & 0o777
        yield _Member(name, mode, info.file_size, partial(archive.open, info), link)


def _check_index(path: Path, archive: zipfile.ZipFile) -> None:
    """No checksum covers a zip's index, and zipfile lists whatever a damaged one still holds."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - (1 << 17)))
        tail = file.read()
    count = int.from_bytes(tail[tail.rindex(b"PK\5\6", 0, -18) + 10 :][:2], "little")
    if len(archive.infolist()) < count < 0xFFFF:
        raise ValueError(f"it is damaged: its index has {len(archive.infolist())} of {count} entries")
    for info in archive.infolist():
        archive.open(info).close()  # Compares the name with the one beside the content.


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    earlier: dict[str, _Member] = {}
    for info in archive:
        if info.isdev():
            raise ValueError(f"'{info.name}' is a device or a pipe")
        if info.islnk() and info.linkname not in earlier:
            raise ValueError(f"'{info.name}' is a hard link to a file that is not in the archive")
        mode, link = stat.S_IFDIR if info.isdir() else info.mode & 0o777, info.linkname if info.issym() else None
        member = _Member(info.name, mode, info.size, partial(archive.extractfile, info), link)
        # A hard link becomes a copy, so it counts with its target's size.
        earlier[info.name] = member = earlier[info.linkname]._replace(name=info.name) if info.islnk() else member
        yield member
    # tarfile takes a damaged header for the end, and stops short of the compressor's checksum.
    archive.fileobj.seek(archive.offset)
    if any(archive.fileobj.read(1 << 20)[: tarfile.BLOCKSIZE]):
        raise tarfile.ReadError


def _checked(members: Iterator[_Member]) -> dict[str, _Member]:
    kept: dict[str, _Member] = {}
    size = 0
    for count, member in enumerate(members, 1):
        size += member.size
        if count > MAX_ENTRIES:
            raise ValueError(f"it has more than the limit of {MAX_ENTRIES:,} entries")
        if size > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        if max(len(member.name), len(member.link or "")) > MAX_PATH:
            raise ValueError(f"it has a path longer than the limit of {MAX_PATH} characters")
        name = inside(unicodedata.normalize("NFC", member.name))
        parts = name.split("/")
        if name != "." and _LITTER.isdisjoint(parts) and not parts[-1].startswith("._"):
            kept[name] = member
    links = {name: Entry("link", os.fsencode(each.link)) for name, each in kept.items() if each.link is not None}
    for name in kept:
        if (name in links and resolve(links, name) is None) or not links.keys().isdisjoint(parents(name)):
            raise ValueError(f"'{name}' leads through a link, or out of the workspace")
    return kept


def _write(members: dict[str, _Member], folder: Path) -> None:
    for name, member in sorted(members.items(), key=lambda item: item[1].link is not None):
        target = folder / name
        (target if stat.S_ISDIR(member.mode) else target.parent).mkdir(parents=True, exist_ok=True)
        if member.link is not None:
            target.symlink_to(member.link)
        elif not stat.S_ISDIR(member.mode) and (source := member.open()):
            with source, target.open("wb") as file:
                shutil.copyfileobj(source, file, 1 << 20)
            target.chmod(0o755 if member.mode & 0o100 else 0o644)
