"""A seeded web of JavaScript modules, laid into a fixture so that the facts about it are new with every seed."""

from collections.abc import Iterable

from .dice import Dice
from .family import Values, lines

PROJECTS = ("express", "react", "nest", "next")


def path(name: str) -> str:
    return f"src/lib/{name}.js"


def paths(names: Iterable[str]) -> list[str]:
    return sorted(map(path, names))


class Modules:
    """Each module exports one function of its own name, and imports only modules that come before it in `names`."""

    def __init__(self, dice: Dice, size: int = 9) -> None:
        self.project = dice.pick(PROJECTS)
        self.names = dice.names(size * dice.level)
        # Only near modules are imported, so that a larger web is deeper too.
        near = {name: self.names[max(i - size, 0) : i] for i, name in enumerate(self.names)}
        self.imports = {name: dice.sample(near[name], dice.between(1, 2)) for name in self.names}
        self.offsets = dict(zip(self.names, dice.numbers(len(self.names), 2, 60), strict=True))
        # A comment names a module that is not imported, so a plain text search misleads.
        self.mentions = {name: dice.pick(self._strangers(name)) for name in self.names}

    def _strangers(self, name: str) -> list[str]:
        return [other for other in self.names if other not in (name, *self.imports[name])]

    def importers(self, target: str) -> list[str]:
        return [name for name in self.names if target in self.imports[name]]

    def mentioners(self, target: str) -> list[str]:
        return [name for name in self.names if self.mentions[name] == target]

    def loaded_by(self, *starts: str) -> list[str]:
        """The starts and all that they import, however indirectly, in the order of `names`."""
        loaded = set(starts)
        for name in reversed(self.names):
            loaded.update(self.imports[name] if name in loaded else ())
        return [name for name in self.names if name in loaded]

    def result(self, name: str, value: int) -> int:
        return (sum(self.result(other, value) for other in self.imports[name]) or value) + self.offsets[name]

    def source(self, name: str) -> str:
        head = lines(f'import {{ {other} }} from "./{other}.js";' for other in self.imports[name])
        calls = " + ".join(f"{other}(value)" for other in self.imports[name]) or "value"
        body = f"export function {name}(value) {{\n  return {calls} + {self.offsets[name]};\n}}\n"
        return f"{head}\n// See also ./{self.mentions[name]}.js\n{body}".lstrip()

    def values(self, **more: object) -> Values:
        return {"project": self.project, "files": {path(n): self.source(n) for n in sorted(self.names)}, **more}
