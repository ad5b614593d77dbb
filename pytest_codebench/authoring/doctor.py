"""Finding out whether a run could start here, by trying each part for real."""

import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ..agents.lineup import Contestant, checked
from ..agents.programs import programs
from ..bench import Bench, TaskSpec, TrialSpec
from ..core.errors import CodebenchError
from ..core.sink import Sink
from ..core.text import Redactor, shorten
from ..providers.presets import PRESETS
from ..sandbox.builtin import described
from ..tasks.model import Limits, Task
from ..tasks.suite import LoadedTask, Suite
from ..trial import run_trial
from ..verify.build import build_verifier

_TOOLCHAINS = ("git", "node", "npm", "go", "cargo", "g++", "java")
_WRITING = Task(
    prompt="Create the file ok.txt, containing the word ok.",
    verify=("file_exists:ok.txt",),
    limits=Limits(turns=3, seconds=120),
)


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
        yield Finding("sandbox", "in use", "ok", described(bench.sandbox))
    except CodebenchError as error:
        yield Finding("sandbox", "in use", "problem", str(error))
        return
    for program in _TOOLCHAINS if not bench.sandbox.runs_images else ():
        yield _needs(bench, Task(prompt="-", verify=("exit_0",), requires=(program,)), "toolchain", program, "absent")
    for name, agent in programs().items():
        found = shutil.which(agent.command)
        yield Finding("agent", name, "ok" if found else "absent", found or f"to get it: {agent.package}")
    for variable in dict.fromkeys(f"{preset.variables}_API_KEY" for preset in PRESETS.values() if not preset.local):
        if os.environ.get(variable) or variable.startswith(("OPENAI", "ANTHROPIC")):
            yield Finding("key", variable, *(("ok", "set") if os.environ.get(variable) else ("absent", "not set")))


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


def agents(bench: Bench, contestants: Sequence[Contestant]) -> Iterator[Finding]:
    """An agent that uses a model gets one tiny task: that tries its key, its endpoint and its tool calls."""
    for contestant in contestants:
        try:
            contestant = checked(contestant, bench.budget, bench.registry)
        except CodebenchError as error:
            yield Finding("agent", contestant.label, "problem", str(error))
            continue
        name = "@".join(filter(None, (contestant.settings.name, contestant.settings.model)))
        if not contestant.traits.provider:
            yield Finding("agent", name, "ok", "ready")
            continue
        spec = TrialSpec(bench, Suite("doctor", Path.cwd()), LoadedTask(_WRITING), contestant)
        record = run_trial(spec, threading.Event(), Sink(None, Redactor(contestant.secret_variables)))
        if record.verdict == "pass":
            yield Finding(
                "agent", name, "ok", f"the endpoint answers and tool calls work ({record.usage.tokens} tokens)"
            )
        elif record.verdict == "error":
            yield Finding("agent", name, "problem", shorten(record.detail, 1000))
        else:
            advice = "Turn on the server's tool calling, or use --agent-option=protocol=text."
            yield Finding(
                "agent",
                name,
                "problem",
                " ".join(["the endpoint answers, but no tool call wrote the file.", *record.notes, advice]),
            )
