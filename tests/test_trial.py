"""What the pipeline promises, whatever the agent and the sandbox."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from model_server import ModelServer, Say
from project import SHELL
from sessions import wheel

from pytest_codebench import Record
from pytest_codebench.agents.transcript import Transcript
from pytest_codebench.bench import Bench
from pytest_codebench.core import sink
from pytest_codebench.core.errors import TrialError
from pytest_codebench.core.once import Once
from pytest_codebench.providers import conversation

ASKING = """import json, os, urllib.request as web
key = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
body = b'{"model": "m", "messages": []}'
reply = web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, key))
open("app.py", "w").write(json.load(reply)["choices"][0]["message"]["content"])
"""


@pytest.mark.parametrize("notes", [[], ["clean-up failed: RuntimeError: the machine is gone"]])
def test_a_sandbox_needs_no_shared_disk_and_a_failed_clean_up_keeps_the_paid_record(project, notes):
    shutil.copy(Path(__file__).parent / "support/third_party/remote_sandbox.py", project.path / "conftest.py")
    task = {"workspace": {"files": {"ask.py": ASKING}}, "install": "echo 2 > two", "prompt": "-"}
    project.tasks({**task, "verify": {"python": "import app; assert app.X == int(open('two').read())"}})
    with ModelServer(["X = 2"]) as server:
        options = ("--agent=command:python3 ask.py {model}", "--model=m", f"--base-url={server.url}")
        outcome = project.pytest(*options, "--sandbox=remote", "evals", env={"FAIL_TO_CLOSE": "".join(notes)})
    assert (outcome.record["verdict"], outcome.record["notes"]) == ("pass", notes), outcome.output
    assert outcome.record["usage"]["output"] > 0


def test_one_slow_answer_holds_up_only_those_who_want_it():
    once, begun, release, asked = Once(), threading.Event(), threading.Event(), []

    def slow():
        asked.append(begun.set())
        release.wait(30)
        raise TrialError("runner", "missing")

    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(once.get, "slow", slow) for _ in range(2)]
        begun.wait(30)
        assert (once.get("quick", lambda: 1), [each.done() for each in waiting]) == (1, [False, False])
        release.set()
    assert ([str(each.exception()) for each in waiting], len(asked)) == (["missing"] * 2, 1)


def test_every_path_has_the_recorded_hash_seed(project):
    show = "assert False, hash('seed')"
    paths = {
        "forked": {"verify": {"python": show}},
        "started": {"verify": {"python": show}, "setup": "true"},
        "pytest": {"verify": "pytest", "checks": {"files": {"test_it.py": f"def test_it(): {show}"}}},
        "command": {"verify": f'command_exit_0:python -c "{show}"'},
        "own": {"verify": {"python": show}, "env": {"PYTHONHASHSEED": "7"}},
    }
    project.tasks(*({"id": name, **task} for name, task in paths.items()))
    records = project.pytest("--agent=noop", "evals").records
    seen = {name: (each["hash_seed"], each["detail"].split("Error: ")[-1].split()[0]) for name, each in records.items()}
    own = seen.pop("own")
    [(seed, value)] = set(seen.values())
    assert (seed, own[0]) == ("0", "7") and int(value) != int(own[1])


def test_a_record_knows_which_fields_were_set():
    given = {"suite": "s", "task": "t", "agent": "a", "verdict": "pass"}
    assert Record(**given).model_dump(exclude_unset=True) == given


def test_expected_tests_are_found_anew_when_setup_resolves_other_packages(project, tmp_path):
    (wheels := tmp_path / "wheels").mkdir()
    test = "import pytest\ndef test_always(): pass\ndef test_extra(): pytest.importorskip('extra')"
    task = {"setup": "pip install -q --no-index extra || true", "checks": {"files": {"test_it.py": test}}}
    project.tasks({**task, "solution": {"files": {"a": ""}}, "verify": "pytest"})
    totals = []
    for _ in range(2):
        totals.append(project.pytest("--agent=noop", "evals", env={"PIP_FIND_LINKS": str(wheels)}).record["tests"])
        wheel(wheels, "extra")
    assert [each["total"] for each in totals] == [1, 2]


def test_a_judge_holds_no_core_while_it_waits(monkeypatch):
    bench = Bench(judge=object(), cores=threading.Semaphore(1))

    def ask(settings, budget, question):
        with bench.cores:
            return ["free"]

    monkeypatch.setattr(conversation, "ask", ask)
    with bench.cores:
        assert (bench.ask_judge("?"), bench.cores.acquire(blocking=False)) == ("free", False)


def test_a_python_test_is_judged_too(project):
    test = """
    def test_it(workspace, agent, verifier):
        agent.run("echo An answer.", workspace)
        verifier.check(workspace, "stdout_not_empty", {"describe": {}})
    """
    project.write("test_it.py", test)
    with ModelServer(lambda request: Say("Score: 7")) as server:
        outcome = project.pytest(SHELL, "--judge=openai@m", f"--base-url={server.url}")
    assert (outcome.record["verdict"], outcome.record["descriptive"]["judge"]) == ("pass", 0.7)


def test_a_transcript_is_whole_after_each_turn_and_is_written_about_once(tmp_path, monkeypatch):
    written, write = [], sink.write_all
    monkeypatch.setattr(sink, "write_all", lambda file, data: written.append(len(data)) or write(file, data))
    transcript, path = Transcript(sink.Sink(tmp_path), "agent"), tmp_path / "trajectory.json"
    for turn in range(60):
        transcript.reply("é" * 500, [(str(turn), "bash", {})])
        assert json.loads(path.read_text())["steps"] == transcript.steps
        transcript.tool_result(str(turn), "x" * 5000)
    transcript.save()
    assert json.loads(path.read_text())["steps"] == transcript.steps
    assert sum(written) < 2 * path.stat().st_size


@pytest.mark.parametrize(
    ("options", "run", "collected"),
    [((), ["t1499", "t0"], 1002), (("-k", "t149"), ["t1499", "t149"], 1500)],
)
def test_a_limit_spares_collecting_the_tasks_that_it_leaves_out(project, options, run, collected):
    project.tasks(*({"id": f"t{n}", "tier": int(n < 1499), "verify": "exit_0"} for n in range(1500)))
    outcome = project.pytest("--agent=noop", "--suite=evals", "--limit=2", *options)
    assert (list(outcome.records), f"collected {collected} items" in outcome.output) == (run, True)
