"""Terminal-Bench 1 reads its verdict from what the tests print."""

import re

_MARKED = {
    "swebench": ("SWEBench", "PASSED"),
    "sweperf": ("SWE-Perf", "PASSED"),
    "mlebench": ("MLEBench", "ALL TESTS PASSED"),
}
_OUTCOME = re.compile(r"(?m)^[ \t]*(PASSED|SKIPPED|XFAIL|FAILED|XPASS|ERROR):?[ \t]+(\S.*)")


def failure(parser: str, output: str) -> str | None:
    """Why the tests did not pass. As in Terminal-Bench, a skipped test has."""
    output = re.sub(r"\x1b\[[\d;]*[A-Za-z]|\r", "", output)
    if parser in _MARKED:
        name, success = _MARKED[parser]
        found = re.search(rf"{name} results starts here(.*){name} results ends here", output, re.DOTALL)
        return None if found and found[1].strip() == success else f"the tests did not report {success}"
    summary = re.split(r"(?i)=+\s*short test summary info\s*=+", output, maxsplit=1)[1:]
    if not (outcomes := _OUTCOME.findall("".join(summary))):
        return "pytest's summary names no test"
    return (
        "\n".join(f"{outcome} {test}" for outcome, test in outcomes if outcome in ("FAILED", "XPASS", "ERROR")) or None
    )
