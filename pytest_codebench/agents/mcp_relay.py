"""A trial's MCP servers, offered to a program over HTTP on its sandbox's loopback.

The servers keep their keys and their network, which the program has not, and every call is seen.
"""

import json
import re
import secrets
import socket
from collections.abc import Sequence
from typing import Any

from ..core.text import Redactor
from ..providers.faults import Answer
from ..providers.gateway.http import Connection, Refused, Server
from ..providers.wires.base import Json, at, encode
from .base import AgentContext
from .mcp import RunningServer

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_NO_SUCH_METHOD = -32601


class Relay:
    def __init__(self, servers: Sequence[RunningServer], context: AgentContext) -> None:
        self._clock, self._redact = context.clock, Redactor()
        listener, port = context.workspace.listen()
        token = secrets.token_hex(16)
        self.servers = {re.sub(r"[^\w-]", "_", server.name, flags=re.ASCII): server for server in servers}
        """By names that every program takes."""
        self.urls = {name: f"http://127.0.0.1:{port}/{token}/{name}" for name in self.servers}
        self._routes = {f"/{token}/{name}": server for name, server in self.servers.items()}
        self._server = Server(listener, self._serve)

    def close(self) -> None:
        with self._clock.paused():
            self._server.close(1, self._clock.cancel)

    def _serve(self, peer: socket.socket) -> None:
        connection = Connection(peer, self._redact)
        try:
            route, headers = connection.head()
            method, _, path = route.partition(" ")
            if path not in self._routes:
                raise Refused(404, "there is no such MCP server")
            if method != "POST":
                raise Refused(405, "the server sends nothing unasked")
            answer = _answer(self._routes[path], connection.body(headers))
        except Refused as refusal:
            answer = refusal.answer
        connection.finish(answer)


def _answer(server: RunningServer, body: bytes) -> Answer:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise Refused(400, "the body must be JSON") from None
    if at(message, "id") is None:  # A notification.
        return Answer(202, {}, b"")
    result = _result(server, message)
    outcome = (
        {"error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}} if result is None else {"result": result}
    )
    return Answer(200, {}, encode({"jsonrpc": "2.0", "id": message["id"], **outcome}).encode())


def _result(server: RunningServer, message: Json) -> Json | None:
    match message.get("method"):
        case "initialize":
            asked = at(message, "params.protocolVersion")
            return {
                "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": server.name, "version": "1"},
                **({"instructions": server.instructions} if server.instructions else {}),
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": [_as_json(tool) for tool in server.tools]}
        case "tools/call":
            try:
                return _as_json(server.call(at(message, "params.name"), at(message, "params.arguments") or {}))
            except Exception as error:  # Arguments that break a tool are the model's doing.
                return {"content": [{"type": "text", "text": f"Error: {error}"}], "isError": True}
    return None


def _as_json(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"meta", "result_type"}))
