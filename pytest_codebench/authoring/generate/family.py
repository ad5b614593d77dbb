"""What a family of tasks is, and how its values fill its templates."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

import yaml

from ...core.text import map_strings
from .dice import Dice

Values = dict[str, Any]
"""What fills the `$slots` of a template. `right` and `wrong` hold the right answer and a plausible mistake."""

Family = Callable[[Dice], Values]


@dataclass(frozen=True)
class Category:
    name: str
    families: tuple[Family, ...]
    finish: Callable[[Values], Values] = dict
    """Adds the values that every family of the category derives in the same way."""
    scalable: tuple[Family, ...] = ()
    """The families that grow with the difficulty."""

    @cached_property
    def templates(self) -> Any:
        return yaml.safe_load((Path(__file__).parent / "templates" / f"{self.name}.yaml").read_bytes())

    def draw(self, family: Family, dice: Dice) -> Values | None:
        """A task, or None when the mistake happens to give the right answer, so that the draw would test little."""
        values = family(dice)
        parts = self.templates.get("defaults", {}) | self.templates["families"][family.__name__]
        values = self.finish(values | fill(parts, values))
        return None if values["right"] == values["wrong"] else dict(fill(self.templates["task"], values))


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is one slot alone becomes the value itself, which may be a list or a mapping."""

    def filled(text: str) -> Any:
        return values[text[1:]] if text.startswith("$") and text[1:] in values else Template(text).substitute(values)

    return map_strings(template, filled, keys=True)


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def lines(items: Iterable[object]) -> str:
    return "".join(f"{item}\n" for item in items)


def title(name: str) -> str:
    return name[0].upper() + name[1:]
