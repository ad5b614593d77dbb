"""What we know of each provider. The rows are in presets.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

WireName = Literal["chat", "responses", "messages", "gemini", "ollama", "http"]


@dataclass(frozen=True)
class Preset:
    url: str
    variables: str
    """The prefix of its _API_KEY, _BASE_URL and _MODEL variables."""
    host: str = ""
    """A pattern for the host and port that it is recognised by."""
    wire: WireName = "chat"
    model: str | None = None
    key_header: str | None = None
    """Where the key goes, if not where the wire format has it."""
    max_tokens: int = 8192
    cap_field: str = "max_tokens"
    prices: str | None = None
    """Its id in genai-prices."""
    local: bool = False
    """The user runs it: it needs no key, has no list price, and loads its model on the first request."""
    url_variable: str | None = None
    stands_in_for: str | None = None
    """At an address that is not its own, the key of this prefix will do too."""


_ROWS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PRESETS = {name: Preset(**row) for name, row in _ROWS.items()}
