"""Python projects, whether they use uv, Poetry or pip. uv installs them all, since it can resolve as of a past day."""

import configparser
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib import metadata

from ....tasks.model import Install
from ..recipe import Recipe
from ..texts import render
from . import tox
from .base import Revision, Way, table

_MANIFESTS = r"pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.(lock|toml)|MANIFEST\.in"
_REQUIREMENTS = r"(?!docs?/)([\w-]+/)?([\w.-]*(requirements|constraints)[\w.-]*|requirements/.*)\.(txt|in|pip)"
_PROSE = r"(?i)(readme|licen[cs]e|copying|notice|authors|change|history|news)[^/]*"
_COMPILED = r".*\.(c|h|cc|cpp|hpp|pyx|pxd|pxi)"
_TEST_GROUP = re.compile(r"(unit[-_]?)?test(s|ing)?")
_DEVELOPMENT_GROUP = re.compile(r"dev(el|elop|elopment)?")
_TOOLS = """black coveralls codecov flake8 furo ipython isort mkdocs mkdocs-material mypy nox pre-commit pre-commit-uv
pylint pyright ruff sphinx towncrier tox tox-uv twine ty"""
_PLUGINS = {
    "pytest-asyncio": r"asyncio[-_]mode",
    "pytest-cov": r"(?m)^addopts\s*=(.|\n[ \t\"'])*?--cov",
    "pytest-benchmark": "pytest-benchmark",
}
"""Each with what shows in the configuration that pytest will not start well without it."""
_ARGUMENTS = {"pytest-cov": "--no-cov", "pytest-benchmark": "--benchmark-disable"}
_SETTINGS = re.compile(r"""(?:DJANGO_SETTINGS_MODULE["'\]]*\s*[,=]\s*|--(?:settings|ds)[= ])["']?([\w.]+)""")
# Build tools from before the interpreter's first year may not run on it, or know no editable installs.
_OLDEST_BUILD_TOOLS = f"{2012 + sys.version_info.minor}-10-01"


def tests(revision: Revision) -> list[str]:
    return Recipe(runner="pytest").tests_among(revision.paths)


def ways(revision: Revision) -> Iterator[Way]:
    project = _Project(revision)
    copies = render("python-copies", tops=[posixpath.basename(top) for top in project.tops])
    if not (project.is_package or project.lock or project.wanted):
        # A task without requirements can import our own environment, where a copy of the project would be the answer.
        ours = metadata.packages_distributions().keys() & {posixpath.basename(top) for top in project.tops}
        yield Way("as it is", Recipe(runner="pytest", env=project.env, requirements=("pytest",) if ours else ()))
        return
    yield Way("as locked", project.recipe(lean=True, itself=project.is_package), copies)
    yield Way("from all its files", project.recipe(lean=False, itself=project.is_package), copies)
    if project.is_package:
        yield Way("dependencies only", project.recipe(lean=False, itself=False), copies)


