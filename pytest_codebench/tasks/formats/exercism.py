"""Exercism's practice exercises, as Aider's polyglot benchmark collects them."""

import posixpath
import re
from pathlib import Path
from typing import Any, NamedTuple

from ...core.config import Many
from ...core.errors import FileError
from .. import tree as trees
from ..model import Inside
from ..reading import Row, read_rows, read_text
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task, template

_CONFIG = ".meta/config.json"
_PLACES = ("", "*/", "practice/*/", "exercises/practice/*/", "*/exercises/practice/*/")
_DOCS = ("introduction.md", "instructions.md", "instructions.append.md")
_PRIVATE = (".meta", ".approaches", ".articles", ".docs", ".git", "node_modules", "target", "build", ".gradle")


class Language(NamedTuple):
    name: str
    tests: str
    """Globs of test files. A config does not list them all."""
    switch: tuple[str, str] | None = None
    """The pattern that turns a test off, and what to put in its place."""
    keys: dict[str, Any] = {}


# CMakeLists.txt takes the exercise's name from its folder.
_CMAKE = (
    'mkdir -p "$TMPDIR/src" && cp -R . "$TMPDIR/src/$1" && cd "$TMPDIR" && '
    'cmake -S "src/$1" -B build -DEXERCISM_RUN_ALL_TESTS=1 2>&1 | sed "s/^ *Could NOT find/error: &/" && '
    'cmake --build build --target "$1" && '
    '"build/$1" --reporter junit --out "$0"'
)
_GRADLE = 'gradle --no-daemon --gradle-user-home "$HOME/.gradle" test; mv build/test-results/test "$0"'
_GRADLE_FILES = ["src/test", "build", "buildSrc", "*gradle*"]
# Installing Jest takes far longer than the tests do, so one on PATH is used if it has Exercism's Babel preset.
_JEST = (
    'shared=$(command -v jest); shared=${shared%/.bin/jest}; if [ -d "$shared/@exercism" ]; '
    'then ln -s "$shared" node_modules; else npm install --no-audit --no-fund --ignore-scripts; fi'
)
_VENDOR = "mkdir -p .cargo && cargo vendor .cargo/vendor > .cargo/config.toml"

_LANGUAGES = {
    ".py": Language("python", "*_test.py"),
    ".go": Language("go", "*_test.go", keys={"verify": {"go": ["."]}}),
    ".js": Language(
        "javascript",
        "*.spec.js",
        (r"\bx(test|it|describe)(?=\s*[(.])", r"\1"),
        {"verify": {"jest": ["."]}, "setup": _JEST, "requires": ["npm"]},
    ),
    ".rs": Language("rust", "tests/*", (r"#\[ignore\b[^\]]*\]", ""), {"verify": {"cargo": ["tests"]}}),
    ".cpp": Language("cpp", "*_test.cpp", keys={"requires": ["cmake", "c++"]}),
    ".java": Language(
        "java",
        "src/test/*",
        (r'@Disabled\b(\("[^"]*"\))?', ""),
        {
            "verify": {"junit": {"command": ["sh", "-c", _GRADLE, "{junit}"], "tests": _GRADLE_FILES}},
            "requires": ["java", "gradle"],
            "network": True,
        },
    ),
}


class Files(Foreign, frozen=True):
    solution: Many[Inside]
    test: Many[Inside]
    example: Many[Inside] = ()


class Config(Foreign, frozen=True):
    files: Files
    blurb: str | None = None


def load(path: Path) -> list[LoadedTask] | None:
    if not path.is_dir():
        return None
    # By the folder, not its config: an exercise that has lost that must be reported, not dropped.
    found = {each.parent for place in _PLACES for name in (".meta", ".docs") for each in path.glob(place + name)}
    if not any((folder / _CONFIG).is_file() for folder in found):
        return None
    return [_task(folder) for folder in sorted(found) if folder != path or len(found) == 1]


def _task(folder: Path) -> LoadedTask:
    file = folder / _CONFIG
    row = (read_rows(file) or [Row({}, 1)])[0]
    config = validated(Config, row, file)
    suffixes = [posixpath.splitext(name)[1].lower() for name in config.files.solution]
    language = next((_LANGUAGES[suffix] for suffix in suffixes if suffix in _LANGUAGES), None)
    if language is None:
        problem = f"only exercises in {', '.join(each.name for each in _LANGUAGES.values())} can be graded"
        name = f"{''.join(suffixes[:1]).lstrip('.')}/{folder.name}"
        return make_task(file, row, {"id": name, "prompt": "-", "verify": "unchecked"}, problem)
    keys = {
        "id": f"{language.name}/{folder.name}",
        "title": config.blurb,
        "tags": [language.name],
        "limits": {"seconds": 600, "verify_seconds": 180},
        **_content(folder, config.files, language),
        **language.keys,
    }
    missing = next((name for name in config.files.test if not (folder / name).is_file()), None)
    return make_task(file, row, keys, missing and f"its test file {missing} does not exist")


def _content(folder: Path, files: Files, language: Language) -> dict[str, Any]:
    """The agent sees all but the tests and answers. For grading, all but its own files are put back."""
    found = trees.scan(folder, {*(str(folder / each) for each in _PRIVATE), *trees.CACHES, ".DS_Store"})
    present = {name for name in found if (folder / name).is_file()}
    tests = {name for name in present if name in files.test or trees.matches(name, [language.tests])}
    editable = [name for name in files.solution if name != "Cargo.toml"]
    given = present - tests - {*editable, "Cargo.toml"}
    keys: dict[str, Any] = {
        "prompt": template("exercism.md").format(instructions=_instructions(folder), files=", ".join(editable)),
        "workspace": _laid(folder, present - tests),
        "checks": [*_laid(folder, given), {"files": {name: _switched_on(folder / name, language) for name in tests}}],
        "solution": _reference(folder, files),
        "verify": {"pytest": list(files.test)},
    }
    if language.name == "cpp":
        keys["verify"] = {"junit": {"command": ["sh", "-c", _CMAKE, "{junit}", folder.name]}}
    if language.name == "rust":  # The crates that the example uses are the ones on offer.
        example = folder / ".meta/Cargo-example.toml"
        text = read_text(example if example.exists() else folder / "Cargo.toml")
        keys["workspace"].append({"files": {"Cargo.toml": text}})
        needs_crates = re.search(r"dependencies\]\s*(#.*\s*)*[\w\"]", text)
        keys["setup"] = [_VENDOR] if needs_crates else []
    return keys


def _laid(folder: Path, names: set[str]) -> list[dict[str, Any]]:
    return [{"path": folder / name, "to": name} for name in sorted(names)]


def _instructions(folder: Path) -> str:
    parts = [read_text(folder / ".docs" / name).strip() for name in _DOCS if (folder / ".docs" / name).is_file()]
    if not parts:
        raise FileError(folder, None, "the exercise has no .docs/instructions.md")
    return "\n\n".join(parts)


def _switched_on(file: Path, language: Language) -> str:
    return re.sub(*language.switch, read_text(file)) if language.switch else read_text(file)


def _reference(folder: Path, files: Files) -> list[dict[str, Any]]:
    """An example stands for the solution file of its kind, unless it has a real name, as Java's classes do."""

    def place(example: str) -> str:
        stem, suffix = posixpath.splitext(name := posixpath.basename(example))
        alike = (each for each in files.solution if each.endswith(suffix) and stem in ("example", "proof.ci"))
        return next(alike, posixpath.join(posixpath.dirname(files.solution[0]), name))

    return [{"path": folder / each, "to": place(each)} for each in files.example if (folder / each).is_file()]
