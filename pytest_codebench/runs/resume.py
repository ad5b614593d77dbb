"""Continuing a run: what is taken over from it, and what may not have changed."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.errors import UsageError
from .folder import Run

SHAPING = (
    "repeat",
    "rounds",
    "continuous",
    "ablate",
    "lessons",
    "lesson_pool",
    "judge",
    "suspect",
    "shard",
    "max_turns",
    "max_tokens",
    "agent_timeout",
    "time_factor",
)
"""Options that change what a result means."""


def resumed_settings(run: Run, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The run's own options, with those given now laid over them."""
    if not run.path.is_dir() or not run.info.settings:
        raise UsageError(f"--resume takes the folder of a pytest run, with its run.json: {run.path} is none")
    saved = dict(run.info.settings)
    for name in SHAPING:
        if name in given and given[name] != (then := saved.get(name, defaults[name])):
            raise UsageError(f"cannot resume: --{name.replace('_', '-')} was {json.dumps(then)} in that run")
    if saved.pop("private_url", False) and "base_url" not in given:
        raise UsageError("give --base-url again: that run's had a login or a query, which was not saved")
    if given.get("suite") or given["paths"]:
        saved |= {"suite": [], "paths": []}
    return saved | {name: value for name, value in given.items() if value != []}


def check_agents(run: Run, agents: Iterable[Mapping[str, Any]], hashes: Iterable[str]) -> None:
    earlier = {(each["name"], each.get("model")): each for each in run.info.agents}
    planned = {each.agent_hash for each in run.plan}
    for agent, hashed in zip(agents, hashes, strict=True):
        if (then := earlier.get((agent["name"], agent.get("model")))) is None:
            names = ", ".join("@".join(filter(None, key)) for key in earlier)
            now = "@".join(filter(None, (agent["name"], agent.get("model"))))
            raise UsageError(f"cannot resume: agent '{now}' was not in that run, whose agent and model were: {names}")
        changed = [key for key in sorted({*then, *agent}) if then.get(key) != agent.get(key)]
        if hashed not in planned and (changed or any(each.agent == agent["name"] for each in run.plan)):
            said = (
                "; ".join(f"{key} was {json.dumps(then.get(key))}, now {json.dumps(agent.get(key))}" for key in changed)
                or "a file that it reads"
            )
            raise UsageError(f"cannot resume: the settings of agent '{agent['name']}' have changed: {said}")


def check_tasks_unchanged(run: Run, now: Iterable[tuple[str, str, str]]) -> None:
    """`now` has the suite, id and hash of each task."""
    then = {(each.suite, each.task): each.task_hash for each in run.plan}
    changed = {f"{suite}/{task}" for suite, task, hashed in now if then.get((suite, task), hashed) != hashed}
    if changed:
        raise UsageError(f"cannot resume: these tasks have changed since that run: {', '.join(sorted(changed)[:20])}")
