"""Checks shared by the shipped and the generated tasks. The agent never sees this file.

No message names the right value, since a later round shows the message to the agent. The agent's code runs in a
process of its own, which is given the inputs alone, and only JSON comes back.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ANSWER_LINE = re.compile(r"(?:\bANSWER|^[^\w\n]*(?i:(?:final )?answer))[*_` ]*:[*_`\s]*(.+)", re.MULTILINE)
NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+)[*_`]*(?: [A-Za-z ()]+)?")  # 1,250 cents; 409 (Conflict)
PATH = re.compile(r"[\w./()\[\]-]+\.(?:jsx?|tsx?|json|html|py|md)\b")
CALL_SOLUTION = """
import json, runpy, sys
function = runpy.run_path(sys.argv[1])[sys.argv[2]]
print("\\n" + json.dumps([function(*arguments) for arguments in json.load(sys.stdin)]))
"""


def require(condition, message):
    if not condition:
        raise AssertionError(message)


def plain(text):
    """The text without the marks that people put around a value."""
    return text.replace("\\", "").rstrip(" \t\r*_`'\">.").lstrip(" \t*_`'\"<").removeprefix("./")


def items(text):
    listed = re.sub(r"^\[(.*)\]$", r"\1", plain(text))
    return [plain(item).removesuffix("()").casefold() for item in re.split(r",\s*and\s|\sand\s|,", listed)]


def answer_is(reply, expected, any_order=False):
    """The last ANSWER line of the reply holds the expected value, or comma-separated values, and nothing else."""
    lines = ANSWER_LINE.findall(reply)
    require(lines, "the reply has no `ANSWER: ...` line")
    number = NUMBER.fullmatch(plain(lines[-1])) if expected.isdigit() else None
    given, right = items(number[1].replace(",", "") if number else lines[-1]), items(expected)
    require(sorted(given) == sorted(right) if any_order else given == right, f"wrong answer: {lines[-1][:200]}")


def steps_of(reply):
    for brace in reversed(list(re.finditer(r'\{\s*"', reply))):
        try:
            steps = json.JSONDecoder().raw_decode(reply, brace.start())[0].get("steps")
        except ValueError:
            continue
        if isinstance(steps, list):
            return steps
    raise AssertionError("the reply has no JSON object with a list of `steps`")


def files_of(step):
    """The files in a step's own field for them, or else the first one in its text."""
    named = step.get("file") or step.get("files") or step.get("path") if isinstance(step, dict) else None
    if not named:
        return PATH.findall(str(step))[:1]
    return [str(file) for file in named] if isinstance(named, list) else [str(named)]


def plan_is(reply, files, order=()):
    """The plan's steps name just these files, and the first of each pair in `order` before the second."""
    named = [plain(file) for step in steps_of(reply) for file in files_of(step)]
    require(set(files) <= set(named), "the plan leaves out a file that it needs")
    require(set(named) <= set(files), "the plan names a file that it should leave alone")
    require(all(named.index(a) < named.index(b) for a, b in order), "the steps are in an order that cannot work")


def printed_by(command, stdin=""):
    run = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace")
    require(run.returncode == 0 and run.stdout.strip(), f"the code did not run to its end:\n{run.stderr[-2000:]}")
    return json.loads(run.stdout.splitlines()[-1])


def same(a, b):
    return json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)


def solution_gives(function, cases, file="solution.py"):
    """For each `[arguments, result]`, this function of the Python file returns the result."""
    inputs = json.dumps([arguments for arguments, _ in cases])
    results = printed_by([sys.executable, "-I", "-B", "-c", CALL_SOLUTION, file, function], inputs)
    for (arguments, right), given in zip(cases, results, strict=True):
        require(same(given, right), f"{function}{tuple(arguments)} wrongly returned {given!r}")


def node_gives(script, expected):
    """The ES module `script` sets `result` to the expected value."""
    given = printed_by(["node", "--input-type=module"], f'{script}\nconsole.log("\\n" + JSON.stringify(result));')
    require(same(given, expected), f"wrong result: {str(given)[:500]}")


def folder_is(folder, expected):
    """The folder holds just these files, with this text; white space at either end is ignored."""
    found = {path.as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
    require(found.keys() == expected.keys(), f"{folder}/ holds the wrong files: {sorted(found)[:50]}")
    for name, text in expected.items():
        require(found[name].read_text("utf-8", "replace").strip() == text.strip(), f"{name} has the wrong content")
