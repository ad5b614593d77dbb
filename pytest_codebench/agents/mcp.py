"""The tools of MCP servers. Each trial starts its own, on this machine and outside the sandbox."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from ..core.clock import Clock
from ..core.config import explain
from ..core.errors import FileError, TrialError, UsageError, WorkspaceError
from ..core.storage import scratch_folder
from ..core.text import decode, digest, map_strings, shorten
from .base import AgentContext, Tool

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client

START_SECONDS = 120
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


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


class _Config(BaseModel, frozen=True):
    servers: dict[str, Server] = Field(alias="mcpServers", min_length=1)


def load_servers(path: Path) -> dict[str, Server]:
    if not find_spec("mcp"):
        raise UsageError("--mcp needs the MCP SDK: pip install 'pytest-codebench[mcp]'")
    try:
        servers = _Config.model_validate(json.loads(decode(path.read_bytes()))).servers
    except ValidationError as error:
        raise FileError(path, None, explain(error)[1]) from None
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"not valid JSON: {error.msg}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise FileError(path, None, getattr(error, "strerror", None) or str(error)) from None
    return {name: _located(name, server, path) for name, server in servers.items() if not server.disabled}


def _located(name: str, server: Server, path: Path) -> Server:
    """With variables filled in, and with paths that are relative to the file made absolute."""

    def variable(match: re.Match[str]) -> str:
        if (value := os.environ.get(match[1], match[2])) is None:
            raise FileError(path, None, f"the server '{name}' uses the variable {match[1]}, which is not set")
        return value

    def beside(word: str) -> str:
        found = path.absolute().parent / word
        return str(found) if re.search(r"[./]", word) and os.path.exists(found) else word

    server = _mapped(server, partial(_VARIABLE.sub, variable))
    command, *args = map(beside, (server.command, *server.args))
    if not (server.url or shutil.which(command, path=server.env.get("PATH"))):
        cause = f"'{command}' is not installed" if command else "it has neither 'command' nor 'url'"
        raise FileError(path, None, f"cannot start the server '{name}': {cause}")
    return server.model_copy(update={"command": command, "args": args, "cwd": server.cwd and beside(server.cwd)})


def _mapped(server: Server, change: Any) -> Server:
    return Server(**map_strings(server.model_dump(), change))


@contextmanager
def mcp_tools(servers: Mapping[str, Server], context: AgentContext, taken: Collection[str]) -> Iterator[list[Tool]]:
    """A tool keeps its name, unless another has it: then the server's goes in front."""
    from anyio.from_thread import start_blocking_portal

    def filled(text: str) -> str:
        return text.replace("{workspace}", str(context.workspace.path)) if "{workspace}" in text else text

    tools: dict[str, Tool] = {}
    with ExitStack() as stack:
        with context.clock.paused():
            folder, portal = stack.enter_context(scratch_folder()), stack.enter_context(start_blocking_portal())
            for name, server in servers.items():
                client, offered = _start(name, _mapped(server, filled), folder, portal, stack, context.clock)
                for tool in offered:
                    key = f"{name}_{tool.name}" if tool.name in (*taken, *tools) else tool.name
                    if not re.fullmatch(r"[\w-]{1,64}", key, re.ASCII):  # As model APIs demand.
                        key = re.sub(r"[^\w-]", "_", key, flags=re.ASCII)[:57] + f"_{digest([name, key])[:6]}"
                    call = partial(_call, portal, client, tool.name, context.clock)
                    tools[key] = Tool(key, tool.description or "", tool.input_schema, call)
        try:
            yield list(tools.values())
        finally:
            with context.clock.paused():
                stack.close()


def _start(
    name: str, server: Server, folder: Path, portal: "BlockingPortal", stack: ExitStack, clock: Clock
) -> tuple["Client", list[Any]]:
    ready: Future[tuple[Client, list[Any]]] = Future()
    log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    serving = portal.start_task_soon(_serve, server, folder, log, ready)
    stack.callback(serving.cancel)
    deadline = time.monotonic() + START_SECONDS
    while not (wait([ready], 0.1).done or serving.done() or time.monotonic() > deadline):
        clock.wait(0)
    if ready.done():
        return ready.result()
    error = serving.exception() if serving.done() else f"no answer in {START_SECONDS} s"
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    log.seek(0)
    said = shorten(log.read(100_000), 1500)
    raise TrialError("runner", f"the MCP server '{name}' did not start: {error}\n{said}".strip())


async def _serve(server: Server, folder: Path, log: IO[str], ready: "Future[Any]") -> None:
    import anyio
    from mcp import Client

    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(await _transport(server, folder, log, stack)))
        pages = [await client.list_tools()]
        while pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        ready.set_result((client, [tool for page in pages for tool in page.tools]))
        await anyio.sleep_forever()


async def _transport(server: Server, folder: Path, log: Any, stack: AsyncExitStack) -> Any:
    import httpx2  # The SDK's own HTTP library.
    from mcp.client import sse, stdio, streamable_http

    if server.type == "sse":
        return sse.sse_client(server.url, server.headers)
    if server.url:
        http = await stack.enter_async_context(httpx2.AsyncClient(headers=server.headers, timeout=None))
        return streamable_http.streamable_http_client(server.url, http_client=http)
    # Not the workspace: npx and `python -m` would run what an agent left there, unconfined.
    cwd = server.cwd or folder
    parameters = stdio.StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=cwd)
    return stdio.stdio_client(parameters, log)


def _call(portal: "BlockingPortal", client: "Client", name: str, clock: Clock, arguments: Mapping[str, Any]) -> str:
    running = portal.start_task_soon(client.call_tool, name, dict(arguments))
    try:
        while not wait([running], 0.1).done:
            clock.wait(0)
            if clock.remaining <= 0:
                raise WorkspaceError("the time is up")
    finally:
        running.cancel()
    result = running.result()
    parts = (getattr(getattr(part, "resource", part), "text", f"[{part.type} left out]") for part in result.content)
    text = "\n".join(parts) or (json.dumps(result.structured_content) if result.structured_content else "")
    return f"Error: {text}" if result.is_error else text
