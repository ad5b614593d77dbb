"""The file that describes MCP servers, in the form that most clients share."""

import json
import os
import re
import shutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ..core.config import explain
from ..core.errors import FileError, UsageError
from ..core.slips import json_slip
from ..core.text import map_strings
from ..tasks.reading import read_text

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_EXTRAS = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*")|(?://|#|```)[^\n]*|/\*.*?\*/', re.DOTALL)


class Server(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """Keys that we do not know are other clients', since one file serves them all."""

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    type: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False

    def mapped(self, change: Callable[[str], str]) -> "Server":
        return Server(**map_strings(self.model_dump(), change))


class _Config(BaseModel, frozen=True):
    servers: dict[str, Server] = Field(alias="mcpServers", min_length=1)


def read_servers(path: Path) -> dict[str, Server]:
    """As the file has them. Editors allow comments in it, and it is often pasted with its Markdown fence."""
    text = _EXTRAS.sub(lambda found: found["string"] or "\n" * found[0].count("\n"), read_text(path))
    try:
        servers = _Config.model_validate(json.loads(text)).servers
    except ValidationError as error:
        raise FileError(path, None, explain(error)[1]) from None
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"not valid JSON: {error.msg}{json_slip(text, error.lineno)}") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, None, str(error)) from None
    return {name: server for name, server in servers.items() if not server.disabled}


def require_sdk() -> None:
    if not find_spec("mcp"):
        raise UsageError("MCP servers need the MCP SDK: pip install 'pytest-codebench[mcp]'")


def load_servers(*paths: Path) -> dict[str, Server]:
    """Ready to start on this machine."""
    if paths:
        require_sdk()
    return {name: _located(name, server, path) for path in paths for name, server in read_servers(path).items()}


def _located(name: str, server: Server, path: Path) -> Server:
    """With variables filled in, and with paths that are relative to the file made absolute."""

    def variable(match: re.Match[str]) -> str:
        if (value := os.environ.get(match[1], match[2])) is None:
            raise FileError(path, None, f"the server '{name}' uses the variable {match[1]}, which is not set")
        return value

    def beside(word: str) -> str:
        found = path.absolute().parent / word
        return str(found) if re.search(r"[./]", word) and os.path.exists(found) else word

    server = server.mapped(partial(_VARIABLE.sub, variable))
    command, *args = map(beside, (server.command, *server.args))
    if not (server.url or shutil.which(command, path=server.env.get("PATH"))):
        cause = f"'{command}' is not installed" if command else "it has neither 'command' nor 'url'"
        raise FileError(path, None, f"cannot start the server '{name}': {cause}")
    return server.model_copy(update={"command": command, "args": args, "cwd": server.cwd and beside(server.cwd)})
