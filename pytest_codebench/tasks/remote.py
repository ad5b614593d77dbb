"""Sources that the user's own git, pip and npm fetch. Each is kept in the cache as a plain folder."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import util
from pathlib import Path
from typing import NamedTuple

from ..core.errors import TrialError
from ..core.process import run_tool
from ..core.storage import cache_folder, cached_folder, locked, scratch_folder
from ..core.text import digest, without_login
from . import archives
from .model import Source
from .tree import inside

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REFS = ("+HEAD:refs/remote/default", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_QUIET_GIT = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_NO_LAZY_FETCH": "1"}
_BATCH_BYTES = 16 << 20


class _Blob(NamedTuple):
    path: str
    mode: str
    id: str
    size: int


def fetch(source: Source) -> Path:
    """The source's files, without history. The folder is shared: do not change it."""
    if source.git:
        commit = revision(source)
        return cached_folder("git", commit, lambda folder: _export(*_located(source.git or "", commit), folder))
    return cached_folder("packages", revision(source), partial(_package, source))


def revision(source: Source) -> str:
    """What names the source's content. A branch or a tag is looked up afresh every time."""
    if not source.git:
        return str(source.sha256).lower()
    return str(source.rev) if _COMMIT.fullmatch(str(source.rev)) else _located(source.git, str(source.rev))[1]


