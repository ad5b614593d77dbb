"""Any endpoint that takes a prompt in JSON and answers with text, as a profile describes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.text import map_strings
from ..endpoint import HttpMapping
from ..faults import Fault
from .base import Call, Json, Reply, Request, at, counted, encode


@dataclass
class Mapped:
    mapping: HttpMapping
    path: str = ""

    def body(self, request: Request) -> Json:
        messages = request.history if "{system}" in encode(self.mapping.request) else request.messages
        values = {
            "prompt": "\n\n".join(message["content"] for message in messages),
            "system": request.system,
            "messages": request.messages,
            "model": request.model,
            "max_tokens": request.max_tokens,
        }
        return dict(map_strings(self.mapping.request, lambda text: _filled(text, values)))

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        answer, mapping = events[-1], self.mapping
        if not isinstance(text := at(answer, mapping.text), str):
            raise Fault("rejected", f"no text at '{mapping.text}' (options.http.text) in {encode(answer)[:300]}", 200)
        usage = counted(at(answer, mapping.input_tokens), at(answer, mapping.output_tokens), None)
        return Reply(text, usage=usage, echo=({"role": "assistant", "content": text},))

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        return []


def _filled(template: str, values: Json) -> Any:
    """A string that is just one placeholder takes the value's own type."""
    pattern = re.compile(rf"\{{({'|'.join(values)})\}}")
    whole = pattern.fullmatch(template)
    return values[whole[1]] if whole else pattern.sub(lambda match: str(values[match[1]]), template)
