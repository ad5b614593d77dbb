"""The agents that prove a task: one that is always right, and two that do nothing useful."""

from ..core.config import AgentSettings
from ..core.errors import TrialError
from ..core.text import shorten
from ..tasks.sources import overlay
from .base import AgentContext, AgentResult, Traits


class Noop:
    traits = Traits(free=True)

    def __init__(self, settings: AgentSettings | None = None) -> None:
        pass

    def run(self, context: AgentContext) -> AgentResult:
        return AgentResult()


class Echo(Noop):
    def run(self, context: AgentContext) -> AgentResult:
        return AgentResult(context.prompt)


class Reference(Noop):
    def run(self, context: AgentContext) -> AgentResult:
        task, workspace = context.task, context.workspace
        if not task.has_reference:
            raise TrialError("setup", "the task has no 'solution' or 'answer' for the reference agent to give")
        if context.round == 1:
            workspace.apply(overlay(task.solution, workspace.start))
        if task.solve:
            context.transcript.events.append(
                {"type": "tool_start", "tool": "bash", "arguments": {"command": task.solve}}
            )
        if task.solve and (done := workspace.run(task.solve, seconds=context.clock.remaining)).code != 0:
            raise TrialError("setup", f"the task's 'solve' command failed:\n{shorten(done.output, 2000)}")
        return AgentResult(task.answer or "")
