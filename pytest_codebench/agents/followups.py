"""Further messages in an agent's conversation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..core.errors import TrialError
from .base import AgentContext, Traits

Partner = Callable[[AgentContext, str], str | None]
"""Hears each of the agent's replies, and returns the next message or None."""


def in_turn(messages: Sequence[str]) -> Partner | None:
    """A partner who says these things, whatever the agent replies."""
    unsent = iter(messages)
    return (lambda context, reply: next(unsent, None)) if messages else None


def require_conversation(name: str, traits: Traits) -> None:
    """An agent that uses no model gives the end result at once."""
    if "followups" not in traits.takes and not traits.free:
        raise TrialError(
            "setup",
            f"agent '{name}' cannot go on with a conversation, so it cannot take follow-ups. "
            "The built-in loop and ACP agents can, and behind the gateway so can every preset but mini-swe-agent.",
        )


def with_partner(context: AgentContext, partner: Partner) -> AgentContext:
    def follow_up(reply: str) -> str | None:
        with context.clock.paused():
            message = partner(context, reply)
        if message is not None:
            context.transcript.output(reply)
            context.transcript.user(message)
        return message

    return replace(context, follow_up=follow_up)