def _git(repository: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    settings = ("-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
    env = {**_QUIET_GIT, "GIT_CEILING_DIRECTORIES": str(repository.parent)}
    try:
        return run_tool(["git", *settings, *arguments], cwd=repository, env=env, stdin=stdin)
    except TrialError as error:
        said = str(error).partition("` ")[2]
        raise TrialError(error.reason, f"`git {arguments[0]}` {said}" if said else str(error)) from None


def _commit(repository: Path, rev: str) -> str | None:
    """Asked on stdin, where no name can be taken for an option."""
    found = _git(repository, "cat-file", "--batch-check", stdin=os.fsencode(f"{rev}^{{commit}}\n")).split()
    return found[0].decode() if found[1:2] == [b"commit"] and _COMMIT.fullmatch(os.fsdecode(found[0])) else None


def _located(origin: str, rev: str) -> tuple[Path, str]:
    """A repository on this machine that has the revision, and the commit that it names."""
    try:
        repository, commit = (
            (Path(origin), _commit(Path(origin), rev)) if os.path.isdir(origin) else _mirror(origin, rev)
        )
    except TrialError as error:
        raise TrialError(error.reason, f"cannot read the repository {without_login(origin)}: {error}") from None
    if commit is None:
        raise TrialError("setup", f"the repository {without_login(origin)} has no commit '{rev}'")
    return repository, commit


def _mirror(url: str, rev: str) -> tuple[Path, str | None]:
    """One copy of the history serves every revision. The URL, which may hold a login, is never stored in it."""

    def create(folder: Path) -> None:
        _git(folder, "init", "--bare", "--template=")
        _git(folder, "symbolic-ref", "HEAD", "refs/remote/default")

    mirror = cached_folder("mirrors", digest(url), create)
    get = partial(_git, mirror, "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-tags", "--", url)
    with locked(cache_folder("mirrors") / f"{mirror.name}.fetch"):
        if not (_COMMIT.fullmatch(rev) and _commit(mirror, rev)):
            get(*_REFS[not rev.startswith("HEAD") :])
        if commit := _commit(mirror, rev):
            return mirror, commit
        with suppress(TrialError):  # A commit or a ref that is on no branch, such as a pull request's.
            get(f"+{rev}:refs/remote/other")
            return mirror, _commit(mirror, "refs/remote/other")
    return mirror, None


def _export(repository: Path, commit: str, folder: Path) -> None:
    """Blob by blob: a checkout or `git archive` would apply attributes, filters and line-end settings."""
    try:
        blobs = list(_listing(repository, commit))
        submodules = {folder / blob.path for blob in blobs if blob.mode == "160000"}
        for parent in submodules | {(folder / blob.path).parent for blob in blobs}:
            parent.mkdir(parents=True, exist_ok=True)
        # With every folder made first and every file new, nothing is written through a link.
        for blob, data in _contents(repository, [blob for blob in blobs if blob.mode != "160000"]):
            if blob.mode == "120000":
                (folder / blob.path).symlink_to(os.fsdecode(data))
                continue
            with open(folder / blob.path, "xb") as file:
                file.write(data)
            (folder / blob.path).chmod(0o755 if blob.mode == "100755" else 0o644)
    except (ValueError, OSError) as error:
        raise TrialError("setup", f"cannot take the files of commit {commit}: {error}") from None


def _listing(repository: Path, commit: str) -> Iterator[_Blob]:
    total = 0
    for count, line in enumerate(_git(repository, "ls-tree", "-rlz", "--full-tree", commit).split(b"\0")[:-1], 1):
        about, _, path = os.fsdecode(line).partition("\t")
        mode, _, name, size = about.split()
        blob = _Blob(inside(path), mode, name, 0 if size == "-" else int(size))
        if (total := total + blob.size) > archives.MAX_BYTES or count > archives.MAX_ENTRIES:
            raise ValueError(f"past the limit of {archives.MAX_BYTES >> 20} MB or {archives.MAX_ENTRIES:,} entries")
        if ".git" not in path.lower().split("/"):
            yield blob


def _contents(repository: Path, blobs: list[_Blob]) -> Iterator[tuple[_Blob, bytes]]:
    while blobs:
        batch = [blobs.pop()]
        room = _BATCH_BYTES - batch[0].size
        while blobs and (room := room - blobs[-1].size) > 0:
            batch.append(blobs.pop())
        data, end = _git(repository, "cat-file", "--batch", stdin="".join(f"{b.id}\n" for b in batch).encode()), -1
        for blob in batch:
            start = data.index(b"\n", end + 1) + 1
            end = start + blob.size
            yield blob, data[start:end]


def _pip(source: Source, folder: Path) -> None:
    if not (pinned := re.fullmatch(r"([A-Za-z0-9][\w.-]*) *== *[\w.+!-]+", str(source.pypi))):
        raise TrialError("setup", f"write the pypi source '{source.pypi}' as name==version")
    # pip runs an sdist's build backend even to download it, so pip itself must check the hash first.
    (folder / "wanted.txt").write_text(f"{source.pypi} --hash=sha256:{revision(source)}\n", encoding="utf-8")
    pip = [sys.executable, "-m", "pip"] if util.find_spec("pip") else ["pip"]
    options = ["--quiet", "--no-input", "--no-deps", f"--no-binary={pinned[1]}", "--require-hashes"]
    run_tool([*pip, "download", *options, "--dest=.", "--requirement=wanted.txt"], cwd=folder)
    (folder / "wanted.txt").unlink()


def _npm(source: Source, folder: Path) -> None:
    if not re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*@\d+\.\d+\.\d+[\w.+-]*", str(source.npm)):
        raise TrialError("setup", f"write the npm source '{source.npm}' as name@version")
    npm = shutil.which("npm") or "npm"
    run_tool([npm, "pack", "--ignore-scripts", f"--pack-destination={folder}", "--", str(source.npm)], cwd=folder)


def _package(source: Source, folder: Path) -> None:
    download = _pip if source.pypi else _npm
    name = source.pypi or source.npm
    with scratch_folder() as downloads, scratch_folder() as unpacked:
        download(source, downloads)
        if (archive := next(filter(archives.is_archive, downloads.iterdir()), None)) is None:
            raise TrialError("setup", f"no archive was downloaded for {name}")
        with archive.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != revision(source):
            raise TrialError("setup", f"{name} has the sha256 {found}, but the task says {source.sha256}")
        archives.unpack(archive, unpacked)
        tops = list(unpacked.iterdir())
        for path in list(tops[0].iterdir()) if len(tops) == 1 and tops[0].is_dir() else tops:
            shutil.move(path, folder)
