"""Any suite as an Inspect AI task: `inspect eval pytest_codebench/suite -T suite=microcrm --model=...`

Each sample is one of our trials, running in a thread. Its agent only waits, while Inspect's solver works on the trial's
workspace through our tools. So any solver will do, and sandbox and grading are the same as under pytest.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.tool import ToolDef, ToolError, ToolParams

from .agents.base import AgentContext, AgentResult, Tool
from .agents.lineup import Contestant
from .agents.prompts import prompt
from .agents.tools import Toolbox, run_call
from .bench import Bench, Link, TrialSpec
from .core.config import AgentSettings
from .core.errors import Cancelled, CodebenchError, unknown
from .core.record import Record
from .core.sink import Sink
from .core.storage import scratch_folder
from .providers.wires.base import Call
from .runs.work import load_work
from .tasks.chains import chains
from .tasks.listing import task_facts
from .tasks.suite import load_suite, locate
from .trial import run_trial
from .verify.build import check_tasks


class _Handover:
    """A trial whose agent is whoever holds its context."""

    def __init__(self, spec: Callable[[Contestant], TrialSpec]) -> None:
        self.context: AgentContext | None = None
        self.record: Record | None = None
        self.link: Link | None = None
        self.cancel = threading.Event()
        self._result: AgentResult | None = None
        self._thread = threading.Thread(
            target=self._trial, args=[spec(Contestant(AgentSettings(name="inspect"), self))]
        )
        self._thread.start()

    def _trial(self, spec: TrialSpec) -> None:
        with suppress(Cancelled), scratch_folder() as folder:
            self.record = run_trial(spec, self.cancel, Sink(folder))
            if self.record.verdict != "error":
                self.link = Link(spec.loaded, load_work(folder / "work.zip"))

    def run(self, context: AgentContext) -> AgentResult:
        self.context = context
        while self._result is None and not context.cancel.wait(0.02):
            pass
        return self._result or AgentResult(stop="timeout")

    async def until(self, reached: Callable[[], object] = bool) -> None:
        """Or until the trial has ended. An error of ours is an error of the sample, never a wrong answer."""
        while self._thread.is_alive() and not reached():
            await anyio.sleep(0.01)
        if self.record and self.record.verdict == "error":
            raise RuntimeError(f"{self.record.reason}: {self.record.detail}")

    async def graded(self, output: str) -> Record:
        self._result = AgentResult(output)
        await self.until()
        if self.record is None:
            raise RuntimeError("the trial ended without a record")
        return self.record


def _for_inspect(tool: Tool, context: AgentContext) -> Any:
    async def execute(**kwargs: Any) -> str:
        if context.clock.remaining <= 0:
            raise ToolError("Your time is up.")
        context.transcript.events.append({"type": "tool_start", "tool": tool.name, "arguments": kwargs})
        try:
            return await anyio.to_thread.run_sync(
                run_call, {tool.name: tool}, Call("", tool.name, kwargs), abandon_on_cancel=True
            )
        except CodebenchError as error:
            raise ToolError(str(error)) from None
        finally:
            context.transcript.events.append({"type": "tool_end", "tool": tool.name})

    # Inspect wants every parameter described.
    properties = {name: {"description": name, **schema} for name, schema in tool.parameters["properties"].items()}
    parameters = ToolParams.model_validate({**tool.parameters, "properties": properties})
    return ToolDef(execute, tool.name, tool.description, parameters, parallel=False).as_tool()


@task
def suite(suite: str = "smoke", tasks: str | list[str] | None = None, sandbox: str = "auto") -> Task:
    """`suite` is a shipped suite's name or a path; `tasks` are the ids to run; `sandbox` is one of ours."""
    bench = Bench(sandbox_name=sandbox, harmless=False)
    loaded_suite = load_suite(locate(str(suite), Path.cwd()), bench.registry)
    check_tasks(loaded_suite.tasks, bench.registry)
    by_id = {each.task.id: each for each in loaded_suite.tasks}
    wanted = list(by_id) if tasks is None else [str(each) for each in (tasks if isinstance(tasks, list) else [tasks])]
    if stray := [name for name in wanted if name not in by_id]:
        raise unknown("task", stray[0], by_id)
    trials: dict[str, _Handover] = {}
    begun: set[tuple[str, int]] = set()
    finished: dict[tuple[str, int], Link | None] = {}
    chain_of = chains(loaded_suite)
    wanted = list(dict.fromkeys(each.task.id for name in wanted for each in chain_of[name]))

    @solver(name="codebench_workspace")
    def opening() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            *earlier, loaded = chain_of[str(state.sample_id)]
            keys = [(each.task.id, state.epoch) for each in earlier]
            begun.add((loaded.task.id, state.epoch))
            patience = time.monotonic() + 5  # Samples start in order, unless they were shuffled or picked by id.
            while any(key not in finished and (key in begun or time.monotonic() < patience) for key in keys):
                await anyio.sleep(0.05)
            if None in (links := [finished.get(key) for key in keys]):
                raise RuntimeError("setup: it builds on a task that has not run, or that ended in an error")
            spec = partial(
                TrialSpec, bench, loaded_suite, loaded, attempt=state.epoch, earlier=tuple(filter(None, links))
            )
            trial = trials[state.uuid] = _Handover(spec)
            await trial.until(lambda: trial.context)
            context = trial.context
            assert context
            tools = [*Toolbox(context.workspace, context.clock).tools(context.mode), *context.tools]
            context.transcript.tools[:] = [tool.name for tool in tools]
            state.tools = [_for_inspect(tool, context) for tool in tools]
            state.user_prompt.text = context.prompt
            state.messages.insert(0, ChatMessageSystem(content=prompt(context.mode)))
            state.message_limit = state.message_limit or 2 + 2 * context.limits.turns
            return state

        return solve

    @scorer(metrics={"pass": [accuracy(), stderr()], "score": [mean(), stderr()]}, name="codebench")
    def verdict() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            record = await trials[state.uuid].graded(state.output.completion)
            value = {"pass": CORRECT if record.verdict == "pass" else INCORRECT, "score": record.score or 0.0}
            said = record.model_dump(mode="json", include={"verdict", "reason", "tests", "sandbox", "parts"})
            return Score(value=value, explanation=record.detail, metadata=said)

        return score

    async def cleanup(state: TaskState) -> None:
        if trial := trials.pop(state.uuid, None):
            trial.cancel.set()
        finished[str(state.sample_id), state.epoch] = trial.link if trial else None

    samples = [Sample(by_id[name].task.prompt, id=name, metadata=task_facts(by_id[name])) for name in wanted]
    return Task(samples, setup=opening(), solver=generate(), scorer=verdict(), cleanup=cleanup)
