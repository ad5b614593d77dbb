"""Node projects, installed by the package manager that wrote their lock."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ....tasks.model import Install
from ...scan.resolve import json_object, package_name
from ..recipe import Recipe
from ..texts import render
from .base import Revision, Way, table

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_INPUTS = (
    r"(?!(.*/)?(node_modules|fixtures?)/)(.*/)?package\.json|pnpm-workspace\.yaml|\.(npmrc|yarnrc|yarnrc\.yml)|"
    r"\.pnpmfile\.cjs|patches/.*|\.yarn/(releases|plugins|patches)/.*"
)
_TEST_SETTINGS = r"(.*/)?(\.?(jest|vitest|vite|babel|mocha|swc)[^/]*|tsconfig[^/]*\.json)"
_TEST_TOOLS = re.compile(
    r"(?!.*(eslint|coverage|rollup))(.*(jest|vite|mocha|babel|swc|jsdom|happy-dom|testing-library|tsconfig).*|"
    r"@types/.*|typescript|tslib|ts-node|tsx|esbuild-register)"
)
_RUNNERS = ("vitest", "jest", "mocha")
_LOADING = re.compile(r"--(experimental-(vm-modules|\w+-types)|(import|require|loader|conditions)[= ][^\s'\"]+)")
_MOCHA_OPTIONS = re.compile(r"(?<!\S)(-r|--require|-u|--ui|-t|--timeout|--loader|--import|--file|--config)[= ](\S+)")


def tests(revision: Revision) -> list[str]:
    return Recipe(runner="node").tests_among(revision.paths) if revision.has("package.json") else []


def ways(revision: Revision) -> Iterator[Way]:
    project = _Project(revision)
    copies = render("node-copies", names=project.names)
    if not project.needs_packages:
        yield Way("as it is", project.recipe(None))
        return
    yield Way("what the tests need", project.recipe(project.install(lean=True, keep_copies=False)), copies)
    if not project.lock or any(name in revision.text(project.lock) for name in project.names):
        # A test runner may itself depend on a release of the project.
        yield Way("with its own release", project.recipe(project.install(lean=True, keep_copies=True)), copies)
    yield Way("every package", project.recipe(project.install(lean=False, keep_copies=True), build=True), copies)


class _Project:
    def __init__(self, revision: Revision) -> None:
        self.revision, self.manifest = revision, json_object(revision.text("package.json"))
        self.scripts = {name: str(script) for name, script in table(self.manifest, "scripts").items()}
        self.lock = next(filter(revision.has, _LOCKS), "")
        self.is_workspace = "workspaces" in self.manifest or "packages:" in revision.text("pnpm-workspace.yaml")
        found = [path for path in revision.matching(_INPUTS) if self.is_workspace or "/package.json" not in path]
        self.inputs = [*found, self.lock] if self.lock else found
        self.packages = [json_object(revision.text(path)) for path in found if path.endswith("package.json")]
        self.names = sorted({str(each["name"]) for each in self.packages if "name" in each})
        self.development = {name: v for each in self.packages for name, v in table(each, "devDependencies").items()}

    @cached_property
    def test_script(self) -> str:
        """With the scripts that it calls."""
        script = self.scripts.get("test", "")
        called = [name for name in re.findall(r"[\w:.-]+", script) if name.startswith(("test", "unit"))]
        return " && ".join([script, *(self.scripts[name] for name in called if name in self.scripts)])

    @cached_property
    def runner(self) -> str:
        named = [name for name in _RUNNERS if re.search(rf"(\b|_){name}\b", self.test_script)]
        if not named and re.search(r"--test\b", self.test_script):
            return "node"
        return next(iter(named or [name for name in _RUNNERS if name in self.development]), "node")

    @cached_property
    def needs_build(self) -> bool:
        """Whether the tests load what only the build makes."""
        text = self.revision.texts(tests(self.revision))
        folders = set(re.findall(r"""["'](?:\.\.?/)+(dist|build|lib|distribution)\b""", text))
        if re.search(r"""(from |require\()["']\.\./?["']""", text):
            folders.update(re.findall(r"^(?:\./)?(\w+)/", str(self.manifest.get("main", ""))))
        return any(not self.revision.matching(rf"(.*/)?{folder}[/.].*") for folder in folders)

    @cached_property
    def unused(self) -> list[str]:
        """Linters, bundlers and release tools are most of a project's packages, and no test loads them."""
        revision = self.revision
        if self.is_workspace or self.needs_build:
            return []
        code = revision.matching(r".*\.([cm]?[jt]sx?|vue|svelte)", "source", "test")
        settings = {key: self.manifest.get(key) for key in ("jest", "mocha", "babel", "peerDependencies")}
        texts = [revision.texts([*code, *revision.matching(_TEST_SETTINGS)]), str(settings)]
        words = [*re.findall(r"@?[\w.-]+(?:/[\w.-]+)?", " ".join([*self._mocha_options(), *self.env.values()]))]
        words += re.findall(r"""(?m)(?:["']|require\W+|^\s*- )(@?[\w.-]+(?:/[\w.-]+)?)""", "\n".join(texts))
        used = set(map(package_name, words))
        return sorted(name for name in self.development if name not in used and not _TEST_TOOLS.fullmatch(name))

    @property
    def needs_packages(self) -> bool:
        return bool(self.is_workspace or self.manifest.get("dependencies") or self.development.keys() - self.unused)

    @property
    def manager(self) -> tuple[str, str]:
        """Its name and version."""
        name, _, version = str(self.manifest.get("packageManager", "")).partition("+")[0].partition("@")
        locked = _LOCKS.get(self.lock) or ("pnpm" if self.revision.has("pnpm-workspace.yaml") else name)
        version, lock = version if name == locked else "", self.revision.text(self.lock)
        if locked == "pnpm":  # Before 9, only each line's last release runs on today's Node.
            written_by = "".join(re.findall(r"lockfileVersion: '?(\d+)", lock)[:1])
            return "pnpm", _PNPM_FOR_LOCK.get(written_by) or version or "10"
        if locked == "yarn" and ("__metadata:" in lock or version[:2] not in ("", "1.")):
            return "berry", version or "4"
        return ("yarn", "1") if locked == "yarn" else ("npm", "")

    def install(self, *, lean: bool, keep_copies: bool) -> Install:
        manager, version = self.manager
        script = render(
            "node",
            manager=manager,
            version=version,
            lock=self.lock,
            day="" if self.lock else self.revision.era_of(self.inputs).day,
            lean=lean,
            unused=self.unused if lean else [],
            names=[] if keep_copies else self.names,
        )
        return Install(run=(script,), inputs=tuple(self.inputs))

    @cached_property
    def env(self) -> dict[str, str]:
        env = {}
        with suppress(ValueError):
            assignments = (re.fullmatch(r"([A-Z_][A-Z\d_]*)=([^$`]*)", word) for word in shlex.split(self.test_script))
            env = {found[1]: found[2] for found in assignments if found}
        if self.runner in ("node", "jest") and (loading := [each[0] for each in _LOADING.finditer(self.test_script)]):
            env["NODE_OPTIONS"] = " ".join(dict.fromkeys(loading))
        return env

    def _mocha_options(self) -> list[str]:
        call = re.search(r"mocha\b[^&|;]*", self.test_script)
        return [word.strip("'\"") for pair in _MOCHA_OPTIONS.findall(call[0] if call else "") for word in pair]

    def _command(self) -> tuple[str, ...]:
        if self.runner == "vitest":
            return "node_modules/.bin/vitest", "run", "--reporter=junit", "--outputFile={junit}", "{tests}"
        # Before 4, Mocha always exits and has no option for it.
        ending = [] if re.match(r"\D*[0-3]\.", str(self.development.get("mocha"))) else ["--exit"]
        report = ["--reporter", "xunit", "--reporter-options", "output={junit}"]
        return "node_modules/.bin/mocha", *self._mocha_options(), *ending, *report, "{tests}"

    def recipe(self, install: Install | None, *, build: bool = False) -> Recipe:
        builds = "build" in self.scripts and (self.needs_build or (build and self.is_workspace))
        recipe = Recipe(runner="node", install=install, env=self.env, build=("npm run build",) if builds else ())
        if self.runner in ("vitest", "mocha"):
            return recipe.edited({"runner": "junit", "command": self._command()})
        return recipe.edited({"runner": self.runner})
