"""Making text from models and programs safe to store and show."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, AnyStr, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

M = TypeVar("M", bound="BaseModel")

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_SECRET_NAME = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+@")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can carry but UTF-8 cannot."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Drop terminal escape codes and replace other control characters. Tabs and newlines stay."""
    return _CONTROLS.sub("\ufffd", _ESCAPES.sub("", text).replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end, where the causes usually are."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit} characters left out ...]\n{text[-(limit // 2) :]}"


def decode(data: bytes, errors: str = "strict", encoding: str | None = None) -> str:
    """Read text as editors and shells save it: in any of Unicode's encodings, with any line ends."""
    return data.decode(encoding or json.detect_encoding(data), errors).replace("\r\n", "\n").replace("\r", "\n")


def digest(value: Any) -> str:
    """A short, stable hash of JSON-like data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def slug(text: str, limit: int = 60) -> str:
    """A name that any file system takes. Different texts can share one."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip("-.")[:limit] or "x"


def without_login(url: str) -> str:
    return _URL_LOGIN.sub("", url)


def map_strings(value: Any, change: Callable[[str], Any], *, keys: bool = False) -> Any:
    """A copy of JSON-like data with each string changed."""

    def copy(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, dict):
            return {copy(key) if keys else key: copy(item) for key, item in part.items()}
        return list(map(copy, part)) if isinstance(part, list | tuple) else part

    return copy(value)


class Redactor:
    """Blanks the values of key-like environment variables, and of any others that are named.

    Short values are placeholders such as "none" or "postgres", and blanking them would garble ordinary text and code.
    """

    def __init__(self, variables: Iterable[str | None] = ()) -> None:
        named = {*variables, *(name for name in os.environ if name.upper().endswith("API_KEY"))}
        shortest = dict.fromkeys(filter(_SECRET_NAME.search, os.environ), 16) | dict.fromkeys(filter(None, named), 8)
        values = {value for name, size in shortest.items() if len(value := os.environ.get(name, "").strip()) >= size}
        self.secrets = sorted(values, key=len, reverse=True)

    def __call__(self, text: AnyStr) -> AnyStr:
        for secret in self.secrets:
            if isinstance(text, str):
                text = text.replace(secret, "[redacted]")
            else:
                text = text.replace(os.fsencode(secret), b"[redacted]")
        return text

    def unfinished(self, data: bytes) -> bytes:
        """The longest end of the data with which a secret begins."""
        starts = (secret[:size] for secret in map(os.fsencode, self.secrets) for size in range(1, len(secret)))
        return max(filter(data.endswith, starts), key=len, default=b"")

    def model(self, value: M) -> M:
        with suppress(ValueError):  # A lone surrogate.
            if not self.found_in(value.model_dump_json()):
                return value
        return value.model_validate(self.deep(value.model_dump()))

    def found_in(self, as_json: str) -> bool:
        return any(json.dumps(secret, ensure_ascii=False)[1:-1] in as_json for secret in self.secrets)

    def deep(self, value: Any) -> Any:
        """JSON-like data with every string redacted and encodable."""
        return map_strings(value, lambda text: self(encodable(text)), keys=True)
