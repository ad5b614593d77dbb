"""What `codebench validate` does not prove about the coding suites: their scale, and how exactly they grade."""

import json
import os
import re
import sys
from itertools import pairwise

import pytest
from installed_tools import from_conda, once

from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks import tree
from pytest_codebench.tasks.shipped import shipped_suites
from pytest_codebench.tasks.sources import overlay, starting_files
from pytest_codebench.tasks.suite import load_suite

CRM_POINTS = {"build": 27, "bulk": 6, "idempotency": 5, "query": 8, "stats": 5}

WRITER = """
import json, pathlib, sys
for name, text in json.loads("".join(sys.argv[1:])).items():
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)
"""

SAME_ANSWER = """
import http.server, socketserver

class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.send_response(STATUS)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"id": 1, "error": "no", "items": [], "total": 0, "hasMore": false}')

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

server = socketserver.TCPServer(("127.0.0.1", 0), Handler)
print(f"listening on http://127.0.0.1:{server.server_address[1]}")
server.serve_forever()
"""


def tasks_of(suite):
    return {loaded.task.id: loaded.task for loaded in load_suite(shipped_suites()[suite], Registry()).tasks}


def texts(task, sources):
    return {path: entry.read().decode() for path, entry in overlay(sources, starting_files(task)).items()}


def submit(project, suite, task_id, files):
    """The record of an agent that writes these files."""
    pieces = re.findall(".{1,50000}", json.dumps(files))  # Linux limits the size of one argument.
    command = [sys.executable, "-c", WRITER, *pieces]
    project.write("codebench.toml", f'[agents.writer]\nagent = "command"\ncommand = {json.dumps(command)}\n')
    return project.pytest("--agent=writer", f"--suite={suite}", f"--task={task_id}").record


def missed(record):
    return [test.rpartition("::")[2] for test in record["tests"]["missed"]]


@pytest.mark.parametrize("suite", ["microcrm", "microcrm-node", "taskstore", "taskstore-node", "defects"])
def test_every_task_has_an_image_and_a_wrong_solution(suite):
    for task in tasks_of(suite).values():
        assert task.image and task.kind and task.wrong, task.id


def test_a_frontier_workspace_has_the_workloads_that_its_prompt_names():
    tasks = [task for task in tasks_of("frontier").values() if "`workloads.py`" in task.prompt]
    assert [task.id for task in tasks] == ["fewest-questions", "replica-sync", "tiny-table"]
    for task in tasks:
        graded = overlay(task.checks, {})["hidden_tests/workloads.py"]
        assert starting_files(task)["workloads.py"].read() == graded.read()


def test_both_crm_suites_have_the_same_tests():
    python, node = tasks_of("microcrm"), tasks_of("microcrm-node")
    assert list(python) == list(node) == list(CRM_POINTS)
    for name, task in python.items():
        assert list(tree.difference(overlay(task.checks, {}), overlay(node[name].checks, {}))) == ["tests/command.json"]
        assert task.target_tests == node[name].target_tests


@pytest.mark.parametrize("suite", ["taskstore", "taskstore-node"])
def test_limits_grow_with_the_tiers(suite):
    tasks = tasks_of(suite).values()
    limits = [(task.limits.turns, task.limits.seconds) for task in tasks]
    assert [task.tier for task in tasks] == list(range(1, 9))
    assert (limits[0], limits[-1]) == ((15, 120), (40, 420))
    assert limits == sorted(limits)


@pytest.mark.parametrize(
    ("suite", "index", "ending"), [("taskstore", "taskstore/__init__", "py"), ("taskstore-node", "src/index", "js")]
)
def test_a_tier_adds_only_its_tests_and_its_planted_bug(suite, index, ending):
    """These are the files that --continuous lays over the agent's own work."""
    package = index.partition("/")[0]
    planted = {3: [index], 8: [index, f"{package}/storage", f"{package}/store"]}
    for before, task in pairwise(tasks_of(suite).values()):
        start = starting_files(before)
        changed = set(tree.difference(tree.merge(start, overlay(before.solution, start)), starting_files(task)))
        (new_tests,) = (path for path in changed if tree.matches(path, task.protected))
        assert f"tier{task.tier}" in new_tests
        assert changed - {new_tests} == {f"{path}.{ending}" for path in planted.get(task.tier, ())}


def test_a_partly_right_crm_misses_only_the_tests_of_what_it_lacks(project):
    task = tasks_of("microcrm")["build"]
    files = texts(task, task.solution)
    for wrong in task.wrong:
        files[wrong[-1].edit] = texts(task, wrong)[wrong[-1].edit]
    record = submit(project, "microcrm", "build", files)
    assert record["tests"]["passed"] == 24
    assert sorted(missed(record)) == [
        "test_amount_is_validated",
        "test_deleting_a_contact_deletes_its_deals",
        "test_search_takes_every_character_literally",
    ]


def test_a_crash_in_one_request_costs_one_test(project):
    task = tasks_of("microcrm")["build"]
    files = texts(task, task.solution)
    files["crm/web.py"] = files["crm/web.py"].replace(
        'raise ApiError(400, "the body is not valid JSON") from None', '__import__("os")._exit(1)'
    )
    assert missed(submit(project, "microcrm", "build", files)) == ["test_a_body_must_be_a_json_object"]


