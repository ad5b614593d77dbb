"""Tokens and money."""

from collections.abc import Iterable
from functools import reduce
from operator import add

from pydantic import BaseModel


class Usage(BaseModel, frozen=True, allow_inf_nan=False):
    """Four token counts that do not overlap, and their cost in US dollars. None is unknown, never zero."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    cost: float | None = None

    @property
    def tokens(self) -> int | None:
        if self.input is None or self.output is None:
            return None
        return self.input + (self.cache_read or 0) + (self.cache_write or 0) + self.output

    def __add__(self, other: "Usage") -> "Usage":
        """A sum with an unknown part is unknown."""
        pairs = ((name, mine, getattr(other, name)) for name, mine in self)
        return Usage(**{name: None if a is None or b is None else a + b for name, a, b in pairs})


NO_USAGE = Usage(input=0, cache_read=0, cache_write=0, output=0, cost=0.0)


def total_usage(usages: Iterable[Usage]) -> Usage:
    return reduce(add, usages, NO_USAGE)
