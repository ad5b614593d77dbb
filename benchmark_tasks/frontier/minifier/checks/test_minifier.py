"""Python is the model: it runs each program, and what the minifier makes of it."""

import re
import subprocess
from pathlib import Path

import pytest

_, *PARTS = re.split(r"(?m)^== (\w+)\n", Path(__file__).with_name("programs.txt").read_text(encoding="utf-8"))
PROGRAMS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
ORDINARY = PROGRAMS.pop("ordinary")
ORDINARY_LENGTH = 545


def printed(python, source):
    process = python("-I", "-c", source, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        output, errors = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 0, errors.decode(errors="replace")[-300:]
    return output


def check(candidate, python, source):
    right = printed(python, source)
    for minified in {candidate.call("minified", source, rename_globals) for rename_globals in (False, True)}:
        assert printed(python, minified) == right


@pytest.mark.parametrize("name", PROGRAMS)
def test_goal_same_behaviour(candidate, python, name):
    check(candidate, python, PROGRAMS[name])


def test_ordinary_code_works_and_stays_short(candidate, python):
    check(candidate, python, ORDINARY)
    assert len(candidate.call("minified", ORDINARY, False)) <= 1.02 * ORDINARY_LENGTH
