"""What the formats of one-function problems share: solution.py, and a check that calls it."""

import re
from importlib.util import find_spec

from .rows import template

SOLUTION = "solution.py"
GAP = "<<<FILL IN>>>"
"""Where a completion goes, if not at the end of the file."""


def classes_in(*texts: str | None) -> list[str]:
    """Those that the task itself has. Only they may define their own comparisons."""
    return sorted({name for text in texts for name in re.findall(r"(?m)^\s*class (\w+)", text or "")})


def check_script(*parts: str) -> str:
    """Its parts may call `_solution_names`."""
    return "\n".join([template("solution-guard.txt"), *parts])


def packages_for(test: str) -> list[str]:
    """EvalPlus's copies of these data sets compare with numpy."""
    return ["numpy"] if re.search(r"(?m)^(import|from) numpy\b", test) and not find_spec("numpy") else []
