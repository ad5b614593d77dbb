"""Turning sources into trees."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import TrialError
from ..core.process import run_tool
from ..core.storage import cached_folder, scratch_folder
from ..core.text import decode, digest
from . import tree as trees
from .archives import is_archive, unpack
from .model import Dockerfile, Source, Task
from .tree import CACHES, Changes, Entry, Tree, file_entry

# A folder's history may hold the answer. A task that needs history packs it in an archive, or makes it in `setup`.
_LEFT_OUT = CACHES | {".git", ".codebench", ".DS_Store"}

# The user's configuration could convert line ends, sign commits or run hooks.
PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def overlay(sources: Iterable[Source], base: Tree, without: Collection[str] = ()) -> dict[str, Entry | None]:
    """What the sources, in order, lay over `base`. Absolute paths in `without` are left out of folders."""
    changes: dict[str, Entry | None] = {}
    for source in sources:
        needs_base = source.edit or source.patch or source.diff is not None
        laid = _changes(source, trees.merge(base, changes) if needs_base else {}, without)
        deleted: Changes = {path: None for path, entry in (changes | dict(laid)).items() if entry is None}
        changes = {**deleted, **trees.merge({path: entry for path, entry in changes.items() if entry}, laid)}
    return changes


def starting_files(task: Task, file: Path | None = None) -> dict[str, Entry]:
    """The task's workspace. Where that is a folder which holds the task's file or answers, those are left out."""
    own = {source.path for source in task.workspace if source.path}
    file = file.resolve() if file and own else None  # Resolved, as the sources' paths are.
    private = {str(path) for path in (*task.local_paths(), file) if path and path not in own}
    if file:
        private.add(str(file.with_name("suite.lock.json")))
    return trees.merge({}, overlay(task.workspace, {}, private))


def _changes(source: Source, base: Tree, without: Collection[str]) -> Changes:
    if source.files is not None:
        return {path: None if text is None else file_entry(text) for path, text in source.files.items()}
    if source.edit:
        return {source.edit: _edited(base.get(source.edit), source)}
    if source.patch:
        return apply_patch(source.patch.read_bytes(), base, source.patch.name)
    if source.diff is not None:
        return apply_patch(source.diff.encode(), base, "the diff")
    if source.answer is not None or source.solve:
        return {}
    if source.path and source.path.is_file() and not is_archive(source.path):
        return {source.to or source.path.name: _normal(_on_disk(source.path))}
    return _placed(_whole(source, without), source)


def _whole(source: Source, without: Collection[str]) -> Tree:
    if source.path is None:
        from .remote import fetch

        return trees.scan(fetch(source))
    if source.path.is_dir():
        return trees.scan(source.path, _LEFT_OUT.union(without))
    key = digest(_on_disk(source.path).digest())
    return trees.scan(cached_folder("archives", key, partial(unpack, source.path)))


def _placed(tree: Tree, source: Source) -> Tree:
    if source.subdir and source.subdir != ".":
        if not trees.exists(tree, source.subdir):
            raise TrialError("setup", f"the source has no folder '{source.subdir}'")
        top = f"{source.subdir}/"
        tree = {path.removeprefix(top): entry for path, entry in tree.items() if path.startswith(top)}
    for path, entry in tree.items():
        if entry.kind == "link" and trees.resolve(tree, path) is None and source.path:
            raise TrialError("setup", f"the link '{path}' in {source.path} leads out of the workspace")
    prefix = f"{source.to}/" if source.to and source.to != "." else ""
    return {prefix + path: _normal(entry) for path, entry in tree.items()}


def _on_disk(path: Path) -> Entry:
    info = path.stat()
    return Entry("file", b"", info.st_mode & 0o777, str(path), info.st_size, (info.st_ino, info.st_ctime_ns))


def _normal(entry: Entry) -> Entry:
    """Like git, keep only the executable bit: the rest depends on how the task was installed."""
    mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry if entry.mode == mode else entry._replace(mode=mode)


def _edited(entry: Entry | None, source: Source) -> Entry:
    if entry is None or entry.kind != "file":
        raise TrialError("setup", f"cannot edit '{source.edit}': the workspace has no such file")
    data, old, new = entry.read(), (source.old or "").encode(), (source.new or "").encode()
    if old not in data:  # A checkout on Windows may have converted the line ends.
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    if (count := data.count(old)) != 1:
        raise TrialError("setup", f"cannot edit '{source.edit}': the old text occurs {count} times, not once")
    return file_entry(data.replace(old, new), entry.mode)


def apply_patch(patch: bytes, base: Tree, name: str) -> Changes:
    """What `git apply` changes in `base`. Raises TrialError if the patch does not apply."""
    if not patch.strip():
        return {}
    starts = (b"diff ", b"--- ", b"+++ ", b"rename ", b"copy ")
    headers = os.fsdecode(b"\n".join(line for line in patch.splitlines() if line.startswith(starts)))
    # Only the named files are written out, unless git has quoted or the shell has re-encoded the names.
    named = {path: entry for path, entry in base.items() if path in headers or '"' in headers or not headers}
    with scratch_folder() as folder:
        trees.write(named, folder)
        _git_apply(patch, folder, name)
        after = {path: _normal(entry) for path, entry in trees.in_memory(trees.scan(folder)).items()}
    return trees.difference(named, after)


def _git_apply(patch: bytes, folder: Path, name: str) -> None:
    env = {**PLAIN_GIT, "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    apply = partial(run_tool, ["git", "apply", "--whitespace=nowarn", "-"], cwd=folder, env=env)
    with suppress(TrialError):  # As it is saved: the files that it changes may have those line ends too.
        apply(stdin=patch.removesuffix(b"\n") + b"\n")
        return
    try:
        text = decode(patch, "surrogateescape").removesuffix("\n")
        apply(stdin=f"{text}\n".encode(errors="surrogateescape"))
    except UnicodeError as error:
        raise TrialError("setup", f"{name} is damaged: {error}") from None
    except TrialError as error:
        if error.reason != "setup":
            raise
        raise TrialError("setup", f"{name} does not apply: {str(error).partition(': ')[2]}") from None


def _revision(source: Source) -> str | None:
    """The commit names the content, wherever the repository is and wherever a branch moves."""
    from .remote import revision

    try:
        return revision(source)
    except TrialError:
        return source.rev  # The trial will run into it again, and report it.


def task_hash(task: Task, file: Path | None = None) -> str:
    """Changes whenever a result could: with the task's meaning and its files' content, not with where they are."""

    def content(path: Path) -> Any:
        if path.is_file():
            return _on_disk(path).digest()
        skipped = _LEFT_OUT | {"suite.lock.json", str(file and file.resolve())}
        return {name: entry.digest() for name, entry in trees.scan(path, skipped).items()}

    said = task.model_dump(exclude_defaults=True, exclude={"title", "tags", "capability", "metadata", "wrong"})
    for source in (source for key in ("workspace", "checks", "solution") for source in said.get(key, ())):
        source |= {key: content(source[key]) for key in ("path", "patch") if key in source}
        if "git" in source:
            source |= {"git": "", "rev": _revision(Source.model_construct(**source))}
    if task.lesson and task.lesson.pool:
        said["lesson"]["pool"] = [content(path) for path in task.lesson.pool]
    if isinstance(task.image, Dockerfile):
        rest = {**said["image"], "dockerfile": content(task.image.dockerfile), "context": content(task.image.folder)}
        said["image"] = rest["context"] if len(said["image"]) == 1 else rest
    if task.container and task.container.compose:
        said["container"]["compose"]["file"] = content(task.container.compose.file.parent)
    for step, described in zip(task.steps, said.get("steps", ()), strict=True):
        described["task"] = task_hash(step.task, file)
    return digest(said)
