"""`rust`: tests that live in the files which an agent edits."""

import pytest
from graded import grade

from pytest_codebench.verify.runners.inline_tests import split, with_tests

MANIFEST = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'
ADD = "pub fn add(a: i32, b: i32) -> i32 {{ {} }}\n".format
ZERO = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn zero() { assert_eq!(super::add(0, 0), 0); }\n}\n"
TWO = ZERO.replace("}\n}", "}\n    #[test]\n    fn two() { assert_eq!(super::add(1, 1), 2); }\n}")


@pytest.mark.integration
def test_the_tasks_inline_tests_replace_the_agents(project, need):
    need("cargo")
    task = {
        "workspace": {"files": {"Cargo.toml": MANIFEST, "src/lib.rs": ADD(0) + ZERO}},
        "checks": {"files": {"src/lib.rs.tests": TWO}},
        "verify": ["rust"],
        "expected_tests": ["src/lib.rs::tests::zero", "src/lib.rs::tests::two"],
    }
    solutions = {
        "right": {"src/lib.rs": ADD("a + b")},
        "own-tests": {"src/lib.rs": ADD(0) + TWO.replace(", 2)", ", 0)")},
        "no-build": {"src/lib.rs": ADD("nope")},
    }
    records = grade(project, task, solutions).records
    assert {name: record["score"] for name, record in records.items()} == {"right": 1, "own-tests": 0.5, "no-build": 0}
    assert "`nope`" in records["no-build"]["detail"]


@pytest.mark.parametrize(
    "code",
    [
        'const A: &str = "#[cfg(test)] mod x {";',
        'const A: &str = r#"" #[test] {"#;',
        "fn a<'x>(c: &'x char) -> bool { *c == '{' }",
        "/* /* nested */ #[test] */ fn a() {}",
        "#![deny(warnings)]",
        "#[cfg(not(test))]\nfn a() {}",
    ],
)
@pytest.mark.parametrize("tests", [f"\n{ZERO.strip()}", "\n// Why.\n#[test]\nfn a() {}", "\n#[cfg(test)] use a::{b};"])
def test_tests_are_told_from_code_that_looks_like_them(code, tests):
    source = f"{code}{tests}\nfn last() {{}}\n".encode()
    assert split(source) == (f"{code}\nfn last() {{}}\n".encode(), tests.encode())
    assert with_tests(source, tests.encode()) == source
