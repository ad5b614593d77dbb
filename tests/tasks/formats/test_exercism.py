"""Exercism's folders. Each sample has one test that is switched off, and only that one catches the stub."""

import json

import pytest
from imported import loaded, tasks, write_all

from pytest_codebench.core.errors import FileError
from pytest_codebench.tasks.sources import overlay, starting_files

CPP_TESTS = """#include <fstream>
#include "two_fold.h"
int main(int, char** arguments) {
    std::ofstream report(arguments[4]);
    report << "<testsuite><testcase name='zero'>" << (twice(0) == 0 ? "" : "<failure/>") << "</testcase>";
#ifdef EXERCISM_RUN_ALL_TESTS
    report << "<testcase name='two'>" << (twice(2) == 4 ? "" : "<failure/>") << "</testcase>";
#endif
    report << "</testsuite>";
}
"""
CMAKE = """cmake_minimum_required(VERSION 3.10)
get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
project(${name} CXX)
add_executable(${name} two_fold_test.cpp two_fold.cpp)
if(EXERCISM_RUN_ALL_TESTS)
  add_compile_definitions(EXERCISM_RUN_ALL_TESTS)
endif()
"""
# By language: the solution files, the test file, the example, and the rest.
EXERCISES = {
    "python": (
        {"two_fold.py": "def twice(n):\n    return 0\n"},
        {
            "two_fold_test.py": "from two_fold import twice\ndef test_zero(): assert twice(0) == 0\n"
            "def test_two(): assert twice(2) == 4\n"
        },
        {".meta/example.py": "def twice(n):\n    return 2 * n\n"},
        {},
    ),
    "go": (
        {"two.go": "package two\nfunc Twice(n int) int { return 0 }\n"},
        {
            "two_test.go": 'package two\nimport "testing"\n'
            "func TestZero(t *testing.T) { if Twice(0) != 0 { t.Fail() } }\n"
        },
        {".meta/example.go": "package two\nfunc Twice(n int) int { return 2 * n }\n"},
        {
            "go.mod": "module two\ngo 1.18\n",
            "cases_test.go": 'package two\nimport "testing"\n'
            "func TestTwo(t *testing.T) { if Twice(2) != 4 { t.Fail() } }\n",
        },
    ),
    "javascript": (
        {"two.js": "exports.twice = () => 0;\n"},
        {
            "two.spec.js": "const { twice } = require('./two');\n"
            "test('zero', () => expect(twice(0)).toBe(0));\nxtest('two', () => expect(twice(2)).toBe(4));\n"
        },
        {".meta/proof.ci.js": "exports.twice = (n) => 2 * n;\n"},
        {"package.json": '{"devDependencies": {"jest": "^29"}}'},
    ),
    "rust": (
        {
            "src/lib.rs": "pub fn twice(_: i32) -> i32 { 0 }\n",
            "Cargo.toml": '[package]\nname = "two"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n',
        },
        {
            "tests/two.rs": "#[test]\nfn zero() { assert_eq!(two::twice(0), 0); }\n#[test]\n#[ignore]\n"
            "fn two() { assert_eq!(two::twice(2), 4); }\n"
        },
        {".meta/example.rs": "pub fn twice(n: i32) -> i32 { 2 * n }\n"},
        {},
    ),
    "cpp": (
        {"two_fold.cpp": "", "two_fold.h": "inline int twice(int) { return 0; }\n"},
        {"two_fold_test.cpp": CPP_TESTS},
        {".meta/example.h": "inline int twice(int n) { return 2 * n; }\n"},
        {"CMakeLists.txt": CMAKE},
    ),
    "java": (
        {"src/main/java/Two.java": "class Two {}"},
        {"src/test/java/TwoTest.java": '@Disabled("Later (1)")\n@Test void a() {}\n@Disabled\n@Test void b() {}\n'},
        {".meta/src/reference/java/Two.java": "class Two { Helper h; }", ".meta/src/reference/java/Helper.java": ""},
        {"build.gradle": ""},
    ),
}


def exercise(top, language):
    solution, test, example, rest = EXERCISES[language]
    config = {"files": {"solution": list(solution), "test": list(test), "example": list(example)}}
    docs = {
        ".docs/instructions.append.md": "Third.",
        ".docs/instructions.md": "Second.",
        ".docs/introduction.md": "First.",
    }
    private = {".meta/config.json": json.dumps(config), ".approaches/a.md": "Answer", ".articles/a.md": "Answer"}
    return write_all(top / language / "exercises/practice/two-fold", solution | test | example | rest | docs | private)


@pytest.mark.parametrize("language", EXERCISES)
def test_the_agent_sees_neither_tests_nor_answers(tmp_path, language):
    task = tasks(exercise(tmp_path, language))[f"{language}/two-fold"]
    solution, _, _, rest = EXERCISES[language]
    assert starting_files(task).keys() == {*solution, *rest} - {"cases_test.go"}
    assert task.prompt.startswith("First.\n\nSecond.\n\nThird.") and next(iter(solution)) in task.prompt


@pytest.mark.parametrize(("folder", "count"), [(".", 6), ("go", 1), ("go/exercises", 1), ("go/exercises/practice", 1)])
def test_any_level_of_the_tree_is_a_suite(tmp_path, folder, count):
    for language in EXERCISES:
        exercise(tmp_path, language)
    assert len(found := tasks(tmp_path / folder)) == count and "go/two-fold" in found


def test_java_tests_are_switched_on_and_examples_keep_their_names(tmp_path):
    task = tasks(exercise(tmp_path, "java"))["java/two-fold"]
    assert (
        overlay(task.checks, {})["src/test/java/TwoTest.java"].read() == b"\n@Test void a() {}\n\n@Test void b() {}\n"
    )
    assert overlay(task.solution, {}).keys() == {"src/main/java/Two.java", "src/main/java/Helper.java"}


def test_crates_are_fetched_only_where_the_example_needs_them(tmp_path):
    folder = exercise(tmp_path, "rust")
    assert tasks(folder)["rust/two-fold"].setup == ()
    write_all(folder, {".meta/Cargo-example.toml": '[dependencies]\n# Why.\nrand = "0.8"\n'})
    task = tasks(folder)["rust/two-fold"]
    assert "cargo vendor" in task.setup[0] and b"rand" in starting_files(task)["Cargo.toml"].read()


def test_a_broken_exercise_names_itself(tmp_path):
    (exercise(tmp_path, "python") / "two_fold_test.py").unlink()
    config = exercise(tmp_path, "go") / ".meta/config.json"
    config.write_text('{"files": {"solution": ["a.rb"], "test": []}}')
    found = loaded(tmp_path)
    assert "two_fold_test.py does not exist" in found["python/two-fold"].problem
    assert "only exercises in python, go" in found["rb/two-fold"].problem
    config.unlink()
    with pytest.raises(FileError, match=r"config\.json: cannot read"):
        loaded(tmp_path)


@pytest.mark.parametrize(
    "language",
    ["python", *(pytest.param(name, marks=pytest.mark.full) for name in ("go", "javascript", "rust", "cpp"))],
)
def test_the_example_passes_and_the_stub_fails_the_last_test(project, language):
    exercise(project.path / "my exercises", language)
    done = project.pytest("--suite=my exercises", "--agent=reference", "--agent=noop")
    assert {line["agent"]: (line["verdict"], line["score"]) for line in done.lines} == {
        "reference": ("pass", 1),
        "noop": ("fail", 0.5),
    }, done.output
