"""Caps on what a whole run may spend."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Caps:
    cost: float | None = None
    requests: int | None = None
    tokens: int | None = None


class Budget:
    def __init__(self, caps: Caps | None = None, folder: Path | None = None) -> None:
        self.caps = caps or Caps()
        self.folder = folder