class _Project:
    def __init__(self, revision: Revision) -> None:
        self.revision, self.tox = revision, tox.read(revision)
        self.pyproject = revision.toml("pyproject.toml")
        self.poetry = table(self.pyproject, "tool", "poetry")
        self.manifests = revision.matching(f"{_MANIFESTS}|{_REQUIREMENTS}")
        self.configuration = revision.texts(["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini"])
        self.lock = "uv" if revision.has("uv.lock") else "poetry" if self.poetry else ""
        if "project" in self.pyproject:
            self.declared_in = "pyproject.toml"
        else:
            described = revision.has("setup.py") or "[options]" in revision.text("setup.cfg")
            self.declared_in = next(filter(revision.has, ("setup.py", "setup.cfg"))) if described else ""

    @property
    def is_package(self) -> bool:
        refused = False in (self.poetry.get("package-mode"), table(self.pyproject, "tool", "uv").get("package"))
        return bool(self.declared_in or self.poetry or table(self.pyproject, "tool", "flit")) and not refused

    @cached_property
    def tops(self) -> list[str]:
        """Its top-level packages, or else its modules, without a suffix."""
        found = self.revision.matching(r"((src|lib)/)?\w+/__init__\.py", "source")
        modules = self.revision.matching(r"((src|lib)/)?\w+\.py", "source")
        return [posixpath.dirname(path) for path in found] or [path.removesuffix(".py") for path in modules]

    @cached_property
    def django_settings(self) -> str:
        """A `manage.py` comes last: it may be that of an example site."""
        scripts = self.revision.matching(r"(\w+/)?(run_?tests|conftest)\.py|Makefile")
        if named := _SETTINGS.search(self.configuration + self.revision.texts(scripts)):
            return named[1]
        for path in self.revision.matching(r"tests?/(\w+/)?(test_)?settings\.py|test_settings\.py"):
            if "INSTALLED_APPS" in self.revision.text(path):
                return path.removesuffix(".py").replace("/", ".")
        named = _SETTINGS.search(self.revision.texts(self.revision.matching(r"(\w+/)?manage\.py")))
        return named[1] if named else ""

    @property
    def env(self) -> dict[str, str]:
        django = {"DJANGO_SETTINGS_MODULE": self.django_settings} if self.django_settings else {}
        paths = {"PYTHONPATH": ".", **self.tox.env}["PYTHONPATH"]
        # Django loads its settings before the verifier has made the workspace importable.
        return django | ({"PYTHONPATH": paths} if django else {}) | self.tox.env

    @cached_property
    def plugins(self) -> list[str]:
        needed = [name for name, sign in _PLUGINS.items() if re.search(sign, self.configuration)]
        return [*needed, "pytest-django"] if self.django_settings else needed

    @cached_property
    def wanted(self) -> list[str]:
        """Arguments for the installer, besides what the manifest and the lock list."""
        files = self.revision.matching(r"(?!docs?/)([\w-]*[-_/])?requirements([-_/.][\w-]+)?\.txt")
        purposes = {path: re.sub(r"[-_/.]?requirements[-_/.]?|\.txt$", "", path) for path in files}
        chosen = ["", *_for_tests(list(purposes.values()))]
        listed = [f"--requirement={path}" for path, purpose in purposes.items() if purpose in chosen]
        deps = [re.sub(r"^-r\s*(\./)?", "--requirement=", line) for line in self.tox.deps]
        deps = [re.sub(r"^-c\s*(\./)?", "--constraint=", line) for line in deps]
        plain = [line for line in deps if re.match(r"--(requirement|constraint)=|\w[\w.-]*\s*($|[\[<>=!~;])", line)]
        old_style = re.search(r"tests_require\s*=\s*\[(.*?)\]\s*[,)]", self.revision.text("setup.py"), re.DOTALL)
        required = re.findall(r"""["']([A-Za-z][^"']*)["']""", old_style[1]) if old_style else []
        return list(dict.fromkeys([*listed, *plain, *required, *self.plugins]))

    @property
    def extras(self) -> list[str]:
        names = [*table(self.pyproject, "project", "optional-dependencies"), *table(self.poetry, "extras")]
        config = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):
            config.read_string(self.revision.text("setup.cfg"))
            names += config.options("options.extras_require")
        if "extras_require" in (script := self.revision.text("setup.py")):
            names += re.findall(r"""["']([\w-]+)["']\s*:""", script)
        return [name for name in dict.fromkeys(names) if name in (*self.tox.extras, *_for_tests(names))]

    @property
    def groups(self) -> list[str]:
        names = list(table(self.pyproject, "dependency-groups"))
        if self.lock == "poetry":
            names += table(self.poetry, "group")
        if "dev-dependencies" in (self.poetry if self.lock == "poetry" else table(self.pyproject, "tool", "uv")):
            names.append("dev")
        return [name for name in dict.fromkeys(names) if name in (*self.tox.groups, *_for_tests(names))]

    @property
    def extensions(self) -> list[str]:
        """The sources of compiled modules."""
        builds = re.search(r"Extension\b|cythonize|ext[-_]modules|mesonpy|scikit_build", self.configuration)
        return self.revision.matching(_COMPILED, "source") if builds else []

    def _inputs_and_stand_ins(self) -> tuple[list[str], list[str]]:
        """The files that installing reads, and those that it only needs to find. Empty files stand in for these, so
        commits that differ only in their code share an install, which holds none of that code."""
        revision = self.revision
        packages = revision.matching(r".*/__init__\.py", "source")
        listed = [p for p in packages if re.sub(r"^src/", "", p[:-12]).replace("/", ".") in self.configuration]
        roots = [path for top in self.tops for path in (f"{top}/__init__.py", f"{top}.py") if revision.has(path)]
        versions = revision.matching(r"(?i)([\w-]+/){0,2}(_*(version|about|meta)_*\.py|version(\.txt)?)")
        if "version" not in table(self.pyproject, "project") and "version" not in self.poetry:
            versions += [path for path in roots if re.search(r"(?mi)^_*version_*\b.*=", revision.text(path))]
        members = revision.matching(r".+/pyproject\.toml") if "workspace" in self.configuration else []
        inputs = sorted({*self.manifests, *versions, *members, *self.extensions})
        return inputs, sorted({*roots, *listed, *revision.matching(_PROSE)}.difference(inputs))

    def _unused_tools(self) -> list[str]:
        code = self.revision.texts(self.revision.matching(r".*\.py", "source", "test"))
        imported = set(re.findall(r"(?m)^\s*(?:import|from)\s+(\w+)", code))
        return [name for name in _TOOLS.split() if name not in imported and f"pytest-{name}" not in self.configuration]

    def recipe(self, *, lean: bool, itself: bool) -> Recipe:
        inputs, stand_ins = self._inputs_and_stand_ins()
        era = self.revision.era_of([*self.manifests, "tox.ini"] if lean else [])
        version = re.search(r"\d+(\.\d+)+", era.tag)
        from_git = re.search(r"(?i)scm|vcs|pbr|dynamic.versioning", self.configuration)
        values = {
            "project": self,
            "lean": lean,
            "itself": itself,
            "day": era.day,
            "build_day": era.day and max(era.day, _OLDEST_BUILD_TOOLS),
            "version": (version[0] if version else "0.1.0") if from_git else "",
            "stand_ins": stand_ins if lean else [],
            "unused": self._unused_tools() if lean else [],
            "builders": table(self.pyproject, "build-system").get("requires", ["setuptools", "wheel"]),
        }
        return Recipe(
            runner="pytest",
            args=tuple(_ARGUMENTS[name] for name in self.plugins if name in _ARGUMENTS),
            requirements=("uv>=0.9.8",),
            install=Install(run=(render("python", **values),), inputs=tuple(inputs) if lean else None),
            env=self.env,
            build=(render("python-build", **values),) if itself and self.extensions else (),
        )


def _for_tests(names: list[str]) -> list[str]:
    """The groups of dependencies for tests, or else those for development."""
    return list(filter(_TEST_GROUP.fullmatch, names)) or list(filter(_DEVELOPMENT_GROUP.fullmatch, names))
