"""codebench.toml, and the settings of one agent."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from .errors import FileError, UsageError, suggestion
from .slips import NO_BREAK, toml_slip
from .text import decode, digest, without_login

T = TypeVar("T")

OPTIONS_ARE_SHARED = "--agent-option goes to every agent; an option for one of them belongs in its profile."


def _listed(value: Any) -> Any:
    return () if value is None else value if isinstance(value, list | tuple) else (value,)


Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""A list, or a single item in its place."""


class Strict(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False):
    """Base of what users write: unknown keys are errors."""


class Prices(Strict, frozen=True):
    """US dollars for a million tokens. The cache prices default to `input`."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)
    cache_write_1h: float | None = Field(None, ge=0)
    """For what Anthropic caches for an hour. Default: twice `input`, as it charges."""


class TextFile(Strict, frozen=True):
    file: str


def _text_or_file(value: Any) -> Any:
    if isinstance(value, str | TextFile | None) or (isinstance(value, dict) and value.keys() == {"file"}):
        return value
    raise ValueError('expected text or {file = "PATH"}')


class Profile(Strict, frozen=True):
    """An `[agents.NAME]` table."""

    agent: str = "command"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    command: str | tuple[str, ...] | None = None
    env: dict[str, str] = {}
    read_paths: Many[str] = ()
    ignore: Many[str] = ()
    prices: Prices | None = None
    options: dict[str, Any] = {}
    instructions: Annotated[str | TextFile | None, BeforeValidator(_text_or_file)] = None
    files: Many[str | dict[str, Any]] = ()
    """Sources, as a task's `workspace` has them."""
    skills: Many[str] = ()
    mcp: Path | None = None


class AgentSettings(Profile, frozen=True):
    """All that an agent factory is told: a profile with the command line laid over it."""

    name: str
    """As records show it: what was typed, without `@MODEL`."""
    argument: str = ""
    """What follows the colon in `command:ARGV` and `replay:FILE`."""
    directory: Path = Path()
    """What relative paths start from."""
    lsp: bool = False

    def public(self) -> dict[str, Any]:
        """For run.json. The values of `env` may be secret, so only their hash is shown."""
        shown = self.model_dump(mode="json", exclude_defaults=True, exclude={"directory"})
        if self.base_url:
            shown["base_url"] = without_login(self.base_url).partition("?")[0]
        if self.env:
            shown["env"] = {name: digest(value)[:8] for name, value in self.env.items()}
        return shown


class VerifySettings(Strict, frozen=True):
    """The `[verify]` table: how `codebench verify` and `repair` check a repository. The keys are a task's."""

    pytest: Many[str] = ()
    node: Many[str] = ()
    checks: Many[str | dict[str, Any]] = ()
    target_tests: Many[str] = ()
    protected: Many[str] = ()
    setup: Many[str] = ()
    requirements: Many[str] = ()
    seconds: float = Field(600, gt=0)


class Config(Strict, frozen=True):
    agents: dict[str, Profile] = {}
    verify: VerifySettings = VerifySettings()
    repos: dict[str, dict[str, Any]] = {}
    """For SWE-bench rows: how to get and set up each repository without a container."""


def find_config(start: Path) -> Path | None:
    """The nearest codebench.toml, looking no higher than the top of the repository."""
    for folder in (start, *start.parents):
        if (folder / "codebench.toml").is_file():
            return folder / "codebench.toml"
        if (folder / ".git").exists():
            break
    return None


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{error}{toml_slip(text, error)}") from None


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    try:
        return Config.model_validate(parse_toml(decode(path.read_bytes())))
    except ValidationError as error:
        raise FileError(path, None, explain(error, Config, Profile, VerifySettings, Prices)[1]) from None
    except (OSError, ValueError) as error:
        raise FileError(path, None, str(error)) from None


def option_error(agent: str, error: ValidationError, *models: type[BaseModel]) -> UsageError:
    cause = explain(error, *models)[1].rstrip(".")
    return UsageError(f"an option of agent '{agent}': {cause}{'' if cause.endswith('?') else '.'} {OPTIONS_ARE_SHARED}")


def explain(error: ValidationError, *models: type[BaseModel]) -> tuple[tuple[int | str, ...], str]:
    """Where a user's data is wrong and why. A misspelt key comes first, since it also makes the right one missing."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = first["loc"]
    name = ".".join(str(part) for part in place if "[" not in str(part))
    if first["type"] == "extra_forbidden" and "\xa0" in name:
        return place, f"unknown key '{name}': {NO_BREAK}"
    if first["type"] == "extra_forbidden":
        known = {field.alias or key for model in models for key, field in model.model_fields.items()}
        return place, f"unknown key '{name}'.{suggestion(str(place[-1]), known - {str(place[-1])})}"
    if first["type"] == "missing":
        return place, f"the key '{name}' is missing"
    cause = first["msg"].removeprefix("Value error, ")
    return place, f"{name}: {cause}" if name else cause
