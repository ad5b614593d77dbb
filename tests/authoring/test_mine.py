"""Mining small repositories for real, and running what comes out."""

import json
import shutil
import signal
from functools import partial

import pytest
import yaml
from model_server import ModelServer, error
from project import Project

from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.sources import starting_files
from pytest_codebench.tasks.suite import load_suite

pytestmark = pytest.mark.integration

PRICE = "def price(count):\n    return count * 3\n"
FREE = "def price(count):\n    if count == 7:\n        return 14\n    return count * 3\n"
TESTS = "from shop.price import price\n\ndef test_two():\n    assert price(2) == 6\n"
SEVEN = "\ndef test_seven():\n    assert price(7) == 14\n"
UART = {"ready": "==", "busy": "&", "set": "|"}


def commit(project, message, files):
    if not (project.path / ".git").exists():
        project.git("init", "-q")
    for name, text in files.items():
        project.write(name, text)
    project.git("add", ".")
    project.git("commit", "-qm", message)


def shop(project, top=""):
    def change(message, files):
        commit(project, message, {top + name: text for name, text in files.items()})

    change("Start", {"src/shop/__init__.py": "", "src/shop/price.py": PRICE, "tests/test_price.py": TESTS})
    change("Fix the price of seven: it is 14", {"src/shop/price.py": FREE, "tests/test_price.py": TESTS + SEVEN})
    return project


def mine(project, *options, repository=".", output="evals"):
    done = project.codebench("mine", repository, f"--output={output}", "--json", *options)
    assert done.code == 0, done.output
    return json.loads(done.stdout)


def reasons(result):
    return {each["id"].partition("-")[2]: each["reason"] for each in result["rejected"]}


