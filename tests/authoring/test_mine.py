"""Mining small repositories for real, and running what comes out."""

import json
import shutil
import signal

import pytest
from model_server import ModelServer, error
from project import Project
from repositories import commit, history_task, mine, verdicts

from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.sources import starting_files
from pytest_codebench.tasks.suite import load_suite

pytestmark = pytest.mark.integration

PRICE = "def price(count):\n    return count * 3\n"
FREE = "def price(count):\n    if count == 7:\n        return 14\n    return count * 3\n"
TESTS = "from shop.price import price\n\ndef test_two():\n    assert price(2) == 6\n"
SEVEN = "\ndef test_seven():\n    assert price(7) == 14\n"
UART = {"ready": "==", "busy": "&", "set": "|"}


def shop(project, top=""):
    def change(message, files):
        commit(project, message, {top + name: text for name, text in files.items()})

    change("Start", {"src/shop/__init__.py": "", "src/shop/price.py": PRICE, "tests/test_price.py": TESTS})
    change("Fix the price of seven: it is 14", {"src/shop/price.py": FREE, "tests/test_price.py": TESTS + SEVEN})
    return project


def reasons(result):
    return {each["id"].partition("-")[2]: each["reason"] for each in result["rejected"]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_mined_suite_can_be_committed_extended_and_moved(project, tmp_path, monkeypatch):
    shop(project)
    commit(project, "Tidy", {"src/shop/price.py": FREE + "# x\n", "tests/test_price.py": TESTS + SEVEN + "x = 1\n"})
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
    prompt = history_task(project, added)["prompt"]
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
    task = history_task(project, added)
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


@pytest.mark.full
@pytest.mark.parametrize(("tests", "tags"), [("auto", ["tests-shown"]), ("hidden", ["tests-hidden", "vague"])])
def test_a_message_that_says_nothing_gets_its_tests_shown(project, tests, tags):
    commit(project, "Start", {"shop/price.py": PRICE, "tests/test_price.py": TESTS})
    commit(project, "Fix #12 <script>", {"shop/price.py": FREE, "tests/test_price.py": TESTS + SEVEN})
    [added] = mine(project, "--from=history", f"--tests={tests}")["added"]
    [loaded] = load_suite(project.path / "evals", Registry()).tasks
    assert list(loaded.task.tags) == ["history", *tags]
    shown = b"test_seven" in starting_files(loaded.task)["tests/test_price.py"].read()
    assert shown == ("tests/test_price.py" in loaded.task.protected) == (tests == "auto")
    assert verdicts(project, "evals") == {added: ("pass", "fail")}
    page = (project.path / "evals/tasks.html").read_text()
    assert ("Fix #12 &lt;script&gt;" in page, "<ins>+def test_seven" in page) == (True, True)


def test_only_new_tests_are_targets_and_a_part_that_none_needs_makes_the_task_weak(project):
    commit(project, "Start", {"shop/price.py": PRICE, "shop/tax.py": "RATE = 5\n", "tests/test_price.py": TESTS})
    tests = "from shop.price import half\n" + TESTS + "def test_half():\n    assert half(2) == 3\n"
    source = {"shop/price.py": PRICE + "def half(n):\n    return price(n) / 2\n", "shop/tax.py": "RATE = 6\n"}
    commit(project, "Add half, which halves a price", source | {"tests/test_price.py": tests})
    result = mine(project, "--from=history")
    task = history_task(project, *result["added"])
    assert task["target_tests"] == ["tests/test_price.py::test_half"]
    assert task["metadata"]["weakness"] == "the tests pass without the change to shop/tax.py"
    assert result["quality"] == {"tests-hidden": 1, "weak": 1}


@pytest.mark.full
def test_failed_detection_names_its_remedy_which_the_recipe_then_keeps(project):
    needy = "import os\nos.environ['SHOP']\n" + TESTS
    commit(project, "Start", {"shop/price.py": PRICE, "tests/test_price.py": needy})
    commit(project, "Price seven at 14", {"shop/price.py": FREE, "tests/test_price.py": needy + SEVEN})
    done = project.codebench("mine", ".", "--output=evals", "--min-tasks=3")
    assert (done.code, "KeyError: 'SHOP'" in done.output, "--env=NAME=VALUE" in done.output) == (1, True, True)
    mine(project, "--from=history", "--env=SHOP=one")
    recipe = project.path / "evals/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("SHOP: one", "SHOP: two"))
    [added] = mine(project, "--from=mutation", "--limit=1")["added"]
    assert "SHOP: two" in (project.path / "evals/mutation" / added / "task.yaml").read_text()


@pytest.mark.full
def test_tangled_bugs_are_told_by_symptom_and_each_must_be_fixed(project):
    source = "def net(n):\n    return n + 7\n\ndef tax(n):\n    return n + 20\n\n"
    source += "def total(n):\n    return net(n) + tax(n)\n"
    test = "import lib\ndef test_bill():\n    assert lib.total(2) == 31\n"
    commit(project, "Start", {"lib.py": source, "test_lib.py": test})
    [added] = mine(project, "--from=tangled")["added"]
    [loaded] = load_suite(project.path / "evals", Registry()).tasks
    files = starting_files(loaded.task)
    assert (list(files), files["lib.py"].read().decode()) == (["lib.py"], source.replace("+", "-"))
    assert ("13 == 31" in loaded.task.prompt, "tax" in loaded.task.prompt) == (True, False)
    assert verdicts(project, "evals") == {added: ("pass", "fail")}


def test_a_commit_with_flaky_tests_is_rejected(project):
    coins = "import os, pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_coin(n): assert os.urandom(1)[0] % 2"
    commit(project, "Start", {"shop/price.py": PRICE, "tests/test_price.py": TESTS})
    commit(project, "Toss", {"shop/price.py": FREE, "tests/test_price.py": TESTS + SEVEN + coins})
    done = project.codebench("mine", ".", "--output=evals", "--from=history", "--json")
    assert (done.code, reasons(json.loads(done.stdout))["toss"]) == (1, "flaky")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_keeps_what_it_has_proven(project, stop):
    source = "".join(f"def is_{n}(x):\n    return x == {n}\n" for n in range(2, 40))
    test = "import lib\ndef test_all():\n    assert all(getattr(lib, f'is_{n}')(n) for n in range(2, 40))\n"
    commit(project, "Start", {"lib.py": source, "test_lib.py": test})
    arguments = ("mine", ".", "--output=evals", "--from=mutation", "--concurrency=1")
    with project.start(*arguments, module="pytest_codebench") as process:
        kept = next(line.split()[-1] for line in process.stderr if " kept " in line)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    suite = load_suite(project.path / "evals", Registry())
    assert kept in suite.lock
    assert kept in [loaded.task.id for loaded in suite.tasks]
    assert len(suite.tasks) < 38


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([".", "--output=."], "neither empty nor a mined suite"),
        (["gone", "--output=evals"], "is no folder"),
        ([".", "--output=evals", "--rev=nowhere"], "no such commit"),
        ([".", "--output=evals", "--test-command=make test"], "must have {junit}"),
        ([".", "--output=evals", "--env=NAME"], "NAME=VALUE"),
        ([".", "--output=evals", "--rewrite=noop"], "is no model"),
        ([".", "--output=evals", "--from=mutation"], "No module named 'absent_package'"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_writes_nothing(project, arguments, cause):
    commit(project, "Start", {"a.py": "import absent_package\n", "test_a.py": "import a\ndef test_a(): ...\n"})
    done = project.codebench("mine", *arguments)
    assert (done.code, cause in done.output, (project.path / "evals").exists()) == (2, True, False), done.output
