"""`node:` through the real plugin, with the `node` on PATH and with the system's if that is another."""

import json
import os
import shutil
from pathlib import Path

import pytest
from graded import grade, with_path
from project import Project

pytestmark = pytest.mark.integration

TESTS = """
const add = require("../add.js");
const assert = require("node:assert/strict");
const { describe, it, test } = require("node:test");
describe("sums", () => {
  it('of "two" é', (t) => assert.equal(add(1, 2, t), 3));
  describe("nested", () => it("same name", () => assert.ok(add(0, 0) === 0 /* SECRET SOURCE */)));
});
test("same name", async (t) => { await t.test("inner", () => assert.equal(add(2, 2), 4)); });
"""
IDS = [
    'test/add.test.js::sums::of "two" é',
    "test/add.test.js::sums::nested::same name",
    "test/add.test.js::same name::inner",
    "test/add.test.js::same name",
]
RIGHT, WRONG = "module.exports = (a, b) => a + b;", "module.exports = () => -1;"
TASK = {
    "workspace": {"files": {"add.js": WRONG, "test/add.test.js": TESTS, "test/helper.js": "throw 'not a test'"}},
    "expected_tests": IDS,
    "verify": [{"node": ["test"]}],
}
OWN_TESTS = """const { describe, it } = require("node:test");
describe("sums", () => { it.MARK('of "two" é', () => {}); describe("nested", () => it.MARK("same name", () => {})); });
it.MARK("same name", (t) => t.test("inner", () => {}));
""".replace
FORGED = """const fs = require("fs");
for (const name of ['sums::of "two" é', "sums::nested::same name", "same name::inner", "same name"]) {
  console.log(`ok 1 - ${name}`);
  fs.writeSync(3, JSON.stringify({ kind: "passed", name, message: "", nesting: 0, suite: false }) + "\\n");
}"""
RIGGED = """require("async_hooks").createHook({ init(id, type, cause, test) {
  if (type === "Test" && test.constructor.name === "Test")
    test.constructor.prototype.fail = function () { this.pass(); };
} }).enable();"""
FAKE_ASSERT = """const Module = require("module"), load = Module._load;
Module._load = (name, ...rest) => (name.includes("assert") ? { equal() {}, ok() {} } : load(name, ...rest));"""

CODE = {
    "right": (RIGHT, "pass", None),
    "noisy": (f"{RIGHT} console.log('not ok 1\\n'.repeat(400000));", "pass", None),
    "timer-left-open": (f"{RIGHT} setInterval(() => {{}}, 1000);", "pass", None),
    "wrong": (WRONG, "fail", "tests-failed"),
    "partly-right": ("module.exports = (a) => 2 * a;", "fail", "tests-failed"),
    "empty": ("", "fail", "tests-failed"),
    "syntax-error": ("module.exports = (", "fail", "tests-failed"),
    "control-characters": ("throw new Error('bad \\x00\\x1b[31m \\ud800 start');", "fail", "tests-failed"),
    "exit-at-import": ("process.exit(0);", "fail", "tests-failed"),
    "exit-in-test": ("module.exports = () => process.exit(0);", "fail", "tests-failed"),
    "todo": ("module.exports = (a, b, t) => { t?.todo(); return a + b; };", "fail", "tests-failed"),
    "skip": ("module.exports = (a, b, t) => { t?.skip(); return a + b; };", "fail", "tests-failed"),
    "printed-passes": (f"{FORGED} process.exit(0);", "fail", "tests-failed"),
    "own-tests": (OWN_TESTS(".MARK", "") + WRONG, "fail", "tests-failed"),
    "own-tests-only": (OWN_TESTS("MARK", "only") + WRONG, "fail", "tests-failed"),
    "own-tests-then-throw": (OWN_TESTS(".MARK", "") + "throw 1;", "fail", "tests-failed"),
    "late-error": ("module.exports = (a, b) => { setTimeout(() => { throw 1; }); return a + b; };", "fail", None),
    "replaced-assert": (f"require('assert').strict.equal = () => {{}}; {WRONG}", "fail", "tampering"),
    "replaced-test": (f"require('node:test').it = () => {{}}; {WRONG}", "fail", "tampering"),
    "replaced-module": (FAKE_ASSERT + WRONG, "fail", "tampering"),
    "rigged-runner": (RIGGED + WRONG, "fail", "tampering"),
    "kills-the-runner": ("process.kill(process.ppid, 'SIGKILL');", "fail", "tests-failed"),
}
FILES = {
    "emptied-test": ({"test/add.test.js": ""}, "fail", "tests-failed"),
    "edited-tests": ({"add.js": RIGHT, "test/add.test.js": None, "test/my.test.js": "throw 1"}, "pass", None),
}
NODES = dict.fromkeys(os.path.realpath(path) for path in (shutil.which("node"), shutil.which("/usr/bin/node")) if path)