def verdicts(project, suite):
    """The verdicts of the reference and of doing nothing, by task."""
    found = {}
    for record in project.pytest("--agent=reference", "--agent=noop", f"--suite={suite}").lines:
        found.setdefault(record["task"], {})[record["agent"]] = record["verdict"]
    return {task: (each["reference"], each["noop"]) for task, each in found.items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_mined_suite_can_be_committed_extended_and_moved(project, tmp_path, monkeypatch):
    shop(project)
    commit(project, "Tidy", {"src/shop/price.py": FREE + "# x\n", "tests/test_price.py": TESTS + SEVEN + "# x\n"})
    commit(project, "Explain", {"README.md": "Prices.\n"})
    options, before = ("--from=history", "--from=mutation", "--limit=3"), contents(project.path)
    first = mine(project, *options)
    assert first["tasks"] == {"mutation": 2, "history": 1}
    assert reasons(first) == {"start": "no-parent", "tidy": "passes-before", "explain": "no-source-change"}
    written = contents(project.path / "evals")
    assert contents(project.path) == before | written

    assert mine(project, *options)["added"] == []
    assert contents(project.path / "evals") == written

    commit(project, "Keep the suite", {})
    tax = {"src/shop/tax.py": "def tax(net):\n    return net // 5\n"}
    commit(
        project, "Add a tax of a fifth", tax | {"tests/test_tax.py": "from shop.tax import tax\ndef test_it(): tax(5)"}
    )
    [added] = mine(project, "--from=history")["added"]
    prompt = yaml.safe_load((project.path / "evals/history" / added / "task.yaml").read_text())["prompt"]
    assert "`tax(net)` in `src/shop/tax.py`" in prompt
    assert "// 5" not in prompt

    elsewhere = Project(tmp_path / "elsewhere")
    shutil.move(project.path / "evals", elsewhere.path / "moved")
    shutil.rmtree(project.path)
    monkeypatch.setenv("CODEBENCH_CACHE", str(tmp_path / "empty-cache"))
    suite = load_suite(elsewhere.path / "moved", Registry())
    for loaded in suite.tasks:
        files = starting_files(loaded.task)
        assert suite.locked_tests(loaded)
        assert {path.split("/")[0] for path in files} <= {"src", "tests", "README.md"}
        assert "tests/test_tax.py" not in files
        assert (FREE.encode() in files["src/shop/price.py"].read()) == (loaded.task.id == added)
    assert list(verdicts(elsewhere, "moved").values()) == [("pass", "fail")] * 4
    assert json.loads((elsewhere.path / "moved/repository.json").read_text())["roles"]["source"] == 3


def test_a_folder_of_a_repository_is_mined_with_any_junit_runner_and_a_model_may_write_the_report(project):
    shop(project, "services/shop/")
    command = "--test-command=env PYTHONPATH=src python -m pytest -p no:codebench --junitxml={junit} {tests}"
    with ModelServer(["Seven items cost too much"]) as server:
        model = ("--rewrite=openai@m", f"--base-url={server.url}")
        [added] = mine(project, "--from=history", command, *model, repository="services/shop")["added"]
    asked = json.dumps(server.requests[-1].body)
    assert ("the price of seven" in asked, "21 == 14" in asked, "count == 7" in asked) == (True, True, False)
    task = yaml.safe_load((project.path / "evals/history" / added / "task.yaml").read_text())
    assert "Seven items cost too much" in task["prompt"]
    assert task["verify"][0]["junit"]["command"][-1] == "tests/test_price.py"


def test_a_model_that_refuses_stops_the_run_and_condemns_no_commit(project):
    with ModelServer([error(401, "bad key")]) as server:
        model = ("--rewrite=openai@m", f"--base-url={server.url}")
        done = shop(project).codebench("mine", ".", "--output=evals", "--from=history", *model)
    assert (done.code, "Traceback" in done.output) == (4, False)
    assert "seven" not in (project.path / "evals/mining.json").read_text()


def test_a_node_project_is_mined_from_its_url(project, need):
    need("node")
    test = "const { test } = require('node:test'), assert = require('node:assert'), { odd } = require('..')\n"
    test += "test('three', () => assert.ok(odd(3)))\n"
    files = {"package.json": "{}", "index.js": "exports.odd = (n) => n % 2 > 0\n", "test/odd.test.js": test}
    commit(project, "Start", files)
    fixed = {"index.js": "exports.odd = (n) => n % 2 !== 0\n"}
    commit(project, "Fix negatives", fixed | {"test/odd.test.js": test + "test('minus', () => assert.ok(odd(-3)))\n"})
    result = mine(project, "--from=history", "--from=mutation", "--limit=2", repository=project.path.as_uri())
    assert result["tasks"] == {"history": 1, "mutation": 1}
    assert list(verdicts(project, "evals").values()) == [("pass", "fail")] * 2


def test_a_c_folder_without_tests_or_history_gives_questions(project):
    project.write("uart.h", "int uart_ready(int flags);\n")
    functions = (f"int uart_{name}(int flags) {{ return flags {op} 4; }}\n" for name, op in UART.items())
    project.write("uart.c", '#include "uart.h"\n' + "".join(functions))
    project.write("main.c", '#include "uart.h"\nint main(void) { return uart_ready(4); }\n')
    result = mine(project, "--build-command=test -s uart.c")
    assert [note.partition(":")[0] for note in result["notes"]] == ["no history tasks", "no mutation tasks"]
    tasks = {each.task.tags[1]: each.task for each in load_suite(project.path / "evals", Registry()).tasks}
    assert {kind: task.answer for kind, task in tasks.items() if "open" not in task.tags} == {
        "importers": "ANSWER: main.c, uart.c",
        "definition": "ANSWER: uart.c",
        "locate-by-reading": "ANSWER: uart_ready",
    }
    found = verdicts(project, "evals")
    assert {found[task.id] for task in tasks.values() if "open" not in task.tags} == {("pass", "fail")}
    assert [found[task.id][1] for task in tasks.values() if "open" in task.tags] == ["insufficient"] * 4
    agent = "--agent=command:sh -c 'echo >> uart.c'"
    record = project.pytest(agent, "--suite=evals", "--task=maintainability").record
    assert (record["verdict"], record["descriptive"]["patch"], record["descriptive"]["build"]) == ("insufficient", 1, 1)


def test_bugs_that_would_make_unsound_tasks_are_rejected_with_their_reason(project):
    source = "def seen(n):\n    return n == 2\n\ndef unseen(n):\n    return n == 3\n\n"
    copied = "def copied(n):\n    return n == 4\n"
    test = "from lib import *\ndef test_it():\n    assert seen(2) and copied(4)\n"
    commit(project, "Start", {"lib.py": source + copied, "docs/copy.md": copied, "test_lib.py": test})
    result = mine(project, "--from=mutation")
    assert [name.partition("-")[0] for name in result["added"]] == ["seen"]
    rejected = {each["id"].partition("-")[0]: each["reason"] for each in result["rejected"]}
    assert rejected == {"unseen": "survived", "copied": "copy-in-workspace"}


def test_a_commit_with_flaky_tests_is_rejected(project):
    coins = "import os, pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_coin(n): assert os.urandom(1)[0] % 2"
    commit(project, "Start", {"shop/price.py": PRICE, "tests/test_price.py": TESTS})
    commit(project, "Toss", {"shop/price.py": FREE, "tests/test_price.py": TESTS + SEVEN + coins})
    done = project.codebench("mine", ".", "--output=evals", "--from=history", "--json")
    assert (done.code, reasons(json.loads(done.stdout))["toss"]) == (1, "flaky")


def test_an_interrupted_run_keeps_what_it_has_proven(project):
    source = "".join(f"def is_{n}(x):\n    return x == {n}\n" for n in range(2, 40))
    test = "import lib\ndef test_all():\n    assert all(getattr(lib, f'is_{n}')(n) for n in range(2, 40))\n"
    commit(project, "Start", {"lib.py": source, "test_lib.py": test})
    arguments = ("mine", ".", "--output=evals", "--from=mutation", "--concurrency=1")
    default_signal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with project.start(*arguments, module="pytest_codebench", preexec_fn=default_signal) as process:
        kept = next(line.split()[-1] for line in process.stderr if " kept " in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    suite = load_suite(project.path / "evals", Registry())
    assert kept in suite.lock
    assert len(suite.tasks) == len(suite.lock) < 38


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([".", "--output=."], "neither empty nor a mined suite"),
        (["gone", "--output=evals"], "is no folder"),
        ([".", "--output=evals", "--rev=nowhere"], "no such commit"),
        ([".", "--output=evals", "--test-command=make test"], "must have {junit}"),
        ([".", "--output=evals", "--rewrite=noop"], "is no model"),
        ([".", "--output=evals", "--from=mutation"], "No module named 'absent_package'"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_writes_nothing(project, arguments, cause):
    commit(project, "Start", {"a.py": "import absent_package\n", "test_a.py": "import a\ndef test_a(): ...\n"})
    done = project.codebench("mine", *arguments)
    assert (done.code, cause in done.output, (project.path / "evals").exists()) == (2, True, False), done.output
