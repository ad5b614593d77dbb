"""Finding out whether a run could start here, by trying each part for real."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from ..agents.lineup import Contestant, checked
from ..agents.loop import ToolLoop
from ..agents.programs import programs
from ..bench import Bench, TaskSpec, TrialSpec
from ..core.errors import CodebenchError, TrialError
from ..core.record import Record
from ..core.sink import Sink
from ..core.text import Redactor, shorten
from ..environment.in_place import new_snapshot
from ..providers.presets import PRESETS
from ..sandbox.builtin import described
from ..sandbox.gaps import isolation
from ..tasks.model import Limits, Task
from ..tasks.suite import LoadedTask, Suite
from ..tasks.tree import file_entry
from ..trial import run_trial
from ..verify.build import build_verifier

_TOOLCHAINS = ("git", "node", "npm", "go", "cargo", "g++", "java")
_WRITING = Task(
    prompt="Create the file ok.txt, containing the word ok.",
    verify=("file_exists:ok.txt",),
    limits=Limits(turns=4, seconds=120),
)
LONGEST_REPLY = 4096
_BY_REASON = {
    "provider": "The options `provider` and `wire`, --base-url and --model choose what is asked.",
    "runner": "If the program needs files of yours, list them in its profile's `read_paths`.",
}
_BY_STOP = {
    "timeout": "the agent ran out of time. For a slow machine or model, raise --time-factor.",
    "context-overflow": "the agent's first prompt does not fit the model. Give the server a larger context.",
    "refusal": "the model or a content filter refused the task. Check the provider's filter settings.",
    "error": "the agent failed after it had reached its model. Run it on --suite=smoke, and read its agent.log.",
}


class Finding(NamedTuple):
    topic: str
    name: str
    status: Literal["ok", "absent", "problem"]
    """Only a problem stops a run."""
    detail: str = ""


def machine(bench: Bench) -> Iterator[Finding]:
    for name in bench.registry.names("sandboxes"):
        sandbox = bench.registry.get("sandboxes", name)()
        problem = sandbox.problem()
        yield Finding(
            "sandbox",
            name,
            "absent" if problem else "ok",
            problem or f"stops: {', '.join(sorted(sandbox.stops)) or 'nothing'}",
        )
    try:
        gaps = isolation(bench.sandbox)
        _rehearse(bench)
        yield Finding("sandbox", "in use", "ok", "; ".join([described(bench.sandbox), *gaps.lines()]))
    except CodebenchError as error:
        yield Finding("sandbox", "in use", "problem", str(error))
        return
    for program in _TOOLCHAINS if not bench.sandbox.runs_images else ():
        yield _needs(bench, Task(prompt="-", verify=("exit_0",), requires=(program,)), "toolchain", program, "absent")
    for name, agent in programs().items():
        found = shutil.which(agent.command)
        yield Finding(
            "agent", name, "ok" if found else "absent", found or f"to get it: {agent.as_package().how_to_get}"
        )
    for variable in dict.fromkeys(f"{preset.variables}_API_KEY" for preset in PRESETS.values() if not preset.local):
        if os.environ.get(variable) or variable.startswith(("OPENAI", "ANTHROPIC")):
            yield Finding("key", variable, *(("ok", "set") if os.environ.get(variable) else ("absent", "not set")))


def _rehearse(bench: Bench) -> None:
    """What every trial needs of its sandbox: files that get in and out, and a port for the gateway."""
    task = Task(prompt="-", verify=("exit_0",))
    site = TaskSpec(bench, Suite("doctor", Path.cwd()), LoadedTask(task)).site(threading.Event())
    with closing(new_snapshot(site)) as snapshot:
        workspace = snapshot.open({"given": file_entry("ok")}, "agent")
        done = workspace.run(["cp", "given", "made"])
        workspace.listen()[0].close()
        if "made" not in snapshot.collect(workspace):
            raise TrialError("runner", f"files do not get into {site.sandbox.name} and back: {done.output.strip()}")


def _needs(bench: Bench, task: Task, topic: str, name: str, otherwise: Literal["absent", "problem"]) -> Finding:
    try:
        site = TaskSpec(bench, Suite("doctor", Path.cwd()), LoadedTask(task)).site(threading.Event())
        versions = bench.versions(site, build_verifier(task.verify, bench.registry))
        return Finding(topic, name, "ok", ", ".join(versions))
    except CodebenchError as error:
        return Finding(topic, name, otherwise, str(error) if otherwise == "problem" else "not found in the sandbox")


def suite_needs(bench: Bench, suite: Suite) -> Iterator[Finding]:
    found = (_needs(bench, loaded.task, "suite", suite.name, "problem") for loaded in suite.tasks)
    problems = dict.fromkeys(each for each in found if each.status == "problem")
    yield from problems or [
        Finding("suite", suite.name, "ok", f"{len(suite.tasks)} tasks, and the programs that they need")
    ]


def agents(bench: Bench, contestants: Sequence[Contestant], announce: Callable[[str], None]) -> Iterator[Finding]:
    """An agent that uses a model gets one tiny task: that tries its sandbox, key, endpoint and tool calls."""
    for contestant in contestants:
        try:
            contestant = checked(contestant, bench.budget, bench.registry, bench.runs_images)
        except CodebenchError as error:
            yield Finding("agent", contestant.label, "problem", str(error))
            continue
        name = "@".join(filter(None, (contestant.settings.name, contestant.settings.model)))
        if not contestant.traits.provider:
            yield Finding("agent", name, "ok", "ready")
            continue
        announce(
            f"Giving {name} one tiny task, of at most {_WRITING.limits.turns} replies. "
            "With a hosted model that usually costs a few cents."
        )
        spec = TrialSpec(bench, Suite("doctor", Path.cwd()), LoadedTask(_WRITING), contestant)
        record = run_trial(spec, threading.Event(), Sink(None, Redactor(contestant.secret_variables)))
        if record.verdict == "pass":
            yield Finding("agent", name, "ok", f"the endpoint answers and tool calls work ({_spent(record)})")
        else:
            yield Finding("agent", name, "problem", _advice(record, isinstance(contestant.agent, ToolLoop)))


def _spent(record: Record) -> str:
    tokens, cost = record.usage.tokens, record.usage.cost
    if tokens is None:
        return "its tokens were not counted, so a budget would charge each reply in full"
    return f"{tokens} tokens, " + ("price unknown" if cost is None else f"${cost:.4f}")


def _advice(record: Record, is_loop: bool) -> str:
    """What went wrong with the tiny task, and what to change."""
    if record.verdict == "error":
        detail = shorten(record.detail, 1000)
        return f"{detail} {_BY_REASON.get(record.reason or '', '')}".strip()
    notes = [f"({note})" for note in record.notes if note != record.stop and not note.startswith("gateway:")]
    advice = _BY_STOP.get(record.stop or "")
    if record.truncations:
        advice = "the model's replies reached their cap. Lower its reasoning effort, or raise --max-tokens in a run."
    if not advice:
        other_way = "--agent-option=protocol=text" if is_loop else "a model that can call tools"
        advice = "the endpoint answers, but no tool call wrote the file. "
        advice += f"Turn on the server's tool calling, or use {other_way}."
    return " ".join([advice, *notes])
