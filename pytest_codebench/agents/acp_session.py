"""A session with a program that speaks the Agent Client Protocol on its stdin and stdout."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from importlib import metadata
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from ..core.errors import TrialError
from ..core.process import Process
from ..core.record import Stop
from ..core.text import encodable, shorten
from ..providers.wires.base import Json, encode
from .base import AgentResult
from .launch import Launch
from .program_output import Complaints

START_SECONDS = 120
LONGEST_MESSAGE = 64 << 20

T = TypeVar("T")

_STOPS: dict[str, Stop] = {"refusal": "refusal", "max_turn_requests": "max-turns", "cancelled": "error"}
_READING_KINDS = ("read", "search", "think", "fetch", "other")
"""Skills and MCP tools are `other`."""
_FAULTS = (acp.RequestError, ValidationError, OSError)


class _Pipes:
    """The SDK's transport over a process in any sandbox, whose pipes asyncio may not be able to watch."""

    def __init__(
        self, process: Process, loop: asyncio.AbstractEventLoop, launch: Launch, complaints: Complaints
    ) -> None:
        self.process, self.loop, self.launch, self.complaints = process, loop, launch, complaints
        self.stray = b""
        """The end of what it wrote besides messages."""
        self._inbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self._sending = asyncio.Lock()
        self._logged = 0
        self._readers = [
            threading.Thread(target=read, daemon=True) for read in (self._read_messages, self._read_errors)
        ]
        for reader in self._readers:
            reader.start()

    async def send(self, message: Json) -> None:
        async with self._sending:
            await asyncio.to_thread(self._write, memoryview(encode(message).encode() + b"\n"))

    async def receive(self) -> Json | None:
        return await self._inbox.get()

    async def close(self) -> None:
        self.end()

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        for reader in self._readers:
            reader.join(0.5)

    def _write(self, data: memoryview) -> None:
        while data:
            data = data[self.process.stdin.write(data) :]

    def _read_messages(self) -> None:
        pending = bytearray()
        with self.process.stdout as pipe, suppress(RuntimeError):  # The event loop may have been closed.
            while (chunk := pipe.read(1 << 16)) and len(pending) < LONGEST_MESSAGE:
                self._log(chunk)
                self.complaints.hear(chunk)
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    for line in lines:
                        self._deliver(bytes(line))
            self.loop.call_soon_threadsafe(self._inbox.put_nowait, None)

    def _deliver(self, line: bytes) -> None:
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line), dict) and "jsonrpc" in message:
                self.loop.call_soon_threadsafe(self._inbox.put_nowait, message)
                return
        self.stray = (self.stray + line + b"\n")[-4000:]

    def _read_errors(self) -> None:
        with self.process.stderr as pipe:
            while chunk := pipe.read(1 << 16):
                self._log(chunk)
                self.stray = (self.stray + chunk)[-4000:]

    def _log(self, chunk: bytes) -> None:
        if self._logged < self.launch.options.max_output:
            self._logged += len(chunk)
            self.launch.log(chunk)


class _Client:
    """Offers no files and no terminal, so the agent does its own work, inside the sandbox."""

    def __init__(self, mode: str) -> None:
        self.mode = mode
        self.reply = ""
        """What it has said since its last tool call."""
        self._kinds: dict[str, str | None] = {}

    async def session_update(self, session_id: str, update: Any, **extra: Any) -> None:
        if isinstance(update, schema.ToolCallStart):
            self.reply, self._kinds[update.tool_call_id] = "", update.kind
        elif isinstance(update, schema.AgentMessageChunk) and len(self.reply) < LONGEST_MESSAGE:
            self.reply += getattr(update.content, "text", "")

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **extra: Any
    ) -> schema.RequestPermissionResponse:
        self.reply = ""
        kind = tool_call.kind or self._kinds.get(tool_call.tool_call_id)
        answer = "allow" if self.mode == "agent" or kind in _READING_KINDS else "reject"
        offered = {option.kind: option.option_id for option in reversed(options)}
        for name, option_id in sorted(offered.items(), key=lambda option: option[0].endswith("always")):
            if name.startswith(answer):
                return schema.RequestPermissionResponse(
                    outcome=schema.AllowedOutcome(option_id=option_id, outcome="selected")
                )
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


