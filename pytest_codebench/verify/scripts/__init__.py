"""Scripts that run inside the sandbox. They are sent as text, so they import nothing of this package."""

from functools import cache
from pathlib import Path


@cache
def runner_script(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")
