"""From an agent's settings and the environment to one server, one key and one way to talk."""

import ipaddress
import os
import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, ValidationError

from ..core.config import AgentSettings, Prices, Strict, option_error
from ..core.errors import UsageError, unknown
from ..core.text import without_login
from .presets import PRESETS, Preset, WireName


class HttpMapping(Strict, frozen=True):
    """An endpoint that takes a prompt and gives text. The last three are dotted paths into its answer."""

    request: dict[str, Any] = {"prompt": "{prompt}"}
    headers: dict[str, str] = {}
    text: str = "text"
    input_tokens: str | None = None
    output_tokens: str | None = None


class Options(Strict, frozen=True, extra="ignore"):
    """The `options` that say how to call a model. The agent knows which other keys are its own."""

    provider: str | None = None
    wire: WireName | None = None
    protocol: Literal["tools", "text"] = "tools"
    temperature: float | None = Field(None, ge=0)
    reasoning_effort: str | None = None
    num_ctx: int = Field(32768, gt=0)
    stream: bool = True
    body: dict[str, Any] = {}
    retries: int = Field(5, ge=0)
    stall_seconds: float = Field(300, gt=0)
    http: HttpMapping | None = None


@dataclass(frozen=True)
class Endpoint:
    provider: str
    """The preset that was asked for, whichever server stands in for it."""
    preset: Preset
    parts: SplitResult
    wire: WireName
    key_env: str
    model: str | None
    prices: Prices | None
    options: Options

    @property
    def name(self) -> str:
        """The base URL without anything secret."""
        return without_login(self.parts._replace(query="").geturl())

    @property
    def loopback(self) -> bool:
        host = self.parts.hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback or ipaddress.ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost"

    @property
    def key(self) -> str:
        return os.environ.get(self.key_env, "").strip()

    def url(self, path: str) -> str:
        """`path` is below the base URL, as /chat/completions is. Ollama's own API lies beside its /v1."""
        base = self.parts.path.removesuffix("/v1") if path.startswith("/api/") else self.parts.path
        path, _, query = path.partition("?")
        return self.parts._replace(path=base + path, query="&".join(filter(None, (self.parts.query, query)))).geturl()

    def headers(self) -> dict[str, str]:
        headers = {"content-type": "application/json", "user-agent": "pytest-codebench"}
        if self.wire == "messages":
            headers["anthropic-version"] = "2023-06-01"
        if self.options.http and self.options.http.headers:
            own = self.options.http.headers.items()
            return headers | {name.lower(): value.replace("{key}", self.key).strip() for name, value in own}
        if self.key:
            name = self.preset.key_header or {"messages": "x-api-key", "gemini": "x-goog-api-key"}.get(self.wire)
            headers |= {name: self.key} if name else {"authorization": f"Bearer {self.key}"}
        return headers

    def check(self) -> None:
        """Raises UsageError if no request could succeed."""
        if not self.parts.netloc:
            raise UsageError(f"{self.provider} has no default address; pass --base-url or set base_url in a profile")
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(f"{self.key_env} has characters that no key has; copy the key again")
        mapping = self.options.http
        keyless = self.loopback or self.preset.local or (mapping and "{key}" not in str(mapping.headers))
        if not (self.key or keyless):
            hint = "" if self.preset.host else " If the server checks none, any value will do."
            raise UsageError(f"{self.key_env} is not set. Export the key for {self.name} in it.{hint}")


def resolve(settings: AgentSettings, default: str = "openai") -> Endpoint:
    """Takes no network and needs no key. `default` is the provider of an agent that is not named after one."""
    try:
        options = Options.model_validate(settings.options)
    except ValidationError as error:
        raise option_error(settings.name, error, HttpMapping) from None
    provider = options.provider or (settings.agent if settings.agent in PRESETS else default)
    if provider not in PRESETS:
        raise unknown("provider", provider, PRESETS)
    asked = PRESETS[provider]
    wire = options.wire or ("http" if options.http else "messages" if asked.wire == "messages" else None)
    if wire == "http":  # It is nobody's API, so it gets nobody's key.
        asked = Preset("", "CODEBENCH_HTTP", model="default")
        provider, options = "http", options.model_copy(update={"http": options.http or HttpMapping()})
    parts = _address(settings.base_url, asked)
    preset = asked if options.provider or provider not in ("openai", "anthropic") else _recognised(parts, asked)
    wire = wire or ("chat" if "/deployments/" in parts.path else preset.wire)  # Azure's older routes have no other.
    keys = [f"{each.variables}_API_KEY" for each in (preset, asked)]
    if asked.stands_in_for and not re.fullmatch(asked.host, parts.hostname or ""):
        keys.append(f"{asked.stands_in_for}_API_KEY")
    key_env = settings.api_key_env or next(filter(os.environ.get, keys), keys[0])
    model = settings.model or os.environ.get(f"{asked.variables}_MODEL", "").strip() or None
    return Endpoint(provider, preset, _base(parts, preset, wire), wire, key_env, model, settings.prices, options)


def _address(given: str | None, preset: Preset) -> SplitResult:
    variables = filter(None, (f"{preset.variables}_BASE_URL", preset.url_variable))
    text = (given or next(filter(None, map(os.environ.get, variables)), "")).strip()
    if not text:
        return urlsplit(preset.url)
    if preset.wire == "ollama" and "://" not in text:  # As OLLAMA_HOST is usually written.
        text = f"http://{text}" if ":" in text else f"http://{text}:11434"
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", text):
            return parts._replace(fragment="")
    except ValueError:
        pass
    shown = without_login(text).partition("?")[0]
    raise UsageError(f"cannot use '{shown}' as a base URL; write one like http://127.0.0.1:8080/v1")


def _recognised(parts: SplitResult, asked: Preset) -> Preset:
    """The provider at this address. Of an unknown one we assume only what all compatible servers have in common."""
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(":443")
    known = (each for each in PRESETS.values() if each.host and re.fullmatch(each.host, host))
    return next(known, Preset("", asked.variables, model=asked.model))


def _base(parts: SplitResult, preset: Preset, wire: WireName) -> SplitResult:
    """People write a base URL with or without its version, and paste whole request URLs."""
    if wire == "http":
        return parts
    path = re.sub(r"/(chat/completions|responses|messages|api/chat)$", "", parts.path.rstrip("/"))
    if wire == "messages" and not path.endswith("/v1"):
        path += "/v1"
    if wire == "gemini" and not re.search(r"/v1\w*$", path := path.removesuffix("/openai")):
        path += "/v1beta"
    return parts._replace(path=path or urlsplit(preset.url).path)
