"""Running an agent that may hang, crash or answer with anything."""

import threading
import traceback
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any

from ..core.errors import Cancelled, CodebenchError, TrialError, WorkspaceError
from ..core.process import MAX_OUTPUT
from ..core.text import encodable, shorten
from ..core.usage import Usage, total_usage
from .arm import Arm
from .base import Agent, AgentContext, AgentResult, Traits
from .transcript import Transcript

GRACE = 3
"""Seconds past its deadline in which an agent may still wind up by itself."""


def drive(agent: Agent, context: AgentContext, cancel: threading.Event, on_abandon: Callable[[], None]) -> AgentResult:
    """Run it in a thread of its own, so that neither a deadline nor Ctrl-C depends on its cooperation."""
    outcome: list[AgentResult | BaseException] = []

    def run() -> None:
        try:
            outcome.append(call(agent, context))
        except BaseException as error:
            outcome.append(error)

    thread = threading.Thread(target=copy_context().run, args=[run], name=f"agent {context.task.id}", daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            if cancel.is_set():
                raise Cancelled
            if context.clock.remaining < -GRACE:
                return AgentResult(stop="timeout")
            thread.join(0.4)
    finally:
        context.cancel.set()
        if thread.is_alive():
            on_abandon()
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]


def call(agent: Agent, context: AgentContext) -> AgentResult:
    try:
        said: Any = agent.run(context)
    except WorkspaceError as error:
        return AgentResult(stop="error", notes=(str(error),))
    except CodebenchError:
        raise
    except (Exception, SystemExit) as error:
        context.transcript.sink.log("agent.log", traceback.format_exc().encode(errors="replace"))
        raise TrialError("crash", f"the agent raised {type(error).__name__}: {error}") from None
    if said is None or isinstance(said, str):
        said = AgentResult(said or "")
    if not isinstance(said, AgentResult):
        raise TrialError("crash", f"the agent returned a {type(said).__name__}, not an AgentResult, text or None")
    return AgentResult(encodable(shorten(said.output, 16 * MAX_OUTPUT)), said.stop, said.usage, said.turns, said.notes)


def used(transcript: Transcript, arm: Arm, traits: Traits) -> tuple[str, ...] | None:
    """The skills and MCP tools that the agent used. Only the meter sees a skill being loaded."""
    if not traits.metered and (arm.skills or not arm.servers):
        return None
    calls = [(event["tool"], event["arguments"]) for event in transcript.events if event["type"] == "tool_start"]
    skills = [skill for skill in arm.skills if traits.reads_skills or any(skill.is_loaded_by(*call) for call in calls)]
    return (*(f"skill:{skill.name}" for skill in skills), *(f"mcp:{call}" for call in sorted({*transcript.mcp_calls})))


def metered(transcript: Transcript, results: Sequence[AgentResult], traits: Traits) -> dict[str, Any]:
    """A record's fields about what the agent used, over all its rounds."""
    counted = bool(transcript.usages or traits.metered or traits.free or not results)
    reported = [result.usage or Usage() for result in results] if any(result.usage for result in results) else []
    turns = [result.turns for result in results if result.turns is not None]
    return {
        "usage": total_usage(reported) if reported else transcript.usage if counted else Usage(),
        "usage_source": "self-reported" if reported else "metered" if counted else "unknown",
        "turns": sum(turns) if turns else transcript.turns if counted else None,
        "truncations": transcript.truncations,
        "model_seconds": round(transcript.model_seconds, 3) or None,
        "agent_version": transcript.version,
    }