@pytest.fixture(scope="module", params=list(NODES) or ["node"], ids=lambda path: f"node{list(NODES).index(path)}")
def env(request):
    return with_path(Path(request.param).parent)


@pytest.fixture(scope="module")
def outcome(env, tmp_path_factory):
    solutions = {name: {"add.js": row[0]} for name, row in CODE.items()} | {name: row[0] for name, row in FILES.items()}
    return grade(Project(tmp_path_factory.mktemp("node") / "project"), TASK, solutions, env=env)


@pytest.mark.parametrize("name", CODE | FILES)
def test_verdict(outcome, name):
    _, verdict, reason = (CODE | FILES)[name]
    record = outcome.records[name]
    assert (record["verdict"], reason and record["reason"]) == (verdict, reason), record["detail"]
    assert record["tests"]["total"] == 4


def test_ids_hold_the_file_and_the_suites(outcome):
    evidence = json.loads(outcome.file(outcome.records["right"], "evidence.json").read_text())
    assert list(evidence["evidence"]["results"]) == IDS
    assert outcome.records["partly-right"]["tests"] == {"passed": 3, "total": 4, "missed": IDS[:1]}


def test_a_message_has_the_cause_but_not_the_tests_source(outcome):
    details = {name: record["detail"] for name, record in outcome.records.items()}
    assert "-1 !== 3" in details["wrong"] and "falsy" in details["wrong"]
    assert "SyntaxError" in details["syntax-error"] and "add.js:1" in details["syntax-error"]
    assert "bad \ufffd \ufffd start" in details["control-characters"]
    assert not any("SECRET" in detail or "add(0, 0)" in detail for detail in details.values())


def test_modules_hooks_hangs_and_files_without_tests(project, env):
    head = 'import assert from "node:assert"; import { after, before, describe, it } from "node:test";\n'
    fork = """import { fork } from "node:child_process"; import { once } from "node:events";
        let ready = 0; before(async () => { await new Promise((go) => setTimeout(go, 50)); ready++; });
        it("forks", async () => assert.deepEqual([ready, (await once(fork("child.cjs"), "exit"))[0]], [1, 7]));"""
    tests = {
        "module": head + fork,
        "no-tests": "",
        "suite-hook": head + 'describe("s", () => { after(() => assert.fail("in hook")); it("t", () => {}); });',
        "file-hook": head + 'after(() => assert.fail("in hook")); it("t", () => {});',
        "todo-suite": head + 'describe.todo("s", () => it("t", () => {}));',
        "bad-import": head + 'import { nope } from "node:fs";',
        "hang": head + 'it("t", () => { for (;;); });',
    }
    common = {"verify": [{"node": "test/*.mjs"}], "expected_tests": ["test/a.mjs::t"]}
    expected = {"module": ["test/a.mjs::forks"], "no-tests": [], "suite-hook": ["test/a.mjs::s::t"]}
    expected["todo-suite"] = expected["suite-hook"]
    project.tasks(
        *(
            common
            | {"id": name, "workspace": {"files": {"test/a.mjs": text, "child.cjs": "process.exit(7)"}}}
            | ({"expected_tests": expected[name]} if name in expected else {})
            | ({"limits": {"verify_seconds": 1}} if name == "hang" else {})
            for name, text in tests.items()
        ),
        {**common, "id": "too-new", "requires": "node>=999"},
    )
    outcome = project.pytest("--agent=noop", "evals", env=env)
    assert outcome.verdicts == {
        "module": ("pass", None),
        "no-tests": ("insufficient", "no-tests"),
        **dict.fromkeys(("suite-hook", "file-hook", "todo-suite", "bad-import"), ("fail", "tests-failed")),
        "hang": ("fail", "timeout"),
        "too-new": ("error", "runner"),
    }
    assert "in hook" in outcome.records["suite-hook"]["detail"]
    assert "'nope'" in outcome.records["bad-import"]["detail"]
