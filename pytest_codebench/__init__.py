"""Coding-agent benchmarks as pytest test cases.

Every pytest run imports this module, so the public names are loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.base import Agent, AgentContext, AgentResult
    from .core.config import AgentSettings
    from .core.errors import TrialError
    from .core.record import Record
    from .core.usage import Usage
    from .sandbox.base import Sandbox, Session, SessionSpec
    from .sandbox.workspace import Workspace
    from .tasks.model import Task
    from .verify.base import Evidence, Result, Verifier, VerifyContext

__all__ = [
    "Agent",
    "AgentContext",
    "AgentResult",
    "AgentSettings",
    "Evidence",
    "Record",
    "Result",
    "Sandbox",
    "Session",
    "SessionSpec",
    "Task",
    "TrialError",
    "Usage",
    "Verifier",
    "VerifyContext",
    "Workspace",
]

_HOMES = "agents.base core.config core.errors core.record core.usage sandbox.base tasks.model verify.base"


def __getattr__(name: str) -> Any:
    for home in _HOMES.split() if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
