"""From evidence to a verdict. Pure: the same facts always give the same answer, so a bundle can be checked again."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from ..core.record import Finding, Tally, Verdict
from ..core.sink import Sink
from ..core.text import shorten
from .base import Evidence, Result
from .dependencies import MISSING_MODULE
from .ids import aligned, is_target

_MISSING = Result(outcome="missing", message="did not run")
_RULES = ("rule", "output")
_NEXT_ROUND = "{}\n\nYour work so far is in the workspace. It was checked, and did not pass:\n\n{}\n\nFix it."

Outcome = dict[str, Any]
"""The fields of a record that say how its trial ended."""


class Facts(BaseModel, frozen=True):
    """All that a verdict is made from: a trial's evidence.json."""

    evidence: Evidence = Field(default_factory=Evidence)
    expected: tuple[str, ...] | None = None
    """The tests that pass with the reference. None if there is none: then both runs together say what exists."""
    targets: tuple[str, ...] | None = None
    """Ids or globs that score. None is all; empty is all that work before or after, so old failures do not block."""
    baseline: dict[str, Result] | None = None
    """The results of the untouched workspace, where it was run."""
    bugfix: bool = False
    violation: tuple[str, str] | None = None
    """A reason and its explanation, for work that fails whatever the tests say."""
    complete: bool = False
    """No test fails with the reference, so none may with the work, expected or not."""
    run_may_fail: bool = False
    """The run fails as a whole without the work too."""
    unstable: tuple[str, ...] = ()
    """Tests that at times fail with the reference. They do not count."""
    not_installed: tuple[str, ...] = ()
    """Files in which the work changes the project's dependencies, to no effect on grading."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str | None
    score: float | None
    tests: Tally
    detail: str = ""
    changes: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Graded:
    facts: Facts
    judgement: Judgement
    parts: dict[str, float] = field(default_factory=dict)
    """For a score that is more than a count of tests."""
    suspect: tuple[Finding, ...] = ()

    def outcome(self) -> Outcome:
        evidence = self.facts.evidence
        rules = {key: each.outcome == "passed" for key, each in evidence.results.items() if each.kind in _RULES}
        weighted = {"parts": self.parts, "score": round(sum(self.parts.values()), 6)} if self.parts else {}
        detail = shorten(self.judgement.detail, 20_000)
        return {
            **vars(self.judgement),
            "detail": detail,
            "rules": rules,
            "descriptive": evidence.descriptive,
            "put_back": evidence.put_back,
            "suspect": self.suspect,
            **weighted,
        }

    def save(self, sink: Sink) -> None:
        facts = self.facts.model_dump(mode="json", exclude_defaults=True, exclude={"evidence": {"log"}})
        sink.write_json("evidence.json", facts)
        if self.facts.evidence.log:
            sink.write("verify.log", self.facts.evidence.log)


def decide(facts: Facts) -> Judgement:
    results = aligned(facts.evidence.results, facts.expected or (), facts.baseline or ())
    facts = facts.model_copy(update={"evidence": facts.evidence.model_copy(update={"results": results})})
    scored, guards = ([key for key in keys if key not in facts.unstable] for keys in _required(facts))
    missed = [key for key in scored if results.get(key, _MISSING).outcome != "passed"]
    broken = [key for key in guards if results.get(key, _MISSING).outcome != "passed"]
    changes = _against_baseline(facts.baseline, results) if facts.baseline is not None else {}

    def ended(verdict: Verdict, reason: str | None, detail: str, *, void: bool = False) -> Judgement:
        tests = Tally(passed=0 if void else len(scored) - len(missed), total=len(scored), missed=(*missed, *broken))
        score = tests.passed / tests.total if tests.total else 0.0 if verdict == "fail" else None
        if verdict == "fail" and (paths := facts.evidence.put_back):
            more = f" and {len(paths) - 20} more" if len(paths) > 20 else ""
            detail += f"\nPut back as the task has them, or removed: {', '.join(paths[:20])}{more}"
        if verdict == "fail" and (paths := facts.not_installed):
            detail += f"\nNot installed for grading, which takes `install.again` in the task: {', '.join(paths[:20])}"
        return Judgement(verdict, reason, score, tests, detail, changes)

    if violation := facts.violation or facts.evidence.violation:
        return ended("fail", *violation, void=True)
    if facts.evidence.tampering:
        return ended("fail", "tampering", facts.evidence.tampering, void=True)
    if missed or broken:
        reason = _failure(facts, missed, broken)
        return ended("fail", reason, _explain([*broken, *missed], results), void=bool(broken))
    if failure := _failure_of_the_run(facts):
        return ended("fail", "run-failed", failure, void=True)
    if not scored:
        static = any(result.kind == "static" for result in results.values())
        reason = "static-only" if static else "descriptive-only" if facts.evidence.descriptive else "no-tests"
        return ended("insufficient", reason, "Nothing wrong was seen, but no test or rule proves the work.")
    if unproven := _never_failed(facts, scored):
        detail = f"These pass without any change, so they do not show that a bug was fixed: {', '.join(unproven[:10])}"
        return ended("insufficient", "target-never-failed", detail, void=True)
    if facts.targets == () and "still_failing" in changes and "fixed" not in changes:
        detail = "Nothing broke, but no failing test was fixed either. Name the tests that the work is meant to fix."
        return ended("insufficient", "nothing-fixed", detail, void=True)
    return ended("pass", None, "")


def next_prompt(prompt: str, graded: Graded) -> str:
    return _NEXT_ROUND.format(prompt, shorten(feedback(graded.judgement, graded.facts.evidence), 6000))


def feedback(judgement: Judgement, evidence: Evidence) -> str:
    """The failure as the agent may read it. A rule's text is its source, and often holds the answer."""
    detail = judgement.detail
    for key in sorted((key for key, each in evidence.results.items() if each.kind in _RULES), key=len, reverse=True):
        name, _, argument = key.partition(":")
        if name.startswith("any("):
            detail = re.sub(rf"(?m)^{re.escape(key)}(\n    .*)*", "none of several alternatives passed", detail)
        elif name not in ("file_exists", "dir_has_files"):
            detail = detail.replace(key, f"{name}:{argument.partition(':')[0]}" if name.startswith("file_") else name)
    return detail


