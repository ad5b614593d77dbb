"""Unpacking zip and tar archives within limits."""

import os
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..core.errors import TrialError
from .tree import Entry, inside, parents, resolve

MAX_BYTES = 1 << 30
MAX_ENTRIES = 100_000


class _Member(NamedTuple):
    name: str
    mode: int
    size: int
    open: Callable[[], IO[bytes] | None]
    link: str | None = None


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def unpack(archive: Path, folder: Path) -> None:
    """Unpack into an empty folder. All names and sizes are checked before anything is written."""
    try:
        if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _write(_checked(_zip_members(zipped)), folder)
        else:
            with tarfile.open(archive) as tarred:
                _write(_checked(_tar_members(tarred)), folder)
    except tarfile.ReadError:
        raise TrialError("setup", f"{archive} is damaged, or is no zip or tar archive") from None
    except (ValueError, OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise TrialError("setup", f"cannot unpack {archive}: {error}") from None


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for info in archive.infolist():
        name, mode = info.filename, info.external_attr >> 16
        if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = name.replace("\\", "/")  # As older Windows tools write them.
        link = os.fsdecode(archive.open(info).read(4096)) if stat.S_ISLNK(mode) else None
        mode = stat.S_IFDIR if name.endswith("/") else mode
        yield _Member(name, mode, info.file_size, partial(archive.open, info), link)


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    for info in archive:
        if not info.isdev():
            mode = stat.S_IFDIR if info.isdir() else info.mode
            size = archive.getmember(info.linkname).size if info.islnk() else info.size
            link = info.linkname if info.issym() else None
            yield _Member(info.name, mode, size, partial(archive.extractfile, info), link)


def _checked(members: Iterator[_Member]) -> dict[str, _Member]:
    kept: dict[str, _Member] = {}
    size = 0
    for count, member in enumerate(members, 1):
        size += member.size
        if count > MAX_ENTRIES:
            raise ValueError(f"it has more than the limit of {MAX_ENTRIES:,} entries")
        if size > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        name = inside(unicodedata.normalize("NFC", member.name))
        parts = name.split("/")
        if name != "." and "__MACOSX" not in parts and parts[-1] != ".DS_Store" and not parts[-1].startswith("._"):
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
                while chunk := source.read(1 << 20):
                    file.write(chunk)
            target.chmod(0o755 if member.mode & 0o100 else 0o644)
