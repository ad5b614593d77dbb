"""From a task's `verify` entries to one verifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from ..core.config import explain
from ..core.errors import UsageError
from ..core.registry import Registry
from ..tasks.model import Check, Task
from ..tasks.suite import LoadedTask
from .base import Evidence, Result, Verifier, VerifyContext


def build_verifier(entries: Sequence[Check], registry: Registry) -> Verifier:
    """Raises UsageError for an entry that is unknown or malformed."""
    return All(tuple(_build(entry, registry) for entry in entries))


def check_tasks(tasks: Iterable[LoadedTask], registry: Registry) -> None:
    """Raises UsageError, with the file and line, for the first `verify` entry that cannot be built."""
    for loaded in tasks:
        for at, entry in enumerate(loaded.task.verify):
            try:
                _build(entry, registry)
            except UsageError as error:
                raise loaded.error(str(error), "verify", at) from None


def _build(entry: Check, registry: Registry) -> Verifier:
    name, argument = split_entry(entry)
    if name in ("any", "all"):
        if not isinstance(argument, list | tuple) or not argument:
            raise UsageError(f"'{name}' takes a list of checks")
        parts = tuple(_build(each, registry) for each in argument)
        return All(parts) if name == "all" else AnyOf(parts)
    try:
        verifier: Verifier = registry.get("verifiers", name)(argument)
    except ValidationError as error:
        raise UsageError(f"{name}: {explain(error)[1]}") from None
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None
    return verifier


def split_entry(entry: Any) -> tuple[str, Any]:
    if isinstance(entry, str):
        name, colon, argument = entry.partition(":")
        return name, argument if colon else None
    if not isinstance(entry, dict) or len(entry) != 1:
        raise UsageError(f"a check is a rule, or one name with its argument, not {entry!r}; start each with '- '")
    [(name, argument)] = entry.items()
    if ":" in name:
        raise UsageError(f"YAML reads the rule that starts '{name}:' as a mapping; put the whole rule in quotes")
    return name, argument


def is_open(task: Task) -> bool:
    """Whether its answer is only ever described, and has no right one."""
    return not task.has_reference and all(split_entry(entry)[0] == "describe" for entry in task.verify)


def fixed_ids(verifier: Verifier) -> tuple[str, ...] | None:
    """The ids of its results, or None if only running it can tell."""
    if isinstance(verifier, All):
        each = [fixed_ids(part) for part in verifier.parts]
        return None if None in each else tuple(key for keys in each for key in keys or ())
    return (key,) if (key := getattr(verifier, "id", None)) else None


def ungraded(verifier: Verifier, violation: tuple[str, str] | None = None) -> Evidence:
    """Its rules did not run, and still count in the score's total."""
    ids = (key for part in getattr(verifier, "parts", [verifier]) for key in fixed_ids(part) or ())
    return Evidence(results=dict.fromkeys(ids, Result(outcome="missing", kind="check")), violation=violation)


@dataclass(frozen=True)
class _Group:
    parts: tuple[Verifier, ...]

    @property
    def requires(self) -> tuple[str, ...]:
        return tuple(wanted for part in self.parts for wanted in getattr(part, "requires", ()))

    @property
    def warm_up(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(command for part in self.parts for command in getattr(part, "warm_up", ())))


class All(_Group):
    def verify(self, context: VerifyContext) -> Evidence:
        found: list[Evidence] = []
        for number, part in enumerate(self.parts, 1):
            evidence = part.verify(context)
            taken = {key for earlier in found for key, result in earlier.results.items() if result.kind == "check"}
            if taken & evidence.results.keys():  # Two `python:` entries are two tests.
                renamed = {f"{key} #{number}" if key in taken else key: each for key, each in evidence.results.items()}
                evidence = evidence.model_copy(update={"results": renamed})
            found.append(evidence)
        return Evidence.combined(found)


class AnyOf(_Group):
    """One test, which passes if a branch has evidence and all of it passes."""

    @property
    def id(self) -> str:
        names = (", ".join(fixed_ids(part) or [type(part).__name__]) for part in self.parts)
        return f"any({' | '.join(names)})"

    def verify(self, context: VerifyContext) -> Evidence:
        tried: list[Evidence] = []
        for part in self.parts:
            tried.append(evidence := part.verify(context))
            results = evidence.results.values()
            proven = any(result.kind != "static" for result in results)
            if passed := proven and not evidence.tampering and all(each.outcome == "passed" for each in results):
                break
        whole = Evidence.combined(tried)
        missed = (
            f"{key}: {each.message or each.outcome}" for key, each in whole.results.items() if each.outcome != "passed"
        )
        about_output = any(each.kind == "output" for each in whole.results.values())
        result = Result(
            outcome="passed" if passed else "failed",
            message="" if passed else "\n".join(missed)[:2000],
            kind="output" if about_output else "rule",
        )
        return whole.model_copy(update={"results": {self.id: result}, "timed_out": whole.timed_out and not passed})
