"""Small repositories to mine, and reading what comes out."""

import json

import yaml


def commit(project, message, files):
    if not (project.path / ".git").exists():
        project.git("init", "-q")
    for name, text in files.items():
        project.write(name, text)
    project.git("add", ".")
    project.git("commit", "-qm", message)


def mine(project, *options, repository=".", output="evals"):
    done = project.codebench("mine", repository, f"--output={output}", "--json", *options)
    assert done.code == 0, done.output
    return json.loads(done.stdout)


def history_task(project, name):
    return yaml.safe_load((project.path / "evals/history" / name / "task.yaml").read_text())


def verdicts(project, suite):
    """The verdicts of the reference and of doing nothing, by task."""
    found = {}
    for record in project.pytest("--agent=reference", "--agent=noop", f"--suite={suite}").lines:
        found.setdefault(record["task"], {})[record["agent"]] = record["verdict"]
    return {task: (each["reference"], each["noop"]) for task, each in found.items()}