class AcpSession(ExitStack):
    """The SDK is asynchronous, and its event loop runs only while one of these methods waits for the agent."""

    def __init__(self, launch: Launch, argv: Sequence[str], complaints: Complaints) -> None:
        super().__init__()
        self.launch, self.context, self.complaints = launch, launch.context, complaints
        self._client = _Client(self.context.mode)
        self._runner = self.enter_context(asyncio.Runner())
        process = self.context.workspace.spawn(*launch.filled(argv))
        self._pipes = _Pipes(process, self._runner.get_loop(), launch, complaints)
        self._connection = self._runner.run(self._connect())
        self.callback(lambda: self._runner.run(self._connection.close()))
        self._session = self._preamble = ""

    async def _connect(self) -> Any:
        return acp.connect_to_agent(cast(acp.Client, self._client), self._pipes)

    def start(self, instructions: str) -> None:
        """Off the clock. Raises TrialError, since the model has had no say yet."""
        deadline = time.monotonic() + START_SECONDS
        try:
            with self.context.clock.paused():
                self._wait(self._open(instructions), lambda: time.monotonic() > deadline)
        except _FAULTS as error:
            self._pipes.end()
            cause = f"no answer in {START_SECONDS} s" if isinstance(error, TimeoutError) else _described(error)
            printed = shorten(self._pipes.stray.decode(errors="replace").strip(), 1500)
            message = f"agent '{self.launch.name}' did not open an ACP session: {cause}\n{printed}"
            raise TrialError("runner", message.strip()) from None

    async def _open(self, instructions: str) -> None:
        ours = schema.Implementation(name="pytest-codebench", version=metadata.version("pytest-codebench"))
        hello = await self._connection.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=ours)
        transcript, can = self.context.transcript, hello.agent_capabilities or schema.AgentCapabilities()
        transcript.version = transcript.version or (hello.agent_info and hello.agent_info.version)
        if self.launch.options.auth:
            await self._connection.authenticate(method_id=self.launch.options.auth)
        urls = self.launch.server_urls
        if urls and not (can.mcp_capabilities and can.mcp_capabilities.http):
            raise TrialError(
                "setup", f"agent '{self.launch.name}' takes no MCP server over HTTP, which is how we offer them"
            )
        servers = [schema.HttpMcpServer(type="http", name=name, url=url, headers=[]) for name, url in urls.items()]
        system = None
        if instructions and can.session_capabilities and can.session_capabilities.system_prompt:
            system = schema.SystemPrompt(mode="append", content=[_block(instructions)])
        elif instructions:
            self._preamble = f"{instructions}\n\n"
            transcript.note("the agent takes no system prompt, so its instructions went before the first message")
        try:
            root = self.context.workspace.session.root
            session = await self._connection.new_session(cwd=root, mcp_servers=servers, system_prompt=system)
        except acp.RequestError as error:
            if error.code != acp.RequestError.auth_required().code or not hello.auth_methods:
                raise
            methods = ", ".join(method.id for method in hello.auth_methods)
            raise ConnectionError(f"{_described(error)}. Set the option `auth` to one of: {methods}") from None
        self._session = session.session_id

    def say(self, message: str) -> AgentResult:
        text, self._preamble, self._client.reply = encodable(self._preamble + message), "", ""
        try:
            asking = self._connection.prompt(session_id=self._session, prompt=[_block(text)])
            reason = self._wait(asking, lambda: self.launch.over(self.complaints)).stop_reason
        except TimeoutError:
            return AgentResult(self._client.reply, "timeout")
        except _FAULTS as error:
            if isinstance(error, acp.RequestError):  # The protocol has stop reasons for the ends that a model causes.
                self.complaints.said.append(_described(error))
            return AgentResult(self._client.reply, "error", notes=(f"the agent failed: {_described(error)}",))
        self.complaints.said.clear()
        notes = () if reason == "end_turn" else (f"the agent stopped with {reason}",)
        return AgentResult(self._client.reply, _STOPS.get(reason, "done"), notes=notes)

    def _wait(self, request: Awaitable[T], over: Callable[[], bool]) -> T:
        async def watch() -> T:
            pending = asyncio.ensure_future(request)
            try:
                while not (await asyncio.wait([pending], timeout=0.05))[0]:
                    self.context.clock.wait(0)
                    if self.context.workspace.interrupted() or over():
                        raise TimeoutError
                return pending.result()
            finally:
                pending.cancel()

        return self._runner.run(watch())


def _block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)


def _described(error: Exception) -> str:
    details = getattr(error, "data", None)
    return " ".join(f"{error} {encode(details) if details else ''}".split())[:600]
