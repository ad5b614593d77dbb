"""Python is the model: it runs each program, and what the minifier makes of it."""

import json
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ORDINARY = (HERE / "ordinary.txt").read_text(encoding="utf-8")
_, *PARTS = re.split(r"(?m)^== (\w+)\n", (HERE / "programs.txt").read_text(encoding="utf-8"))
PROGRAMS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
PROGRAMS["ordinary"] = ORDINARY
PROGRAMS["long_number"] = f"print(0x{'f' * 4000} % 1000)\n"
PROGRAMS["many_cases"] = (
    "def double(number):\n    if number == 0: return 0\n"
    + "".join(f"    elif number == {number}: return {2 * number}\n" for number in range(1, 400))
    + "print(double(399))\n"
)

RELEASE = ["remove_asserts", "remove_debug", "remove_literal_statements"]
LENGTH = 1325


@pytest.fixture(scope="module")
def printed(python, hidden_files):
    """Runs a program, away from the solution's code."""
    runner = python("-Ic", hidden_files["runner.py"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(source, options):
        print(json.dumps([source, RELEASE[0] in options]), file=runner.stdin, flush=True)
        status, output = json.loads(runner.stdout.readline())
        assert status == 0, output[-300:]
        return output

    yield run
    runner.communicate()


@pytest.mark.parametrize("name", PROGRAMS)
def test_goal_same_behaviour(candidate, printed, name):
    source, options = PROGRAMS[name], RELEASE if name.startswith("release_") else []
    versions = {candidate.call("minified", source, options + more) for more in ([], ["rename_globals"])}
    right = printed(source, options)
    for version in versions:
        assert printed(version, options) == right
    if not re.search(r"\b(eval|locals|vars|dir)\b", source):
        assert len(candidate.call("minified", source + ORDINARY, [])) <= LENGTH + len(source)


@pytest.mark.parametrize(
    ("options", "length"),
    [([], LENGTH), (["rename_globals"], 1170), (RELEASE, 1120)],
    ids=["default", "globals", "release"],
)
def test_ordinary_code_stays_short(candidate, options, length):
    assert len(candidate.call("minified", ORDINARY, options)) <= length


def test_ordinary_code_works_as_a_release(candidate, printed):
    minified = candidate.call("minified", ORDINARY, RELEASE)
    assert printed(minified, RELEASE) == printed(ORDINARY, RELEASE)
