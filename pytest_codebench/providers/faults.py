"""What a provider's complaint means. The body decides before the status, since providers disagree on statuses."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from ..core.errors import CodebenchError
from ..core.record import Stop
from ..core.text import printable
from ..core.usage import Usage

Kind = Literal[
    "unreachable", "stalled", "temporary", "rate-limit",  # Worth another try.
    "credit", "key", "model", "no-tools",  # No later request will fare better.
    "overflow", "refusal", "bad-call", "provoked",  # The model's own doing.
    "wire", "rejected",  # Its tools need the Responses API; something else is wrong with this request.
]  # fmt: skip

LONGEST_WAIT = 60.0

STOPS: dict[str, Stop] = {"overflow": "context-overflow", "refusal": "refusal", "provoked": "error"}
"""What ends an agent's turn, with its work still graded."""
PROVOKED = "the provider kept failing on this conversation while it answered others"

_BY_TEXT: dict[Kind, str] = {
    "wire": r"(function )?tools .*not supported.*/responses|only supported in v1/responses",
    "bad-call": r"tool_use_failed|(error parsing|failed to parse) tool call|tool call validation failed"
    r"|failed to parse input at pos|output that does not match the expected",
    "credit": r"insufficient[_ ](quota|balance|credits)|credit[_ ]balance|billing_(error|hard_limit|not_active)"
    r"|spend_limit_|usage_limit_exceeded|specified (workspace )?api usage limits",
    "key": r"invalid[_ ](x-)?api[_ -]key|authentication_error|api[_ ]key[_ ](not valid|invalid)|pass a valid api key",
    "overflow": r"context[_ ](length|size|window)|(prompt|input) is too long|input token count.*exceeds"
    r"|request_too_large|reduce the length of the messages|exceed context limit|maximum model length",
    "no-tools": r"does not support tools|enable-auto-tool-choice|requires --jinja|support tool use",
    "refusal": r"content_filter|content_policy|invalid_prompt|bio_policy|policy_violation|input was flagged"
    r"|cyber_policy|blocked by content filtering",
    "model": r"model_not_found|not a valid model|model not exist",
}
# Ollama passes on the errors of its parsers for Qwen's and GLM's calls as they are.
_PARSER_ERROR = re.compile(r"XML syntax error|failed to parse (XML|JSON)|expected element type", re.IGNORECASE)
_RATE_LIMIT = re.compile(r"rate_limit|too_many_requests|resource_exhausted", re.IGNORECASE)
_OVERLOAD = re.compile(r"overload|capacity|high demand|unavailable|slow_down|loading model", re.IGNORECASE)
_WAIT = re.compile(
    r"(?:again in|retry in|retry after|retryDelay\W+) ?(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?) ?(ms|s)", re.IGNORECASE
)
_BY_STATUS: dict[int, Kind] = {
    **dict.fromkeys((301, 302, 307, 308, 403, 404, 405, 501), "model"),
    **dict.fromkeys((200, 408, 409, 425, 498, 499), "temporary"),
    401: "key",
    402: "credit",
    413: "overflow",
    429: "rate-limit",
}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Fault(CodebenchError):
    """A request that gave no reply. `said` is the provider's whole complaint, and `generation` a call it refused."""

    def __init__(self, kind: Kind, message: str, status: int | None = None, said: str = "", generation: str = ""):
        super().__init__(message)
        self.kind, self.status, self.said, self.generation = kind, status, said, generation
        self.answer: Answer | None = None
        self.usage: Usage | None = None
        """What a request that failed inside an HTTP 200 used, if that is known."""

    @property
    def may_be_provoked(self) -> bool:
        """Whether it is a server's error that does not put the blame on load."""
        is_error = self.kind == "temporary" and self.status != 529 and ((self.status or 0) >= 500 or self.status == 200)
        return is_error and bool(self.said) and not _OVERLOAD.search(self.said)

    @property
    def asked_wait(self) -> float | None:
        """A stream has sent its headers by the time that it fails, so there the wait is in the message."""
        if self.answer and (seconds := retry_after(self.answer.headers)) is not None:
            return seconds
        if not (found := _WAIT.search(self.said)):
            return None
        return min(60 * int(found[1] or 0) + float(found[2]) / (1000 if found[3] == "ms" else 1), LONGEST_WAIT)


def classify(status: int, error: Any) -> Fault:
    """`error` is the body of a failed request, parsed if it was JSON, or an error that came inside an HTTP 200."""
    while isinstance(inner := _unwrapped(error), dict | list | str):
        error = inner
    fields = error if isinstance(error, dict) else {"message": error}
    if status == 200 and isinstance(code := fields.get("code"), int) and 400 <= code < 600:
        status = code
    message = str(fields.get("message") or fields.get("detail") or error)
    raw = re.search(r"raw='(.*)', err=|last read: '(.*)", message, re.DOTALL)
    generation = str(fields.get("failed_generation") or (raw and (raw[1] or raw[2])) or "")
    said = json.dumps({**fields, "failed_generation": None}, ensure_ascii=False)[:4000].replace('\\"', "'")
    kind = next((kind for kind, pattern in _BY_TEXT.items() if re.search(pattern, said, re.IGNORECASE)), None)
    if status in (200, 500) and _PARSER_ERROR.search(message):
        kind = "bad-call"
    if status == 200 and kind != "credit" and _RATE_LIMIT.search(said):
        kind = "rate-limit"
    if status == 429 and kind != "credit":  # Advice on rate limits speaks of shorter prompts too.
        kind = None
    if status == 413 and "rate_limit" in said:  # Larger than the account's tokens a minute, not than the context.
        kind = "rejected"
    kind = kind or _BY_STATUS.get(status, "temporary" if status >= 500 else "rejected")
    return Fault(kind, f"HTTP {status}: {_one_line(message)}", status, said, generation)


def _unwrapped(error: Any) -> Any:
    if isinstance(error, list):
        return error[0] if error else None
    return error.get("error") or None if isinstance(error, dict) and not error.get("message") else None


def _one_line(text: str) -> str:
    if text.lstrip().startswith("<"):
        text = re.sub(r"(?is)<(style|script).*?</\1>|<[^<>]*>", " ", text[:20_000])
    return " ".join(printable(text[:20_000]).split())[:400] or "(no message)"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that the provider asks for, up to a cap."""
    for read in (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            if not math.isnan(seconds := read()):  # type: ignore[no-untyped-call]
                return min(max(float(seconds), 0.0), LONGEST_WAIT)
    return None
