"""Running MCP servers. Each trial starts its own, on this machine and outside the sandbox."""

import json
import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ..core.clock import Clock
from ..core.errors import TrialError, WorkspaceError
from ..core.storage import scratch_folder
from ..core.text import digest, shorten
from .base import AgentContext, Tool
from .mcp_config import Server, load_servers

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client
    from mcp.types import CallToolResult
    from mcp.types import Tool as McpTool

START_SECONDS = 120


@dataclass(frozen=True)
class RunningServer:
    name: str
    instructions: str | None
    tools: Sequence["McpTool"]
    call: Callable[[str, Mapping[str, Any]], "CallToolResult"]


@contextmanager
def running_servers(context: AgentContext) -> Iterator[list[RunningServer]]:
    """The servers of the trial's arm, started and ended off the clock."""
    if not (context.arm.mcp or context.arm.of_the_task):
        yield []
        return
    from anyio.from_thread import start_blocking_portal

    def filled(text: str) -> str:
        return text.replace("{workspace}", str(context.workspace.path)) if "{workspace}" in text else text

    running = []
    with ExitStack() as stack:
        with context.clock.paused():
            folder, portal = stack.enter_context(scratch_folder()), stack.enter_context(start_blocking_portal())
            for name, server in {**context.arm.of_the_task, **load_servers(*context.arm.mcp)}.items():
                client, tools = _start(name, server.mapped(filled), folder, portal, stack, context.clock)
                call = partial(_call, portal, client, name, context)
                running.append(RunningServer(name, client.instructions, tools, call))
        try:
            yield running
        finally:
            with context.clock.paused():
                stack.close()


def mcp_tools(servers: Sequence[RunningServer], taken: Collection[str]) -> list[Tool]:
    """For the built-in loop. A tool keeps its name, unless another has it: then the server's goes in front."""
    tools: dict[str, Tool] = {}
    for server in servers:
        for tool in server.tools:
            key = f"{server.name}_{tool.name}" if tool.name in (*taken, *tools) else tool.name
            if not re.fullmatch(r"[\w-]{1,64}", key, re.ASCII):  # As model APIs demand.
                key = re.sub(r"[^\w-]", "_", key, flags=re.ASCII)[:57] + f"_{digest([server.name, key])[:6]}"
            tools[key] = Tool(key, tool.description or "", tool.input_schema, partial(_as_text, server, tool.name))
    return list(tools.values())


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


def _call(
    portal: "BlockingPortal",
    client: "Client",
    server: str,
    context: AgentContext,
    name: str,
    arguments: Mapping[str, Any],
) -> "CallToolResult":
    context.transcript.mcp_calls.append(f"{server}/{name}")
    running: Future[CallToolResult] = portal.start_task_soon(client.call_tool, name, dict(arguments))
    try:
        while not wait([running], 0.1).done:
            context.clock.wait(0)
            if context.clock.remaining <= 0:
                raise WorkspaceError("the time is up")
    finally:
        running.cancel()
    return running.result()


def _as_text(server: RunningServer, name: str, arguments: Mapping[str, Any]) -> str:
    result = server.call(name, arguments)
    parts = (getattr(getattr(part, "resource", part), "text", f"[{part.type} left out]") for part in result.content)
    text = "\n".join(parts) or (json.dumps(result.structured_content) if result.structured_content else "")
    return f"Error: {text}" if result.is_error else text
