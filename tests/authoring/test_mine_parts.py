"""The parts of mining that need no test run."""

import ast

import pytest

from pytest_codebench.authoring.mine.bugs import bugs_by_function
from pytest_codebench.authoring.mine.recipe import Recipe
from pytest_codebench.authoring.mine.texts import render
from pytest_codebench.authoring.scan import scan
from pytest_codebench.tasks.model import Source
from pytest_codebench.tasks.sources import overlay
from pytest_codebench.tasks.tree import file_entry

PYTHON = '''\
class Box:
    def fill(self, n):
        """Kept, though 1 + 1."""
        if n == 0:
            raise ValueError(n + 1)
        while n > 0:
            n = n // 2
        if n == 0:
            return max(n, 2)
'''


def scanned(project, files):
    for name, text in files.items():
        project.write(name, text)
    return scan(project.path, "sample-shop")


def seeded(project, name, text):
    """Each bug with the file that it makes. Its other edit must give back the very bytes."""
    (project.path / name).write_bytes(text.encode())
    found = scanned(project, {})
    for bug in (bug for bugs in bugs_by_function(found, found.files[name]) for bug in bugs):
        seed, mend = (Source(**edit) for edit in bug.edits())
        broken = overlay([seed], {name: file_entry(text)})
        assert overlay([mend], broken)[name].read() == text.encode() != broken[name].read()
        yield bug, broken[name].read().decode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_python_bugs_parse_and_spare_docstrings_errors_and_loop_conditions(project, end):
    bugs = list(seeded(project, "box.py", PYTHON.replace("\n", end)))
    assert sorted(bug.replacement for bug, _ in bugs) == ["!=", "!=", "1", "1", "min", "raise NotImplementedError"]
    assert len({bug.id for bug, _ in bugs}) == 6
    for bug, text in bugs:
        assert bug.function == "Box.fill"
        assert ast.get_docstring(ast.parse(text).body[0].body[0]) == "Kept, though 1 + 1."


def test_script_and_c_bugs_belong_to_the_outermost_named_function(project):
    script = "exports.odd = (list) => {\n  // é\n  const inner = (n) => n % 2 === 3\n  return list.some(inner)\n}\n"
    assert {(bug.function, bug.emptied) for bug, _ in seeded(project, "a.js", script)} == {
        ("exports.odd", False),
        ("exports.odd", True),
    }
    code = "static int *pick(int a) {\n  for (int i = 0; i < 2; i++) { if (a != 2) go(); }\n  return NULL;\n}\n"
    assert [(bug.function, bug.replacement) for bug, _ in seeded(project, "a.c", code)] == [("pick", "==")]


def test_go_and_rust_bugs_spare_texts_loop_headers_and_inline_tests(project):
    go = 'package a\nfunc (b *Box) Has(n int) bool {\n\tfor i := 0; i < 2; i++ { say("1") }\n\treturn n == 2\n}\n'
    found = {(bug.function, bug.replacement) for bug, _ in seeded(project, "a.go", go)}
    assert found == {("Box.Has", "!="), ("Box.Has", '{\n\tpanic("not implemented")\n}')}
    rust = "fn big(n: u8) -> bool { n > 9 }\n#[test]\nfn it() { let x = 1 + 1; }\n"
    assert [(bug.function, bug.replacement) for bug, _ in seeded(project, "a.rs", rust)] == [("big", ">=")]


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("ANSWER: a/x.py, b.py", True),
        ("Answer: c.py\n\n**ANSWER:** `./b.py`, `a/x.py`.\r\n", True),
        ("ANSWER: b.py", False),
        ("ANSWER: a/x.py, b.py, c.py", False),
        ("a/x.py, b.py", False),
    ],
)
def test_an_exact_answer_must_be_all_of_it_and_no_more(reply, right):
    check = render("check", answer=["a/x.py", "b.py"])
    if right:
        exec(check, {"agent_output": reply})
    else:
        with pytest.raises(AssertionError, match=r"^the (answer is wrong|reply has no ANSWER line)$"):
            exec(check, {"agent_output": reply})


def test_tests_are_narrowed_only_where_the_graph_shows_how_a_file_is_reached(project):
    files = {"a.py": "import b", "b.py": "", "tool.py": "", "shared.py": "", "tests/conftest.py": "import shared"}
    found = scanned(project, files | {"tests/test_a.py": "import a, shared", "tests/test_other.py": ""})
    tests_of = Recipe(runner="pytest").tests_of
    assert tests_of(found, ["b.py"]) == ["tests/test_a.py"]
    assert tests_of(found, ["tool.py"]) == tests_of(found, ["shared.py"]) == ["tests/test_a.py", "tests/test_other.py"]
