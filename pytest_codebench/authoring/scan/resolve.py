"""From an import as it is written to the repository's file that it means."""

import json
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from posixpath import basename, dirname, join
from urllib.parse import unquote

from ...tasks.tree import parents

_SCRIPT_ENDS = ("", ".ts", ".tsx", ".ets", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json")


def nearest(path: str, candidates: Iterable[str]) -> str | None:
    """The candidate that shares the most folders with the path, unless that is a tie."""
    ranked = sorted((len(set(parents(path)) & set(parents(other))), other) for other in candidates)
    return ranked[-1][1] if ranked and (len(ranked) == 1 or ranked[-1][0] > ranked[-2][0]) else None


class Resolver:
    def __init__(self, paths: Collection[str], read: Callable[[str], str]) -> None:
        self.paths = set(paths)
        self.by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self.by_name[basename(path)].append(path)
        self.tops: dict[str, list[str]] = defaultdict(list)
        for path in self.by_name["__init__.py"]:
            if self._root(path) == dirname(dirname(path)):
                self.tops[basename(dirname(path))].append(self._root(path))
        manifests = {dirname(path): json_object(read(path)) for path in self.by_name["package.json"]}
        self.mains = {folder: str(said.get("main", "index")) for folder, said in manifests.items()}
        self.packages = {str(said["name"]): folder for folder, said in manifests.items() if "name" in said}
        self.aliases = {
            dirname(path): _aliases(json_object(read(path)))
            for path in (*self.by_name["jsconfig.json"], *self.by_name["tsconfig.json"])
        }

    def resolve(self, path: str, family: str, written: str) -> str | None:
        ways = {"Python": self._python, "JavaScript": self._script, "C": self._include, "Shell": self._shell}
        return ways.get(family, self._link)(path, written)

    def _first(self, candidates: Iterable[str]) -> str | None:
        return next((path for path in map(posixpath.normpath, candidates) if path in self.paths), None)

    def _root(self, path: str) -> str:
        """The folder from which a Python file's package is imported."""
        return next((folder for folder in parents(path) if f"{folder}/__init__.py" not in self.paths), "")

    def _python(self, path: str, written: str) -> str | None:
        module, _, name = written.partition(":")
        parts = [part for part in (*module.split("."), name) if part and part != "*"]
        if dots := len(module) - len(module.lstrip(".")):
            roots = [join(dirname(path), *[".."] * (dots - 1))]
        elif not parts or parts[0] in sys.stdlib_module_names:
            return None
        else:
            roots = [self._root(path), "", "src", *self.tops.get(parts[0], ())]
        # The last part may be a name in a module, not a module.
        stems = [join(root, *tried) for root in roots for tried in (parts, parts[:-1]) if tried or dots]
        return self._first(each for stem in stems for each in (join(stem, "__init__.py"), f"{stem}.py"))

    def _script(self, path: str, written: str) -> str | None:
        if written.startswith("."):
            return self._module(join(dirname(path), written))
        for folder in (*parents(path), ""):
            for prefix, target in self.aliases.get(folder, ()):
                if written.startswith(prefix) and (
                    found := self._module(join(folder, target + written[len(prefix) :]))
                ):
                    return found
        name = package_name(written)
        return self._module(join(self.packages[name], f".{written[len(name) :]}")) if name in self.packages else None

    def _module(self, stem: str) -> str | None:
        stem = posixpath.normpath(stem)
        # TypeScript names the file that it will become.
        compiled = [re.sub(r"\.([cm]?)jsx?$", end, stem) for end in (r".\1ts", ".tsx")]
        stems = (stem, *compiled, join(stem, self.mains.get("" if stem == "." else stem, "index")), f"{stem}/index")
        return self._first(each + end for each in stems for end in _SCRIPT_ENDS)

    def _include(self, path: str, written: str) -> str | None:
        name = written.strip("<>")
        beside = None if written.startswith("<") else self._first([join(dirname(path), name)])
        return beside or self._ending(path, name)

    def _shell(self, path: str, written: str) -> str | None:
        name = re.sub(r".*(\$\w+|[)}])\"?/", "", written)  # Such a start is usually the script's own folder.
        return self._first([join(dirname(path), name), name]) or (self._ending(path, name) if name != written else None)

    def _ending(self, path: str, name: str) -> str | None:
        return nearest(path, (each for each in self.by_name.get(basename(name), ()) if f"/{each}".endswith(f"/{name}")))

    def _link(self, path: str, written: str) -> str | None:
        name = unquote(re.split("[#?]", written.strip("<>"))[0])
        target = name.lstrip("/") if name.startswith("/") else join(dirname(path), name)
        return self._first([target, f"{target}/README.md"]) if name else None


def package_name(written: str) -> str:
    """The npm package in an import."""
    return "/".join(written.split("/")[: 2 if written.startswith("@") else 1])


def json_object(text: str) -> dict[str, object]:
    """Configuration files allow comments and trailing commas."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(rf'("(?:\\.|[^"\\])*")|{extra}', lambda found: found[1] or "", text, flags=re.DOTALL)
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}


def _aliases(config: dict[str, object]) -> list[tuple[str, str]]:
    """The starts of imports that tsconfig.json maps, each with the path that takes its place."""
    if isinstance(options := config.get("compilerOptions"), dict):
        with suppress(AttributeError, TypeError):
            base, paths = options.get("baseUrl", "."), options.get("paths", {})
            mapped = [(key.rstrip("*"), join(base, to.rstrip("*"))) for key, each in paths.items() for to in each]
            return [*mapped, ("", f"{base}/")] if "baseUrl" in options else mapped
    return []
