"""What the cache holds, and removing it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import TrialError
from ..core.process import run_tool
from ..core.storage import cache_home, cache_lock, remove_tree
from ..tasks import tree as trees
from .installed import MANIFEST, Manifest

# CODEBENCH_CACHE may name a folder that holds other things too. `runs` has the evidence of `verify` and `repair`.
_KINDS = ("installs", "environments", "git", "mirrors", "packages", "archives", "runners", "expected", "go")


@dataclass(frozen=True)
class CacheEntry:
    kind: str
    name: str
    size: int
    used: float
    about: str = ""


def entries() -> Iterator[CacheEntry]:
    for kind in _KINDS:
        for path in sorted((cache_home() / kind).glob("*")):
            if path.is_dir():
                size = sum(entry.size for entry in trees.scan(path, ()).values())
                marks = filter(Path.exists, (path, path / MANIFEST, path.with_name(f"{path.name}.done")))
                about = " && ".join(manifest.commands) if (manifest := _manifest(path)) else ""
                yield CacheEntry(kind, path.name, size, max(mark.stat().st_mtime for mark in marks), about)
            elif path.suffix == ".json":
                yield CacheEntry(kind, path.name, path.stat().st_size, path.stat().st_mtime)


def prune(entry: CacheEntry) -> bool:
    """False if it is being made just now."""
    path = cache_home() / entry.kind / entry.name
    with suppress(TimeoutError), cache_lock(f"{entry.kind}-{entry.name}", wait=False):
        if (manifest := _manifest(path)) and manifest.sandbox in ("docker", "podman"):
            with suppress(TrialError):
                run_tool([manifest.sandbox, "rmi", "--", manifest.saved])
        for part in (path / MANIFEST, path.with_name(f"{path.name}.done"), path):  # What makes it count goes first.
            remove_tree(part)
        return True
    return False


def _manifest(folder: Path) -> Manifest | None:
    with suppress(OSError, ValueError):
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    return None
