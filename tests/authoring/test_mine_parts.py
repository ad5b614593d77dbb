"""The parts of mining that need no test run."""

import ast

import pytest

from pytest_codebench.authoring.mine.bugs import bugs_by_function
from pytest_codebench.authoring.mine.history import _without_code
from pytest_codebench.authoring.mine.interface import Change
from pytest_codebench.authoring.mine.lab import render
from pytest_codebench.authoring.mine.project import Overrides, detect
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


def test_a_prompt_names_only_what_is_new_and_used_by_the_tests():
    old = b"def pad(text): ...\ndef cut(text): ...\n"
    new = b"""
def pad(text, width=2):
    local = 1
    raise ValueError("width is negative")
def cut(text): ...
def _helper(): ...
class Frame:
    def draw(self, *, bold): self.drawn = "hello there"
"""
    tests = "pad(local, width=1); cut(text); Frame().draw(bold=1).drawn == 'hello there'; raises(match='is negative')"
    change = Change("a.py", old, new)
    names = ["pad(text, width)", "Frame", "Frame.draw(self, bold)", "self.drawn"]
    assert list(change.new_names(tests)) == [f"`{name}` in `a.py`" for name in names]
    assert list(change.new_errors(tests)) == ["is negative"]
    assert list(Change("a.go", b"", b"func Pad() {}").new_names("Pad()")) == ["the file `a.go`", "`Pad()` in `a.go`"]


def test_a_prompt_never_holds_the_diff():
    message = "Fix pad\n\nNow `return text.rjust(width)`.\n```diff\n+x\n```\n"
    message += "Signed-off-by: A <a@example.com>\n@@ -1 +1 @@\n+y"
    assert _without_code(message, "    return text.rjust(width)") == "Fix pad\n\nNow `[...]`."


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


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": """
            [project]
            name = "sample_shop"
            dependencies = ["six>=1"]
            optional-dependencies = {docs = ["sphinx"], test = ["Sample-Shop[x]", "pytest>=8", "freezegun"]}
            [dependency-groups]
            dev = ["ruff", "pytest-mock", {include-group = "x"}]
            """
        },
        {"requirements.txt": "six>=1 # why\r\n-e .\n", "requirements/dev.txt": "tox\nfreezegun\npytest-mock\n"},
        {"setup.py": "setup(install_requires=['six>=1'], extras_require={'test': 'freezegun\\npytest-mock'})"},
        {"setup.cfg": "[options]\ninstall_requires=six>=1\n[options.extras_require]\ndev =\n freezegun\n pytest-mock"},
    ],
)
def test_python_requirements_are_what_the_project_and_its_tests_need(project, files):
    found = scanned(project, files | {"tests/test_a.py": "import freezegun\n"})
    assert sorted(detect(found, Overrides()).requirements) == ["freezegun", "pytest-mock", "six>=1"]
    assert detect(found, Overrides(requirements=("",))).requirements == ()


def test_a_line_that_is_not_pep_508_is_named_by_its_first_word(project):
    lines = "pytest>=3.*\nsix>=1.*\ngit+https://example.com/tool.git\n"
    found = scanned(project, {"requirements.txt": lines, "test_a.py": ""})
    assert detect(found, Overrides()).requirements == ("six>=1.*", "git+https://example.com/tool.git")


def test_a_project_that_is_also_installed_here_gets_an_environment_without_that_copy(project):
    found = scanned(project, {"pyproject.toml": "project.name = 'click'", "test_a.py": ""})
    assert detect(found, Overrides()).requirements == ("pytest",)


@pytest.mark.parametrize(
    ("manifest", "runner", "setup"),
    [
        ('{"devDependencies": {"eslint": "9"}}', "node", None),
        ('{"dependencies": {"ms": "2"}, "devDependencies": {"eslint": "9"}}', "node", "--omit=dev"),
        ('{"devDependencies": {"chai": "5"}}', "node", "--no-fund"),
        ('{"devDependencies": {"jest": "29"}}', "jest", "--no-fund"),
        ('{"devDependencies": {"mocha": "10"}}', "junit", "--no-fund"),
    ],
)
def test_node_projects_install_no_more_than_they_need(project, manifest, runner, setup):
    files = {"package.json": manifest, "test/a.js": "require('chai/x')", "test/fixtures/b.js": ""}
    found = detect(scanned(project, files), Overrides())
    assert (found.runner, found.setup[0].split()[-1] if found.setup else None) == (runner, setup)
    assert found.tests_among(files) == ["test/a.js"]


def test_tests_are_narrowed_only_where_the_graph_shows_how_a_file_is_reached(project):
    files = {"a.py": "import b", "b.py": "", "tool.py": "", "shared.py": "", "tests/conftest.py": "import shared"}
    found = scanned(project, files | {"tests/test_a.py": "import a, shared", "tests/test_other.py": ""})
    tests_of = detect(found, Overrides()).tests_of
    assert tests_of(found, ["b.py"]) == ["tests/test_a.py"]
    assert tests_of(found, ["tool.py"]) == tests_of(found, ["shared.py"]) == ["tests/test_a.py", "tests/test_other.py"]
