"""What we say to a model."""

from functools import cache
from pathlib import Path


@cache
def prompt(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8").strip()


def worded(message: str, mode: str) -> str:
    """For a program. Those take a leading / or ! for one of their own commands, and know nothing of our modes."""
    text = f"Task: {message}" if message.lstrip().startswith(("/", "!")) else message
    return text if mode == "agent" else f"{text}\n\n{prompt(mode)}"
