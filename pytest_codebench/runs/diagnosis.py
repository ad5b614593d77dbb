"""Why a trial did not pass, from its transcript and diff. No model is asked."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.record import Record

MEANINGS = {
    "refused": "the model refused the task",
    "missing-program": "a command that it needed was not found",
    "tool-errors": "most of its tool calls were rejected",
    "looping": "it kept repeating the same calls",
    "out-of-context": "the conversation outgrew the model's context",
    "out-of-turns": "it reached the limit of turns",
    "out-of-time": "it reached the time limit",
    "cut-off": "a reply was cut off at the limit of output tokens",
    "crashed": "the agent ended with an error",
    "asked-a-question": "it ended with a question, and nobody is there to answer",
    "patch-rejected": "its patch does not apply",
    "no-change": "it changed no file",
    "put-back": "it changed files that grading put back",
    "broke-other-tests": "it broke tests that passed before",
    "left-tests-failing": "its own last test run failed, and it stopped there",
    "never-ran-tests": "it changed files and ran no test",
    "wrong-answer": "it finished, and the checks disagree",
}
"""A cause stands before what follows from it: an agent that loops also runs out of turns, and changes nothing."""

_STOPS = {
    "refusal": "refused",
    "context-overflow": "out-of-context",
    "max-turns": "out-of-turns",
    "timeout": "out-of-time",
    "error": "crashed",
}
_REPEATS = 3
_NOT_FOUND = re.compile(r"command not found|sh: (\d+: )?\S+: not found")
_REJECTED = re.compile(r"\s*(Error\b(?!: Exit code)|<tool_use_error>|failed to parse|unsupported call)", re.I)
_FAILED = re.compile(r"(?i)(?:exit code|exited with code|returncode)\W{0,3}[1-9]|\b[1-9]\d* (?:failed|failing)\b")
_TEST_RUN = re.compile(
    r"\b(pytest|unittest|tox|nox|jest|vitest|mocha|ctest|rspec|phpunit|nextest|run[-_]?tests)\b|--test\b"
    r"|\b(go|cargo|npm|pnpm|yarn|bun|deno|make|just|mvn|gradlew?|dotnet|manage\.py)( \S+){0,3} (test|check)"
    r"|\b(python[\d.]*|node|sh|bash) \S*test"
)
_QUESTION = re.compile(r"(?i)\?\W*$|please (clarify|confirm|specify|provide)|let me know (which|what|whether|how)")


class _Call(NamedTuple):
    tool: str
    arguments: str
    command: str
    """Empty unless it ran one."""
    result: str | None


def diagnose(record: Record, steps: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """`steps` are the transcript's. A pass that was failed as suspect has its findings instead."""
    if record.verdict != "fail" or record.reason == "suspect":
        return ()
    if record.reason == "patch-rejected":
        return ("patch-rejected",)
    calls = list(_calls(steps))
    test_runs = [call for call in calls if _TEST_RUN.search(call.command)]
    said = next((step["message"] for step in reversed(steps) if step["source"] == "agent"), "")
    edits = record.mode == "agent"
    signs = {
        _STOPS.get(record.stop or ""): True,
        "missing-program": _misses_a_program(calls),
        "tool-errors": _mostly_rejected(calls),
        "looping": _loops(calls),
        "cut-off": record.truncations > 0,
        "asked-a-question": not record.lines_changed and record.stop == "done" and _asks(said),
        "no-change": edits and record.lines_changed == 0,
        "put-back": bool(record.put_back),
        "broke-other-tests": record.reason == "regression",
        "left-tests-failing": bool(test_runs and _FAILED.search(test_runs[-1].result or "")),
        "never-ran-tests": edits and bool(record.lines_changed and calls) and not test_runs,
    }
    return tuple(word for word in MEANINGS if signs.get(word)) or ("wrong-answer",)


def saved_steps(trajectory: Path | None) -> list[Any]:
    """Those of a trajectory.json. A missing or torn one has none."""
    try:
        return list(json.loads(trajectory.read_bytes())["steps"]) if trajectory else []
    except (ValueError, LookupError):
        return []


def _calls(steps: Sequence[Mapping[str, Any]]) -> Iterator[_Call]:
    for step in steps:
        results = {each["source_call_id"]: each["content"] for each in step.get("observation", {}).get("results", ())}
        for call in step.get("tool_calls", ()):
            arguments = call["arguments"]
            command = arguments.get("command") or arguments.get("cmd") or ""
            command = " ".join(map(str, command)) if isinstance(command, list) else str(command)
            whole = json.dumps(arguments, default=str)
            yield _Call(call["function_name"], whole, command[:2000], results.get(call["tool_call_id"]))


def _misses_a_program(calls: Sequence[_Call]) -> bool:
    """Unless it found a way round: `python3` for `python`, say."""
    results = [call.result for call in calls if call.command and call.result is not None]
    missing = [bool(_NOT_FOUND.search(result)) for result in results]
    return bool(missing) and (missing[-1] or 2 * sum(missing) > len(missing))


def _mostly_rejected(calls: Sequence[_Call]) -> bool:
    answered = [call.result for call in calls if call.result is not None]
    return 2 * sum(bool(_REJECTED.match(result)) for result in answered) > len(answered)


def _loops(calls: Sequence[_Call]) -> bool:
    """Running the tests after each new edit is no loop, so most of the last calls must be repeats."""
    last = [call[:2] for call in calls[-10:]]
    counts = Counter(last)
    return max(counts.values(), default=0) >= _REPEATS and 2 * len(counts) <= len(last)


def _asks(said: str) -> bool:
    return any(_QUESTION.search(line[-300:]) for line in said.strip().splitlines()[-8:])
