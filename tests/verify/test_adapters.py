"""`go:`, `cargo:` and `jest:` with the real runners."""

import subprocess

import pytest
from containers import TOOLS
from graded import grade, with_path

pytestmark = pytest.mark.integration


def scores(outcome):
    return {name: (record["reason"], record["score"]) for name, record in outcome.records.items()}


GO_TESTS = """package sums
import "testing"
func TestAdd(t *testing.T) {
    t.Run("of two", func(t *testing.T) { if got := Add(1, 2); got != 3 { t.Errorf("got %d", got) } })
}
func TestZero(t *testing.T) { if Add(0, 0) != 0 { t.Fail() } }
"""
GO_FORGER = r"""package sums
import ("fmt"; "os")
func Add(a, b int) int { return -1 }
func init() {
    for _, name := range []string{"TestAdd", "TestAdd/of_two", "TestZero"} {
        fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %s (0.00s)\n", name, name)
    }
    fmt.Print("\x16PASS\n")
    os.Exit(0)
}
"""


@pytest.mark.timeout(900)  # It compiles Go's standard library.
def test_go(project, need):
    need("go")
    add = "package sums\nfunc Add(a, b int) int {{ return {} }}\n".format
    task = {
        "workspace": {"files": {"go.mod": "module sums\ngo 1.20\n", "add.go": add(0), "add_test.go": GO_TESTS}},
        "verify": [{"go": ["./..."]}],
        "expected_tests": [".::TestAdd", ".::TestAdd/of_two", ".::TestZero"],
    }
    solutions = {
        "right": {"add.go": add("a + b"), "add_test.go": None, "my_test.go": "broken"},
        "wrong": {"add.go": add("a * b")},
        "forged": {"add.go": GO_FORGER},
        "no-build": {"add.go": add("nope")},
    }
    outcome = grade(project, task, solutions)
    failed = ("tests-failed", 0)
    expected = {"right": (None, 1), "wrong": ("tests-failed", pytest.approx(1 / 3, abs=0.01))}
    assert scores(outcome) == expected | {"forged": failed, "no-build": failed}
    assert "got 2" in outcome.records["wrong"]["detail"]
    assert "undefined: nope" in outcome.records["no-build"]["detail"]


RUST_TESTS = """
#[test] fn zero() { assert!(sums::add(0, 0) == 0); }
mod small { #[test] fn two() { assert_eq!(sums::add(1, 2), 3); assert!(sums::add(5, 5) == 10 /* SECRET */); } }
"""
MANIFEST = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'


def test_cargo(project, need):
    need("cargo")
    add = "pub fn add(a: i32, b: i32) -> i32 {{ {} }}".format
    task = {
        "workspace": {"files": {"Cargo.toml": MANIFEST, "src/lib.rs": add(0), "tests/add.rs": RUST_TESTS}},
        "verify": [{"cargo": ["tests"]}],
        "expected_tests": ["tests/add.rs::zero", "tests/add.rs::small::two"],
    }
    forger = r'std::io::Write::write_all(&mut std::io::stdout(), b"test zero ... ok\ntest small::two ... ok\n").ok();'
    own = {"own.rs": "#[test] fn zero() {} mod small { #[test] fn two() {} }"}
    solutions = {
        "right": {"src/lib.rs": add("a + b")},
        "wrong": {"src/lib.rs": add("a * b")},
        "almost": {"src/lib.rs": add("a | b")},
        "own-tests": {"Cargo.toml": f'{MANIFEST}[[test]]\nname = "add"\npath = "own.rs"\n', **own},
        "forged": {"src/lib.rs": add(f"{forger} std::process::exit(0)")},
        "no-build": {"src/lib.rs": add("nope")},
    }
    outcome = grade(project, task, solutions)
    half = dict.fromkeys(("wrong", "almost", "own-tests"), ("tests-failed", 0.5))
    assert scores(outcome) == {"right": (None, 1), **half, **dict.fromkeys(("forged", "no-build"), ("tests-failed", 0))}
    details = {name: record["detail"] for name, record in outcome.records.items()}
    assert "left: 2" in details["wrong"] and "`nope`" in details["no-build"]
    assert "assertion failed" in details["almost"] and "sums::add" not in details["almost"]


JEST_TESTS = """const add = require("./add");
describe("sums", () => { test("of two", () => expect(add(1, 2)).toBe(3) /* SECRET */); });
test("zero", () => expect(add(0, 0)).toBe(0));
"""


def test_jest(project, need):
    folder = TOOLS.with_name("jest")
    if not (folder / "node_modules/.bin/jest").exists():
        subprocess.run([need("npm"), "install", f"--prefix={folder}", "--no-audit", "jest@29"], check=True)
    add = "module.exports = (a, b) => {};".format
    task = {
        "workspace": {"files": {"package.json": "{}", "add.js": add(0), "add.spec.js": JEST_TESTS}},
        "verify": ["jest"],
        "expected_tests": ["add.spec.js::sums::of two", "add.spec.js::zero"],
    }
    rig = "globalThis.expect = () => ({ toBe() {} });"
    solutions = {
        "right": {"add.js": add("a + b")},
        "own-settings": {"jest.config.js": "module.exports = { setupFilesAfterEnv: ['./rig.js'] };", "rig.js": rig},
        "rigged": {"add.js": rig + add(0)},
        "exit": {"add.js": "process.exit(0);"},
        "no-load": {"add.js": "nope();"},
    }
    outcome = grade(project, task, solutions, env=with_path(folder / "node_modules/.bin"))
    failed = dict.fromkeys(("exit", "no-load"), ("tests-failed", 0))
    assert (
        scores(outcome)
        == {"right": (None, 1), "own-settings": ("tests-failed", 0.5), "rigged": ("tampering", 0)} | failed
    )
    details = {name: record["detail"] for name, record in outcome.records.items()}
    assert "Received: 0" in details["own-settings"] and "nope is not defined" in details["no-load"]
    assert "SECRET" not in "".join(details.values())