def _required(facts: Facts) -> tuple[list[str], list[str]]:
    """The ids that score, and the others that must pass as well."""
    results, before, targets = facts.evidence.results, facts.baseline or {}, facts.targets
    fixed = [key for key, result in results.items() if result.kind not in ("test", "placeholder", "static")]
    static = [key for key, result in results.items() if result.kind == "static"]
    known = list(dict.fromkeys([*(_seen(before, results) if facts.expected is None else facts.expected), *fixed]))
    if targets is None:
        return known, static
    # A test that the untouched run never got to is not known to be an old failure.
    held = {key for key, result in before.items() if result.outcome in ("passed", "missing")}.union(fixed)
    working = held.union(key for key, result in results.items() if result.outcome == "passed")
    if not targets:
        return [key for key in known if facts.expected is not None or key in working], static
    named = set(targets)
    scored = [key for key in known if key in named or is_target(key, targets)]
    scored += [target for target in targets if target not in known and not any(is_target(k, [target]) for k in scored)]
    named.update(scored)
    rest = [key for key in known if key not in named]
    return scored, [*(key for key in rest if facts.expected is not None or key in held), *static]


def _seen(before: Mapping[str, Result], after: Mapping[str, Result]) -> list[str]:
    """Without a reference: the tests of either run, other than those that neither runs."""
    found = {key: result for key, result in before.items() if "::" in key} | dict(after)
    real = {key: None for run in (before, after) for key, result in run.items() if result.kind == "test"}
    loaded = {key.partition("::")[0] for key in real}
    keys = [*real, *(k for k, r in found.items() if r.kind == "placeholder" and k.partition("::")[0] not in loaded)]

    def old_skip(key: str) -> bool:
        earlier = before.get(key)
        return bool(earlier and earlier.outcome == "skipped" and after.get(key, earlier).outcome == "skipped")

    return [key for key in keys if not old_skip(key)]


def _failure(facts: Facts, missed: Sequence[str], broken: Sequence[str]) -> str:
    results = facts.evidence.results
    kinds = {key: results.get(key, _MISSING).kind for key in (*missed, *broken)}
    if facts.evidence.timed_out:
        return "timeout"
    if facts.not_installed and any(MISSING_MODULE.search(result.message) for result in results.values()):
        return "not-installed"
    if any(kinds[key] in ("test", "placeholder", "check") for key in broken):
        return "regression"
    if "static" in kinds.values():
        return "static-failed"
    return "rule-failed" if all(kind in _RULES for kind in kinds.values()) else "tests-failed"


def _failure_of_the_run(facts: Facts) -> str | None:
    results = facts.evidence.results
    failed = [key for key, each in results.items() if each.outcome == "failed" and key not in facts.unstable]
    if facts.complete and failed:
        return _explain(failed, results)
    return None if facts.run_may_fail else facts.evidence.failure


def _never_failed(facts: Facts, scored: Sequence[str]) -> list[str]:
    """A bug fix must turn each named target from failing to passing; with none named, at least one test."""
    if not facts.bugfix or facts.baseline is None:
        return []
    idle = [key for key in scored if facts.baseline.get(key, _MISSING).outcome == "passed"]
    if not facts.targets:
        return idle if len(idle) == len(scored) else []
    groups = ([key for key in scored if is_target(key, [target])] for target in facts.targets)
    return [key for group in groups if set(group) <= set(idle) for key in group]


def _against_baseline(before: Mapping[str, Result], after: Mapping[str, Result]) -> dict[str, tuple[str, ...]]:
    names: dict[tuple[str, str], str] = {
        ("failed", "passed"): "fixed",
        ("missing", "passed"): "fixed",
        ("failed", "failed"): "still_failing",
        ("missing", "failed"): "still_failing",
        ("failed", "missing"): "still_failing",
        ("passed", "failed"): "regressed",
        ("passed", "missing"): "missing",
        ("passed", "skipped"): "newly_skipped",
        ("failed", "skipped"): "newly_skipped",
        ("skipped", "skipped"): "still_skipped",
    }
    changes: dict[str, list[str]] = {}
    for key in {key: None for run in (before, after) for key, result in run.items() if result.kind == "test"}:
        if name := names.get((before.get(key, _MISSING).outcome, after.get(key, _MISSING).outcome)):
            changes.setdefault(name, []).append(key)
    return {name: tuple(keys) for name, keys in changes.items()}


def _explain(keys: Sequence[str], results: Mapping[str, Result]) -> str:
    """Each missed test with its cause. A cause that repeats is given once."""
    unloaded = {key.partition("::")[0]: each for key, each in results.items() if each.kind == "placeholder"}
    nothing_ran = unloaded and not any(result.kind == "test" for result in results.values())
    fallback = next(iter(unloaded.values())) if nothing_ran else _MISSING
    by_cause: dict[str, list[str]] = {}
    for key in keys:
        result = results.get(key) or unloaded.get(key.partition("::")[0]) or fallback
        by_cause.setdefault(result.message.strip() or result.outcome, []).append(key)
    return "\n".join(
        "\n".join([*group, *(f"    {line}" for line in cause.splitlines()[:8])]) for cause, group in by_cause.items()
    )
