"""Each kind of project is installed in its own way, with no option."""

import pytest
from repositories import commit, history_task, mine, verdicts

from pytest_codebench.authoring.mine.ecosystems import Revision, ecosystem_of

DOUBLE = "def double(n):\n    return n + 2\n"
TWO = "from pkg import double\ndef test_two():\n    assert double(2) == 4\n"
THREE = "def test_three():\n    assert double(3) == 6\n"
PYPROJECT = '[project]\nname = "pkg"\nversion = "1"\n'
PINNED = 'import six\nassert six.__version__ == "1.15.0"\n'
C_MODULE = """#include <Python.h>
static PyObject *twice(PyObject *self, PyObject *arg) { long n = PyLong_AsLong(arg); return PyLong_FromLong(n + 2); }
static PyMethodDef methods[] = {{"double", twice, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", 0, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""
NODE_TEST = 'const a = require("assert"), { double } = require("../index.js")\nit("two", () => a.equal(double(2), 4))\n'
NODE_THREE = 'it("three", () => a.equal(double(3), 6))\n'


def python(head, files):
    return {"pkg/__init__.py": head + DOUBLE, "tests/test_pkg.py": TWO, **files}, "tests/test_pkg.py", THREE


# Each has its files, its test file, and the test that the fix adds there.
PROJECTS = {
    "metadata": python('import importlib.metadata as m\nm.version("pkg")\n', {"pyproject.toml": PYPROJECT}),
    "included-pins": python(PINNED, {"requirements-test.txt": "-r pins/all.txt\n", "pins/all.txt": "six==1.15.0\n"}),
    "poetry": python(
        PINNED,
        {"pyproject.toml": '[tool.poetry]\nname = "pkg"\nversion = "1"\ndependencies = {python="^3.9", six="1.15.0"}'},
    ),
    "c-extension": python(
        "",
        {
            "pkg/__init__.py": "from .fast import double\n",
            "pkg/fast.c": C_MODULE,
            "setup.py": "from setuptools import *\n"
            "setup(name='pkg', packages=['pkg'], ext_modules=[Extension('pkg.fast', ['pkg/fast.c'])])\n",
        },
    ),
    "pnpm-workspace": (
        {
            "pnpm-workspace.yaml": 'packages: ["packages/*"]\n',
            "packages/util/package.json": '{"name": "util-x", "version": "1.0.0"}',
            "packages/util/index.js": "exports.two = 2\n",
            "package.json": '{"name": "app", "dependencies": {"util-x": "workspace:*"}}',
            "index.js": 'exports.double = (n) => n + require("util-x").two\n',
            "test/a.test.js": 'const { it } = require("node:test")\n' + NODE_TEST,
        },
        "test/a.test.js",
        NODE_THREE,
    ),
    "yarn-mocha": (
        {
            "package.json": '{"name": "app", "packageManager": "yarn@1.22.22", "devDependencies": {"mocha": "10"}}',
            "index.js": "exports.double = (n) => n + 2\n",
            "test/a.js": NODE_TEST,
        },
        "test/a.js",
        NODE_THREE,
    ),
    "go": (
        {
            "go.mod": "module m\ngo 1.20\n",
            "m.go": "package m\nfunc Double(n int) int { return n + 2 }\n",
            "m_test.go": 'package m\nimport "testing"\nfunc TestTwo(t *testing.T) { if Double(2) != 4 { t.Fail() } }\n',
        },
        "m_test.go",
        "func TestThree(t *testing.T) { if Double(3) != 6 { t.Fail() } }\n",
    ),
    "rust-inline": (
        {
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn double(n: u8) -> u8 { n + 2 }\n#[test]\nfn two() { assert_eq!(double(2), 4); }\n",
        },
        "src/lib.rs",
        "#[test]\nfn three() { assert_eq!(double(3), 6); }\n",
    ),
}


@pytest.mark.full
@pytest.mark.parametrize("kind", PROJECTS)
def test_a_fix_becomes_a_task_that_only_its_solution_passes(project, kind, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    files, test_file, new_test = PROJECTS[kind]
    commit(project, "Start", files)
    fixed = {name: text.replace("n + ", "n * ") for name, text in files.items()}
    commit(project, "Make double multiply", fixed | {test_file: fixed[test_file] + new_test})
    [added] = mine(project, "--from=history")["added"]
    [target] = history_task(project, added)["target_tests"]
    assert "three" in target.lower()
    assert verdicts(project, "evals") == {added: ("pass", "fail")}


def recipe_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    revision = Revision(project.path)
    return next(ecosystem_of(revision).ways(revision)).recipe


def test_tox_gives_packages_and_variables_but_not_those_of_other_environments(project):
    tox = "[testenv]\ndeps =\n freezegun\n docs: sphinx\n dj52: Django<6\n -r more.txt\nsetenv =\n TZ = UTC\n A = {x}\n"
    recipe = recipe_of(project, {"tox.ini": tox, "test_a.py": ""})
    assert recipe.env == {"TZ": "UTC"}
    assert "pytest freezegun Django --requirement=more.txt\n" in recipe.install.run[0]


@pytest.mark.parametrize(
    "files",
    [
        {"tests/settings.py": "INSTALLED_APPS = []"},
        {"tox.ini": "[testenv]\ncommands = python -m django test --settings=tests.settings"},
    ],
)
def test_django_gets_its_tests_settings_and_its_plugin(project, files):
    example = {"example/manage.py": 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "example.settings")'}
    recipe = recipe_of(project, {**files, **example, "tests/test_a.py": ""})
    assert recipe.env["DJANGO_SETTINGS_MODULE"] == "tests.settings"
    assert "pytest-django" in recipe.install.run[0]


def test_an_install_reads_no_code_so_commits_share_it_and_it_holds_no_answer(project):
    recipe = recipe_of(project, PROJECTS["metadata"][0])
    assert recipe.install.inputs == ("pyproject.toml",)


def test_a_project_that_is_also_installed_here_gets_an_environment_without_that_copy(project):
    assert recipe_of(project, {"click/__init__.py": "", "test_a.py": ""}).requirements == ("pytest",)


@pytest.mark.parametrize(
    ("package", "lock", "runner", "command"),
    [
        ("eslint", "package-lock.json", "node", None),
        ("jest", "package-lock.json", "jest", "npm install --no-save"),
        ("vitest", "pnpm-lock.yaml", "junit", "pnpm install"),
        ("mocha", "yarn.lock", "junit", "yarn install"),
    ],
)
def test_a_node_project_is_installed_by_its_lock_if_its_tests_need_a_package(project, package, lock, runner, command):
    files = {"package.json": f'{{"devDependencies": {{"{package}": "9"}}}}', lock: "", "test/a.js": ""}
    recipe = recipe_of(project, files | {"test/fixtures/b.js": ""})
    assert (recipe.runner, recipe.tests_among([*files, "test/fixtures/b.js"])) == (runner, ["test/a.js"])
    assert command in recipe.install.run[0] if command else recipe.install is None
