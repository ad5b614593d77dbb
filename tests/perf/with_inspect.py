"""The same work in Inspect AI, with its local sandbox and no display. Called by run.py."""

import gzip
import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import tool
from inspect_ai.util import sandbox


@tool
def write_file():
    async def execute(path: str, content: str):
        """Create or replace a file.

        Args:
            path: Where.
            content: What.
        """
        await sandbox().write_file(path, content)
        return f"Wrote {path}."

    return execute


@solver
def reference():
    async def solve(state, generate):
        await sandbox().write_file(state.metadata["path"], state.metadata["text"])
        return state

    return solve


@scorer(metrics=[accuracy()])
def checked():
    async def score(state, target):
        if code := state.metadata.get("check"):
            passed = (await sandbox().exec([sys.executable, "-c", code])).success
        else:
            passed = "done" in await sandbox().read_file("a.txt")
        return Score(value=CORRECT if passed else INCORRECT)

    return score


def samples(case, count, data):
    if case != "humaneval":
        return [Sample(f"Write done to a.txt ({n}).", metadata={"path": "a.txt", "text": "done"}) for n in range(count)]
    with gzip.open(data) as file:
        rows = list(map(json.loads, file))
    return [
        Sample(
            row["prompt"],
            metadata={
                "path": "solution.py",
                "text": row["prompt"] + row["canonical_solution"],
                "check": f"from solution import *\n{row['test']}\ncheck({row['entry_point']})",
            },
        )
        for row in rows
    ]


def main(case, count, argument=None):
    solving = [use_tools(write_file()), generate()] if case == "waiting" else reference()
    task = Task(samples(case, int(count), argument), solver=solving, scorer=checked(), sandbox="local")
    options = {
        "waiting": {
            "model": "openai-api/local/m",
            "model_base_url": argument,
            "max_connections": 64,
            "max_samples": 64,
        },
        "humaneval": {"model": "mockllm/model", "max_samples": 2},
        "files": {"model": "mockllm/model"},
    }
    [log] = eval(task, display="none", **options[case])
    print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples), "passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
