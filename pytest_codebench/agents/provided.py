"""The skills and MCP servers that a task's own container offers. They join those of the agent's arm."""

import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from ..core.errors import Cancelled, UsageError
from ..environment.snapshot import Site
from ..environment.sockets import pump, serving
from ..tasks.model import McpServer
from ..tasks.variables import filled_within
from .base import AgentContext, Traits
from .mcp_config import Server, require_sdk
from .skills import MAIN_FILE, Skill, skills_in

# Joins its input and output to a TCP port, with whatever the image has.
_DIAL = """command -v bash >/dev/null || exec nc "$0" "$1"
exec bash -c 'exec 3<>"/dev/tcp/$0/$1" 4<&0 || exit; { cat <&4 >&3; kill 0; } & cat <&3; kill 0' "$0" "$1"
"""
# The same on this machine, for a server that the SDK wants to start as a program.
_JOIN = """
import os, socket, sys, threading
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
def send():
    while data := os.read(0, 65536):
        link.sendall(data)
    link.shutdown(socket.SHUT_WR)
threading.Thread(target=send, daemon=True).start()
while data := link.recv(65536):
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
"""


@contextmanager
def provided(context: AgentContext, traits: Traits, site: Site) -> Iterator[AgentContext]:
    container, arm = site.task.container, context.arm
    if not container or traits.free:
        yield context
        return
    for key in (key for key in ("skills", "mcp") if getattr(container, key) and key not in traits.takes):
        site.notes.append(f"the task offers `{key}`, which this agent cannot take")
    with ExitStack() as stack:
        with context.clock.paused():
            if container.skills and "skills" in traits.takes:
                taken = {skill.name for skill in arm.skills}
                own = (skill for skill in _skills(context, container.skills, site) if skill.name not in taken)
                arm = replace(arm, skills=(*arm.skills, *own))
            if container.mcp and "mcp" in traits.takes:
                require_sdk()
                reached = {name: _reached(server, context, site, stack) for name, server in container.mcp.items()}
                arm = replace(arm, of_the_task=reached, servers=tuple(dict.fromkeys([*arm.servers, *reached])))
        yield replace(context, arm=arm)


def _skills(context: AgentContext, folder: str, site: Site) -> Iterator[Skill]:
    files = context.workspace.beside(user="0", root=folder).session.get()
    for top in sorted({path.partition("/")[0] for path in files if path.endswith(f"/{MAIN_FILE}")}):
        try:
            own = {path: entry for path, entry in files.items() if path.startswith(f"{top}/")}
            yield from (replace(skill, place=None) for skill in skills_in(own, folder))
        except UsageError as error:
            site.notes.append(str(error))


def _reached(server: McpServer, context: AgentContext, site: Site, stack: ExitStack) -> Server:
    """As our client on this machine can reach it: each connection to a port of ours is a command in the container."""
    url = urlsplit(server.url or "")
    headers = {name: filled_within(text, site.passed) for name, text in server.headers.items()}
    kind = "sse" if server.sse else ""
    if url.scheme == "https":
        return Server(url=url.geturl(), type=kind, headers=headers)
    argv = server.command or ["sh", "-c", _DIAL, url.hostname or "", str(url.port or 80)]
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    stack.enter_context(serving(listener, partial(_join, context, argv)))
    if server.command:
        return Server(command=sys.executable, args=["-I", "-c", _JOIN, str(port)])
    return Server(
        url=url._replace(netloc=f"127.0.0.1:{port}").geturl(), type=kind, headers={"Host": url.netloc, **headers}
    )


def _join(context: AgentContext, argv: Sequence[str], peer: socket.socket) -> None:
    with suppress(Cancelled):
        process = context.workspace.spawn(argv)
        pump(process.stderr.read, partial(context.transcript.sink.log, "mcp.log"), process.stderr.close)
        pump(process.stdout.read, peer.sendall, partial(peer.shutdown, socket.SHUT_RDWR))
        pump(peer.recv, process.stdin.write, process.stdin.close).join()
        if process.wait(2) is None:
            process.kill()
