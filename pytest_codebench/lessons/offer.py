"""What an agent in a lesson pair is told and given."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agents.base import AgentContext, Tool
from ..bench import TrialSpec
from ..core.text import encodable
from ..runs.lessons import WITHOUT
from ..tasks.shipped import SHIPPED
from ..verify.base import Work
from .pool import own_lesson, read_pool, search

_SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}

# The pool stays outside the sandbox, so the command can only ask, and every query is seen.
_COMMAND = """#!/usr/bin/env python3
import socket, sys
with socket.create_connection(("127.0.0.1", {port})) as server:
    server.sendall(" ".join(sys.argv[1:]).encode(errors="replace"))
    server.shutdown(socket.SHUT_WR)
    sys.stdout.buffer.write(server.makefile("rb").read() + b"\\n")
"""
_INSTALL = """
if [ -w "$VIRTUAL_ENV/bin" ] && [ -n "$VIRTUAL_ENV" ]; then file=$VIRTUAL_ENV/bin/lessons; else file=$TMPDIR/lessons; fi
cat > "$file" && chmod +x "$file" && if [ "$(command -v lessons)" = "$file" ]; then echo lessons; else echo "$file"; fi
"""


def _told(context: AgentContext, template: str, command: str = "") -> AgentContext:
    text = Path(__file__).with_name(template).read_text(encoding="utf-8").replace("{command}", command)
    return replace(context, prompt=f"{context.prompt.rstrip()}\n\n{text}")


@contextmanager
def offered(context: AgentContext, spec: TrialSpec) -> Iterator[AgentContext]:
    """Task A of a pair is asked to write a lesson. Task B can search for it, except in the arm without lessons."""
    if (lesson := spec.task.lesson) is None or (spec.earlier and (spec.variant or "").startswith(WITHOUT)):
        yield context
        return
    if not spec.earlier:
        yield _told(context, "write.md")
        return
    first, pools = spec.earlier[-1].work or Work(), (*lesson.pool, *spec.bench.settings.lesson_pool)
    own = own_lesson(first)
    lessons = [*read_pool([SHIPPED / "lessons" / "pool", *pools]), *filter(None, [own])]

    def ask(query: str) -> str:
        found = search(lessons, query := encodable(query)[:1000])
        hits = [each.name for each in found]
        event = {"type": "lesson_search", "query": query, "hits": hits, "own": any(each is own for each in found)}
        context.transcript.events.append(event)
        context.transcript.sink.log("lessons.log", f"{query!r}: {', '.join(hits)}\n".encode())
        return "\n\n=====\n\n".join(each.text.strip() for each in found) or "No lesson matches."

    def call(arguments: Mapping[str, Any]) -> str:
        return ask(str(arguments.get("query", "")))

    tool = Tool("search_lessons", "Search the lessons from earlier work by keywords.", _SCHEMA, call)
    listener, port = context.workspace.listen()
    with _serving(listener, ask):
        command = context.workspace.run(_INSTALL, stdin=_COMMAND.format(port=port)).stdout.strip()
        yield replace(_told(context, "search.md", command), tools=(*context.tools, tool))


@contextmanager
def _serving(listener: socket.socket, answer: Callable[[str], str]) -> Iterator[None]:
    over = threading.Event()

    def serve() -> None:
        with listener:
            listener.settimeout(0.2)
            while not over.is_set():
                with suppress(OSError), listener.accept()[0] as client:
                    client.settimeout(10)
                    with client.makefile("rb") as query:
                        client.sendall(answer(query.read(4000).decode(errors="replace")).encode())

    threading.Thread(target=serve, name="lessons", daemon=True).start()
    try:
        yield
    finally:
        over.set()
