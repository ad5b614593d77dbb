"""Grading many solutions of one task in a single run of the real plugin."""

import os

_AGENT = """
from pytest_codebench.tasks.model import Source
from pytest_codebench.tasks.sources import overlay

def act(context):
    context.workspace.apply(overlay([Source(**context.task.metadata)], {}))
"""


def grade(project, task, solutions, *options, env=None):
    """Each solution is files by path, which an agent lays over the workspace."""
    project.write("laying.py", _AGENT)
    project.tasks(*({**task, "id": name, "metadata": {"files": files}} for name, files in solutions.items()))
    outcome = project.pytest("--agent=laying:act", "evals", *options, env=env)
    assert outcome.run and set(outcome.records) == set(solutions), outcome.output
    return outcome


def with_path(*folders):
    return {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
