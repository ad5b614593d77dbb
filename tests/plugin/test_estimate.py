import re

import pytest
from model_server import ModelServer


def dollars(output):
    return [float(each.replace(",", "")) for each in re.search(r"Cost: \$(\S+) to \$(\S+),", output).groups()]


def test_an_estimate_sends_nothing_and_learns_from_earlier_runs(project):
    project.tasks(*({"id": f"t{n}", "verify": "file_exists:a"} for n in range(8)))
    project.write("codebench.toml", "[agents.openai]\nprices = {input = 1000, output = 1000}\n")
    with ModelServer() as server:
        arguments = ("--agent=openai@m", f"--base-url={server.url}", "evals")
        guessed = project.pytest(*arguments, "--estimate", "--repeat=2", "--max-cost=1")
        assert (guessed.code, guessed.run, server.requests, server.gets) == (0, None, [], [])
        project.pytest(*arguments, "--limit=4", "--run-dir=first")
        learned = project.pytest(*arguments, "--estimate")
    for text in ("Trials: 16", "with no earlier run, assumed", "will likely stop", "8 tasks could miss a gap of under"):
        assert text in guessed.output
    assert dollars(guessed.output) == [16 * 21, 16 * 415]
    assert "from 4 earlier trials of this agent at these tasks" in learned.output
    assert dollars(learned.output) == pytest.approx([0.96 / 1.25, 0.96 * 1.25], abs=0.01)


@pytest.mark.integration
def test_it_needs_no_key_and_counts_xdists_workers(project):
    run = project.pytest("--agent=openai@m", "--base-url=http://127.0.0.1:9/v1", "--suite=smoke", "--estimate", "-n2")
    assert (run.code, "2 at a time" in run.output, "Cost: unknown" in run.output) == (0, True, True), run.output
