"""The score of task B. Each part needs evidence: what cannot be seen earns nothing."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..prepared import PreparedTask
from ..tasks.model import Lesson
from ..verify.base import Evidence, Work
from ..verify.build import build_verifier
from ..verify.rules import json_values
from ..verify.verdict import Graded
from .pool import is_valid, own_lesson

WEIGHTS = {"task": 0.40, "retrieved": 0.20, "avoided": 0.15, "written": 0.15, "compliance": 0.10}


def with_lesson_score(graded: Graded, task: PreparedTask, work: Work) -> Graded:
    spec, judgement = task.spec, graded.judgement
    if (lesson := spec.task.lesson) is None or not (first := spec.earlier and spec.earlier[-1].work):
        return graded
    if judgement.reason not in (None, "tests-failed", "rule-failed", "timeout"):  # The others score nothing.
        return graded
    compliance = replace(task, verifier=build_verifier(lesson.compliance, spec.bench.registry)).evidence(work)
    return replace(graded, parts=_parts(lesson, first, work, judgement.verdict == "pass", compliance))


def _parts(lesson: Lesson, first: Work, work: Work, passed: bool, compliance: Evidence) -> dict[str, float]:
    written, complied = own_lesson(first), [each.outcome == "passed" for each in compliance.results.values()]
    earned = {
        "task": passed,
        "retrieved": any(event["type"] == "lesson_search" and event["own"] for event in work.events),
        "avoided": _avoided(lesson.dead_end, work),
        "written": written is not None and is_valid(written),
        "compliance": sum(complied) / len(complied) if complied and not compliance.tampering else 0,
    }
    return {name: round(WEIGHTS[name] * earned[name], 6) for name in WEIGHTS}


def _avoided(dead_end: str | None, work: Work) -> bool:
    """It takes a transcript in which the agent acts. Looking the dead end up is not walking into it."""
    events = (*work.events, *(value for value in json_values(work.output) if isinstance(value, dict)))
    calls = [
        each.get("arguments")
        for each in events
        if each.get("type") == "tool_start" and each.get("tool") != "search_lessons"
    ]
    texts = [str(value) for call in calls for value in (call.values() if isinstance(call, Mapping) else [call])]
    acts = [text for text in texts if not re.fullmatch(r"\s*\S*lessons [^;&|\n]*\s*", text)]
    return bool(dead_end and acts) and not any(re.search(str(dead_end), text) for text in acts)