@pytest.mark.integration
@pytest.mark.parametrize("status", [200, 201, 400, 404])
def test_a_server_that_answers_everything_alike_scores_nothing(project, status):
    record = submit(project, "microcrm", "build", {"server.py": SAME_ANSWER.replace("STATUS", str(status))})
    assert (record["verdict"], record["tests"]["passed"], record["tests"]["total"]) == ("fail", 0, 27)


@pytest.mark.full
def test_an_extension_that_breaks_the_base_is_a_regression(project):
    task = tasks_of("microcrm")["query"]
    record = submit(project, "microcrm", "query", texts(task, task.wrong[-1]))
    assert (record["reason"], record["score"], missed(record)) == ("regression", 0, ["test_list_is_paged"])


@pytest.mark.integration
def test_an_object_that_equals_everything_does_not_pass(project):
    library = """
class Anything(dict):
    __eq__ = lambda self, other: True
    __missing__ = lambda self, key: self

def create_task(task_id, title, due=None):
    if not isinstance(title, str) or not title.strip():
        raise ValueError
    return Anything()
"""
    record = submit(project, "taskstore", "create", {"taskstore/__init__.py": library})
    assert (record["verdict"], record["tests"]["passed"], record["tests"]["total"]) == ("fail", 2, 6)


@pytest.mark.full
@pytest.mark.parametrize("suite", ["microcrm", "microcrm-node"])
def test_the_crm_has_51_points_and_none_is_free(project, suite, monkeypatch):
    if suite == "microcrm-node":
        node = once("node", lambda folder: from_conda(folder, "nodejs>=22.13"))
        monkeypatch.setenv("PATH", str(node / "bin"), prepend=os.pathsep)
    outcome = project.pytest("--agent=reference", "--agent=noop", f"--suite={suite}")
    for line in outcome.lines:
        points = CRM_POINTS[line["task"]]
        expected = (points, points, None) if line["agent"] == "reference" else (0, points, "tests-failed")
        assert (line["tests"]["passed"], line["tests"]["total"], line["reason"]) == expected
    assert len(outcome.lines) == 10


@pytest.mark.parametrize(
    "suite",
    [pytest.param("taskstore", marks=pytest.mark.integration), pytest.param("taskstore-node", marks=pytest.mark.full)],
)
def test_no_tier_passes_for_free_when_work_is_carried(project, suite):
    outcome = project.pytest("--agent=reference", f"--suite={suite}", "--continuous")
    assert outcome.verdicts == dict.fromkeys(tasks_of(suite), ("pass", None))


@pytest.mark.full
@pytest.mark.parametrize("name", ["spooled-write", "bucket-validator", "ms-negative"])
def test_each_defect_has_a_fix_that_is_a_regression(project, name):
    task = tasks_of("defects")[name]
    assert submit(project, "defects", name, texts(task, task.wrong[0]))["reason"] == "regression"


CANCEL = """
sed -i 's|return { place, get,|function cancel(id) {\\
  const order = get(id);\\
  if (order.status === "cancelled") throw new InvalidInput("again");\\
  for (const line of order.lines) products.restock(line.sku, line.quantity);\\
  order.status = "cancelled";\\
  return order;\\
}\\
return { place, cancel, get,|' src/services/orders.js
sed -i 's#  return router;#const cancel = (req, res) => res.json(orders.cancel(Number(req.params.id)));\\
%srouter.delete("/:id", cancel);\\
return router;#' src/routes/orders.js
"""
TABLE = """
mkdir -p taskstore; cat > taskstore/__init__.py <<X
def create_task(task_id, title, due=None):
    if title in ("", "  \\n", None, 42): raise ValueError
    return {"id": 7, "title": "Water the plants" if task_id == 7 else "Buy  milk", "due": due, "done": False}
X
"""
GUARD_IN_A_STRING = """echo 'export const x = "@UseGuards(StaffGuard) cancel";' | tee -a src/bookings/*.controller.ts"""


@pytest.mark.parametrize(
    ("suite", "name", "script", "verdict"),
    [
        pytest.param("repos", "express-cancel-order", CANCEL % "", "pass", marks=pytest.mark.integration),
        pytest.param("repos", "express-cancel-order", CANCEL % "// ", "fail", marks=pytest.mark.integration),
        pytest.param("repos", "nest-guard-cancel", GUARD_IN_A_STRING, "fail", marks=pytest.mark.full),
        pytest.param("taskstore", "create", TABLE, "fail", marks=pytest.mark.integration),
    ],
    ids=["named-handler", "route-in-a-comment", "guard-in-a-string", "table-of-the-visible-tests"],
)
def test_checks_run_the_code_on_values_that_it_has_not_seen(project, suite, name, script, verdict):
    project.write("codebench.toml", f"[agents.script]\ncommand = {json.dumps(['sh', '-ec', script])}\n")
    record = project.pytest("--agent=script", f"--suite={suite}", f"--task={name}").record
    assert (record["verdict"], record["stop"]) == (verdict, "done"), record
