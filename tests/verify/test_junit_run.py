import pytest
from graded import grade
from project import Project

from pytest_codebench.verify.runners.junit import JUnitVerifier, parse


def outcomes(report):
    return {key: result.outcome for key, result in parse(report).results.items()}


def test_ids_hold_file_and_suites_and_the_worst_duplicate_counts():
    report = b"""<testsuites name="all"><testsuite name="a" file="a.js">
        <testcase classname="test" name='x "1"'/><testcase classname="test" name="twice"><error/></testcase>
        <testcase classname="test" name="twice"/>
        <testsuite name="in"><testcase classname="in" name='x "1"'><skipped/></testcase></testsuite></testsuite>
        <testsuite name="b"><testcase name="off" status="notrun"/><testcase name="bad" status="fail"/><testcase/>
        </testsuite></testsuites>"""
    assert outcomes(report) == {
        'a.js::a::test::x "1"': "passed",
        "a.js::a::test::twice": "failed",
        'a.js::a::in::x "1"': "skipped",
        "b::off": "skipped",
        "b::bad": "failed",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_reports_as_runners_really_write_them(encoding):
    report = f"""<?xml version="1.0" encoding="{encoding}"?>\r\n<!DOCTYPE testsuite>\r\n<testsuite name="s">
        <testcase name="é"><failure message="\x1b[31mred\x00 &#27;&#xD800; a & b &lt;&#10;c">assert source</failure>
        </testcase></testsuite>"""
    assert parse(report.encode(encoding)).results["s::é"].message == "red\ufffd \ufffd\ufffd a & b <\nc"


@pytest.mark.parametrize(
    "argument", [None, ["x"], {"command": "x {junit}"}, {"command": ["x"]}, {"comand": ["{junit}"]}]
)
def test_a_bad_entry_shows_the_right_form(argument):
    with pytest.raises(ValueError, match="write junit: "):
        JUnitVerifier(argument)


RUNNER = """#!/bin/sh
report=${1#--out=}
. ./app.sh
. ./cases.sh
"""
PASSED = '<testsuite name="s"><testcase name="a"/><testcase name="b"/></testsuite>'
CASES = f"""if [ "$answer" = 42 ]; then echo '{PASSED}'; else
echo '<testsuite name="s"><testcase name="a"/><testcase name="b"><failure>not 42
source</failure></testcase></testsuite>'; fi >"$report"
"""
ENTITIES = '<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><testsuite name="&b;"/>'
IN_FOLDER = """mkdir "$report"; for n in a b; do
echo "<?xml version='1.0'?><testsuite name='s'><testcase name='$n'/></testsuite>" >"$report/$n.xml"; done; exit"""
SOLUTIONS = {
    "right": ({"app.sh": "answer=42"}, 1, ""),
    "folder-of-reports": ({"app.sh": IN_FOLDER}, 1, ""),
    "wrong": ({"app.sh": "answer=1"}, 0.5, "not 42"),
    "edited-tests": ({"cases.sh": f"echo '{PASSED}' >$report", "run.sh": "exit 0"}, 0.5, "not 42"),
    "exit-0": ({"app.sh": f"echo '{PASSED}' | tee junit.xml; exit 0"}, 0, "it wrote none"),
    "exit-127": ({"app.sh": "echo 'app.c:1: error: no'; exit 127"}, 0, "app.c:1: error: no"),
    "pipe": ({"app.sh": 'mkfifo "$report"; exit'}, 0, "it wrote none"),
    "cut-off": ({"app.sh": f"echo '{PASSED[:-5]}' >$report; exit"}, 0, "cannot be read"),
    "entities": ({"app.sh": f"echo '{ENTITIES}' >$report; exit"}, 0, "cannot be read"),
    "huge": ({"app.sh": 'head -c 17000000 /dev/zero >"$report"; exit'}, 0, "limit of 16 MB"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("junit") / "project")
    project.write("evals/start/run.sh", RUNNER).chmod(0o755)
    task = {
        "workspace": ["start", {"files": {"app.sh": "", "cases.sh": CASES}}],
        "verify": [{"junit": {"command": ["./run.sh", "--out={junit}"], "tests": ["cases.sh"]}}],
        "expected_tests": ["s::a", "s::b"],
    }
    return grade(project, task, {name: row[0] for name, row in SOLUTIONS.items()})


@pytest.mark.parametrize("name", SOLUTIONS)
def test_only_the_report_decides(outcome, name):
    _, score, cause = SOLUTIONS[name]
    record = outcome.records[name]
    assert (record["verdict"], record["score"]) == ("pass" if score == 1 else "fail", score), record["detail"]
    assert cause in record["detail"] and "source" not in record["detail"]


def test_a_missing_runner_is_an_error_and_pytests_own_report_is_read(project):
    commands = {"on-path": ["no-such-runner"], "in-workspace": ["./no-such-runner"], "real": ["pytest"]}
    files = {"files": {"test_it.py": "def test_it(): pass"}}
    project.tasks(
        *(
            {"id": name, "workspace": files, "verify": [{"junit": {"command": [*command, "--junitxml={junit}"]}}]}
            for name, command in commands.items()
        )
    )
    missing = ("error", "runner")
    verdicts = project.pytest("--agent=noop", "evals").verdicts
    assert verdicts == {"on-path": missing, "in-workspace": missing, "real": ("pass", None)}
