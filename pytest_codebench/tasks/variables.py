"""`${NAME}` and `${NAME:-default}` in a `container` task, which stand for what the user passes on with --pass-env."""

import re
from collections.abc import Iterable, Mapping

from ..core.errors import TrialError

VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_WHOLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}")


def required(values: Iterable[str]) -> list[str]:
    """The variables that have no default."""
    return sorted({found[1] for value in values if (found := _WHOLE.fullmatch(value)) and found[2] is None})


def require(names: Iterable[str], passed: Mapping[str, str]) -> None:
    if missing := [name for name in names if name not in passed]:
        options = " ".join(f"--pass-env={name}" for name in missing)
        raise TrialError(
            "setup", f"the task wants this machine's variable {', '.join(missing)}; set it, and add {options}"
        )


def filled(env: Mapping[str, str], passed: Mapping[str, str]) -> dict[str, str]:
    """As in Harbor, only a whole value can be a variable."""
    matches = {name: _WHOLE.fullmatch(value) for name, value in env.items()}
    return {name: passed.get(found[1], found[2] or "") if found else env[name] for name, found in matches.items()}


def filled_within(text: str, passed: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda found: passed.get(found[1], found[2] or ""), text)
