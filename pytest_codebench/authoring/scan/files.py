"""Finding a repository's files, and telling each one's language and role."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...core.errors import TrialError, UsageError
from ...core.process import run_tool
from ...core.storage import scratch_folder
from ...core.text import slug, without_login
from ...verify.trust import looks_like_test

_SUFFIXES = tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))
_LANGUAGES: dict[str, str] = {
    suffix: name for name, suffixes in (_SUFFIXES["code"] | _SUFFIXES["other"]).items() for suffix in suffixes
}

# The first that matches the path decides. Tests are told after the first two, and source is the code that is left.
_ROLES = {
    "vendored": r"(^|/)(node_modules|oh_modules|_?vendor(ed)?|third[_-]?party)/",
    "generated": r"^dist/|\.(min\.js|min\.css|map|lock)$|[-.]lock\.(json5?|yaml)$|_pb2\.py$",
    "ci": r"^\.(github/workflows|circleci|ci)/|^(\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile)$",
    "build": r"(^|/)(Makefile|CMakeLists\.txt|Kconfig|meson\.build|Dockerfile|setup\.(py|cfg)|pyproject\.toml|"
    r"noxfile\.py|(oh-)?package\.json5?|requirements[^/]*\.txt|platformio\.ini|go\.mod|pom\.xml)$|\.(mk|cmake|ld|gradle)$",
    "example": r"^(examples?|samples?|demos?|bench(marks?|es)?)/",
    "docs": r"^docs?/|\.(md|markdown|rst|adoc)$|(^|/)(README|LICEN[CS]E|COPYING|CHANGE(S|LOG)|AUTHORS)(\.txt)?$",
    "config": r"(^|/)\.[^/]+$|\.(json[c5]?|ya?ml|toml|ini|cfg|conf)$|\.config\.[cm]?[jt]s$",
}
_TEST_MATERIAL = re.compile(
    r"(^|/)(conftest\.py|tests?\.([cm]?[jt]s|rs))$|\.(test\.ets|test-d\.ts|tst\.ts|rs\.tests)$|"
    r"(^|/)(testdata|__snapshots__|__mocks__|__fixtures__)/"
)
_NEVER = frozenset({".git", ".hg", ".svn", ".codebench", "node_modules", "__pycache__"})

STATE_FILE = "mining.json"
"""Marks a mined suite. Once committed it is still no part of the project, and it holds the answers."""


def language_of(path: str, start: bytes = b"") -> str:
    if language := _LANGUAGES.get(posixpath.splitext(path)[1].lower()):
        return language
    shebang = re.match(rb"#!.*?\b(python|node|(?:ba|da)?sh)[\d.]*\b", start)
    return {b"python": "Python", b"node": "JavaScript"}.get(shebang[1], "Shell") if shebang else "Other"


def role_of(path: str) -> str:
    role = next((name for name, pattern in _ROLES.items() if re.search(pattern, path)), None)
    if role not in ("vendored", "generated", "example") and is_test_material(path):
        return "test"
    return role or ("source" if language_of(path) in _SUFFIXES["code"] else "other")


def is_test_material(path: str) -> bool:
    return looks_like_test(path) or bool(_TEST_MATERIAL.search(path))


def mined_suites(paths: list[str]) -> list[str]:
    """The folders among these paths that `codebench mine` wrote, each with its closing slash."""
    folders = [path.removesuffix(STATE_FILE) for path in paths if path.endswith(f"/{STATE_FILE}")]
    return [folder for folder in folders if f"{folder}suite.yaml" in paths]


def need_extra() -> None:
    if not all(map(find_spec, ("tree_sitter", "tree_sitter_python", "tree_sitter_go", "tree_sitter_rust", "pathspec"))):
        raise UsageError("reading a repository needs the parsers: pip install 'pytest-codebench[repo]'")


def is_url(repository: str) -> bool:
    return bool(re.match(r"[\w+]+://|[\w.-]+@[\w.-]+:", repository))


def name_of(repository: str) -> str:
    path = repository.rstrip("/") if is_url(repository) else Path(repository).resolve().as_posix()
    return slug(re.split("[/:]", path.removesuffix("/.git"))[-1].removesuffix(".git"))


def clone(repository: str, folder: Path, *options: str) -> None:
    try:
        run_tool(["git", "clone", "-q", *options, "--", repository, str(folder)], env={"GIT_TERMINAL_PROMPT": "0"})
    except TrialError as error:
        raise UsageError(f"cannot clone {without_login(repository)}: {error}") from None


def commit_of(rev: str, folder: Path) -> str | None:
    with suppress(TrialError):
        argv = ["git", "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}"]
        return run_tool(argv, cwd=folder).decode().strip()
    return None


def existing_folder(repository: str) -> Path:
    if not repository or not Path(repository).is_dir():
        raise UsageError(f"'{repository}' is no folder; give a repository's folder or its git URL")
    return Path(repository).resolve()


@contextmanager
def opened(repository: str) -> Iterator[Path]:
    """A folder with the repository's files: itself, or for a URL a clone that lasts as long as the context."""
    need_extra()
    if not is_url(repository):
        yield existing_folder(repository)
        return
    with scratch_folder() as folder:
        clone(repository, folder, "--depth=1")
        yield folder


def list_files(folder: Path) -> list[str]:
    """The regular files that git tracks or would track, sorted."""
    paths = _from_git(folder) or list(_walk(folder, "", []))
    suites = tuple(mined_suites(paths))
    return sorted(path for path in paths if not path.startswith(suites))


def _from_git(folder: Path) -> list[str]:
    with suppress(TrialError):  # It is no repository, or git is not installed.
        listed = run_tool(["git", "ls-files", "-zco", "--exclude-standard"], cwd=folder)
        return regular(folder, set(os.fsdecode(listed).split("\0")))
    return []


def regular(folder: Path, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if (folder / path).is_file() and not (folder / path).is_symlink()]


def _walk(folder: Path, prefix: str, rules: list[tuple[str, Any]]) -> Iterator[str]:
    from pathspec import GitIgnoreSpec

    with suppress(OSError, ValueError):
        lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
        rules = [(prefix, GitIgnoreSpec.from_lines(lines)), *rules]
    with suppress(PermissionError):
        for item in list(os.scandir(folder)):
            path = f"{prefix}{item.name}/" if item.is_dir(follow_symlinks=False) else prefix + item.name
            said = (spec.check_file(path.removeprefix(top)).include for top, spec in rules)
            if item.name in _NEVER or next((ignored for ignored in said if ignored is not None), False):
                continue
            if path.endswith("/"):
                yield from _walk(folder / item.name, path, rules)
            elif item.is_file(follow_symlinks=False):
                yield path
