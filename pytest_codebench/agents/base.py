"""What an agent is told, and what it answers."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ..core.clock import Clock
from ..core.record import Stop
from ..core.usage import Usage
from ..environment.workspace import Workspace
from ..providers.budget import Budget
from ..sandbox.base import Package
from ..tasks.model import Task
from .arm import Arm
from .transcript import Transcript

EVERYTHING = frozenset({"instructions", "skills", "mcp", "followups"})
"""All that an agent may take besides a prompt and files."""


@dataclass(frozen=True)
class Tool:
    """Something that an agent may call. `parameters` is a JSON Schema; `call` returns the text for the model."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    call: Callable[[Mapping[str, Any]], str]


@dataclass(frozen=True)
class AgentLimits:
    turns: int
    seconds: float
    max_tokens: int | None = None
    """For one reply. None leaves it to the agent."""


@dataclass(frozen=True)
class AgentContext:
    prompt: str
    mode: str
    """agent; or ask or plan, in which no file may change."""
    workspace: Workspace
    limits: AgentLimits
    clock: Clock
    """The time left. An agent that overstays it by a few seconds is cut off."""
    transcript: Transcript
    task: Task
    """Includes the answers: for `reference` and `replay`, never for a model."""
    attempt: int = 1
    round: int = 1
    tools: tuple[Tool, ...] = ()
    """Extra tools, to offer beside the agent's own."""
    budget: Budget = field(default_factory=Budget)
    arm: Arm = field(default_factory=Arm)
    """What the agent is given besides the task. Its files are in the workspace already."""
    follow_up: Callable[[str], str | None] = lambda reply: None
    """Takes the agent's finished reply, and returns the conversation's next message if there is one."""

    @property
    def cancel(self) -> threading.Event:
        """Set when the agent should stop at once."""
        return self.clock.cancel


@dataclass(frozen=True)
class AgentResult:
    output: str = ""
    stop: Stop = "done"
    usage: Usage | None = None
    """Only for usage that the agent reports itself. Metered usage is taken from the transcript."""
    turns: int | None = None
    """Default: the replies in the transcript."""
    notes: tuple[str, ...] = ()


class Agent(Protocol):
    """One object serves all trials, from several threads at once. Raise TrialError for a fault that is not the agent's.

    It may also have `traits`, and a `prepare()` that is called once a process, off the clock, before its first trial.
    """

    def run(self, context: AgentContext) -> AgentResult: ...


@dataclass(frozen=True)
class Traits:
    """What the run needs to know about an agent. Finding them must not take the network."""

    provider: str | None = None
    """The kind of API that it calls, if it uses a model. Only such agents take --model and --base-url."""
    free: bool = False
    """No model and no outside program acts: it costs nothing, and may run without a sandbox."""
    metered: bool = False
    """Its requests go through our meter, so budgets hold."""
    key_env: str | None = None
    """The variable with its key, so that the value is kept out of every file."""
    secret_env: tuple[str, ...] = ()
    """Other variables to treat likewise."""
    read_paths: tuple[Path, ...] = ()
    installations: tuple[Path, ...] = ()
    """Those of `read_paths` that only hold its program or interpreter, as built for this machine."""
    package: Package | None = None
    """Its program, which a container gets by installing it."""
    network: bool = False
    ignore: tuple[str, ...] = ()
    """Globs of its own litter, which is no part of its work."""
    fingerprint: str = ""
    """What else than its settings decides what it does, such as a file's content. A run cannot resume if it changes."""
    attempts: Callable[[str], int] | None = None
    """How many attempts it has for a task id, where that is not up to --repeat."""
    task_ids: Callable[[], Iterable[str]] | None = None
    """The tasks that it has work for. The run warns about those that it does not have."""
    check: Callable[[Budget], str | None] | None = None
    """Called once before a run that will start trials. Raises UsageError if it cannot work (no key, no program, a cost
    cap without a price). Returns the model to use if none was named; the agent is then made again with it."""
    takes: frozenset[str] = frozenset()
    """Which of EVERYTHING it makes use of."""
    reads_skills: bool = False
    """Its model has no tool to load a skill with, and so gets each one whole."""


def traits_of(agent: Agent) -> Traits:
    traits: Traits = getattr(agent, "traits", Traits())
    return traits
