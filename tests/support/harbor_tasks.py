"""Harbor folders for the tests' own images."""

from imported import write_all

REWARD = "> /logs/verifier/reward.txt"
CHECK = (
    f'#!/bin/sh\nif [ "$(cat /app/out.txt /etc/note)" = "$(cat /tests/want)" ]; then echo 1; else echo 0; fi {REWARD}\n'
)
SOLVE = "echo a > out.txt; echo b > /etc/note"


def task(folder, toml="", image="example", **files):
    """None leaves a file out."""
    usual = {
        "task.toml": toml,
        "instruction.md": SOLVE,
        "environment/Dockerfile": f"FROM {image}\nWORKDIR /app\n",
        "tests/test.sh": CHECK,
        "tests/want": "a\nb\n",
        "solution/solve.sh": f"#!/bin/sh\n{SOLVE}\n",
    }
    return write_all(folder, {name: text for name, text in (usual | files).items() if text is not None})


def stage(solve, check, at=""):
    """The files of a task or step that `solve` does, and that passes if `check` succeeds."""
    return {
        f"{at}instruction.md": solve,
        f"{at}solution/solve.sh": f"#!/bin/sh\n{solve}\n",
        f"{at}tests/test.sh": f"#!/bin/sh\nif {check}; then echo 1 {REWARD}; else echo 0 {REWARD}; fi\n",
    }
