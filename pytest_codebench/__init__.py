"""Coding-agent benchmarks as pytest test cases.

Every pytest run imports this module, so the public names are loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.base import Agent, AgentContext, AgentResult
    from .core.config import AgentSettings
    from .core.errors import TrialError
    from .core.process import Command, Completed, Process
    from .core.record import Record
    from .core.usage import Usage
    from .environment.workspace import Workspace
    from .sandbox.base import Python, Sandbox, Session, SessionSpec
    from .tasks.model import Task
    from .tasks.tree import Entry
    from .verify.base import Evidence, Result, Verifier, VerifyContext

__all__ = [
    "Agent",
    "AgentContext",
    "AgentResult",
    "AgentSettings",
    "Command",
    "Completed",
    "Entry",
    "Evidence",
    "Process",
    "Python",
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

_HOMES = """core.config core.errors core.process core.record core.usage tasks.tree tasks.model sandbox.base
environment.workspace verify.base agents.base"""


def __getattr__(name: str) -> Any:
    for home in _HOMES.split() if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
