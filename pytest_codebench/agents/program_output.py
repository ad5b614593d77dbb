"""Reading what a command-line agent prints: its reply, its token counts, and its trouble with the provider."""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..core.config import Strict
from ..core.errors import TrialError
from ..core.record import Stop
from ..core.text import shorten
from ..core.usage import Usage
from ..providers.faults import STOPS, classify
from ..providers.wires.base import at


class Pick(Strict, frozen=True):
    """A value among the JSON objects that a program prints. Keys and `at` are dotted paths."""

    where: dict[str, Any]
    at: str = ""

    def among(self, events: Sequence[Any]) -> list[Any]:
        return [each for each in events if all(at(each, path) == value for path, value in self.where.items())]

    def last(self, events: Sequence[Any]) -> str | None:
        texts = (at(event, self.at) for event in reversed(self.among(events)))
        return next((text for text in texts if text and isinstance(text, str)), None)


class Counts(Pick, frozen=True):
    """Where it reports tokens. `prompt` includes the cached ones, and `input` does not. Its costs are guesses."""

    prompt: str = ""
    input: str = ""
    cache_read: str
    cache_write: str
    output: str
    reasoning: str = ""

    def usage(self, events: Sequence[Any]) -> Usage | None:
        def total(path: str) -> int:
            return sum(count for event in self.among(events) if isinstance(count := at(event, path), int))

        read, written, output = total(self.cache_read), total(self.cache_write), total(self.output)
        fresh = max(0, total(self.prompt) - read - written) + total(self.input)
        usage = Usage(input=fresh, cache_read=read, cache_write=written, output=output + total(self.reasoning))
        return usage if usage.tokens else None


class Complaints:
    """The failed requests that a program has reported since its model last answered. Some would retry for ever."""

    def __init__(self, complaint: str = "(?!)", answered: str | None = None, retries: int = 0) -> None:
        self.said: list[str] = []
        self._complaint, self._answered, self._retries = complaint, answered, retries
        self._unfinished = b""
        self._lock = threading.Lock()

    def over(self) -> bool:
        return len(self.said) > self._retries

    def stop(self, program: str) -> Stop | None:
        """Why it ended, if the model was the cause. Raises TrialError if the provider was."""
        if not self.said:
            return None
        if (kind := classify(500, self.said[-1]).kind) in STOPS:
            return STOPS[kind]
        message = f"{program} could not use its model: {shorten(self.said[-1], 400)}"
        raise TrialError("provider", message, temporary=kind == "temporary")

    def hear(self, chunk: bytes) -> None:
        with self._lock:
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            for line in (line.decode(errors="replace") for line in lines):
                if found := re.match(self._complaint, line):
                    self.said.append(found[1])
                elif self._answered and re.match(self._answered, line):
                    self.said.clear()


def parsed(texts: Sequence[str]) -> Iterator[Any]:
    for text in texts:
        with suppress(ValueError, RecursionError):
            yield json.loads(text)
