import os

from pytest_codebench import TrialError


def act(context):
    """Writes the file that the prompt names. The run was made with DOWN=errored and STOP=second-link."""
    with open("calls.txt", "a") as file:
        file.write(context.task.id + "\n")
    if context.task.id == os.environ.get("DOWN"):
        raise TrialError("provider", "down")
    if context.task.id == os.environ.get("STOP"):
        os._exit(1)
    if context.task.id == "first-link":
        context.workspace.delete("old.txt")
    context.workspace.write(context.prompt, context.task.id)
