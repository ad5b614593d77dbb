"""Runs the built-in loop in this process, in a real workspace, against a scripted server."""

import json
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import pytest
from model_server import ModelServer

from pytest_codebench.agents.arm import load_arm
from pytest_codebench.agents.base import AgentContext, AgentLimits, AgentResult
from pytest_codebench.agents.loop import ToolLoop
from pytest_codebench.agents.transcript import Transcript
from pytest_codebench.core.clock import Clock
from pytest_codebench.core.config import AgentSettings
from pytest_codebench.core.sink import Sink
from pytest_codebench.environment.snapshot import Site, Snapshot
from pytest_codebench.environment.workspace import Workspace
from pytest_codebench.providers import client
from pytest_codebench.providers.budget import Budget
from pytest_codebench.sandbox.host.local import Local
from pytest_codebench.tasks.model import Task
from pytest_codebench.tasks.tree import file_entry

TASK = Task(prompt="Do it.", verify=["exit_0"])
WIRES = ("chat", "responses", "messages", "ollama")


def settings(url=None, agent="openai", **fields):
    return AgentSettings(**{"name": agent, "agent": agent, "base_url": url, "model": "m", **fields})


@dataclass
class Ran:
    result: AgentResult
    requests: list
    workspace: Workspace
    transcript: Transcript

    @property
    def results(self):
        return self.requests[-1].results

    @property
    def files(self):
        return {name: entry.read().decode() for name, entry in self.workspace.files().items()}

    @property
    def saved(self):
        return json.loads((self.transcript.sink.folder / "trajectory.json").read_text())


class LoopBench(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def serve(self, script, **options):
        self.server = self.enter_context(ModelServer(script, **options))
        return self.server

    def agent(self, script, profile=None, **options):
        return ToolLoop(settings(self.serve(script).url, options=options, **profile or {}))

    def context(self, files=None, *, sandbox=None, turns=10, seconds=30, max_tokens=None, **fields):
        snapshot = self.enter_context(closing(Snapshot(Site(sandbox or Local(), TASK))))
        workspace = snapshot.open({name: file_entry(text) for name, text in (files or {}).items()}, "agent")
        transcript = Transcript(Sink(self.folder / "trial"), "openai", "m")
        fields = {"prompt": TASK.prompt, "mode": "agent", "clock": Clock(seconds), "budget": Budget(), **fields}
        transcript.user(fields["prompt"])
        limits = AgentLimits(turns, seconds, max_tokens)
        return AgentContext(workspace=workspace, limits=limits, transcript=transcript, task=TASK, **fields)

    def run(self, script, files=None, *, options=None, profile=None, **fields):
        agent, context = self.agent(script, profile, **options or {}), self.context(files, **fields)
        context = replace(context, arm=load_arm(agent.settings))
        return Ran(agent.run(context), self.server.requests, context.workspace, context.transcript)


@pytest.fixture(name="loop")
def loop_fixture(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.002)
    with LoopBench(tmp_path) as bench:
        yield bench
