"""Grading many solutions of one task in a single run of the real plugin."""

import os


def grade(project, task, solutions, *options, env=None):
    """Each solution is files by path. The task lists its `expected_tests`, so a wrong one is graded like any work."""
    project.tasks(*({**task, "id": name, "solution": {"files": files}} for name, files in solutions.items()))
    outcome = project.pytest("--agent=reference", "evals", *options, env=env)
    assert outcome.run and set(outcome.records) == set(solutions), outcome.output
    return outcome


def with_path(*folders):
    return {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
