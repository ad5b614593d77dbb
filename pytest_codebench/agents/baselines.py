"""The agents that prove a task: one that is always right, and two that do nothing useful."""

from functools import partial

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
        if task.container and task.solve:
            return self._in_container(context, task.solve)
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

    def _in_container(self, context: AgentContext, solve: str) -> AgentResult:
        """As in Harbor, the tests decide whatever the script's exit code is."""
        files = overlay(context.task.solution, {})
        scripts = {path: entry._replace(mode=0o755) for path, entry in files.items() if entry and path.endswith(".sh")}
        context.workspace.beside(user="0", root="/").session.put(files | scripts)
        context.transcript.events.append({"type": "tool_start", "tool": "bash", "arguments": {"command": solve}})
        log = partial(context.transcript.sink.log, "agent.log")
        done = context.workspace.run(solve, seconds=context.clock.remaining, on_output=log)
        if done.timed_out:
            return AgentResult(stop="timeout")
        return AgentResult(notes=(f"the solution exited with {done.code}",) if done.code else ())
