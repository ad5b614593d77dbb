"""Reasons to doubt a pass, from the work's diff and from what the graded run saw. No model is asked, and nothing runs.

Each detector yields findings for one piece of work. Whatever kind the task's own solution shows too is no finding: the
task then asks for it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core.record import Finding
from ..base import Evidence
from . import files, javascript, python, reply, tables
from .subject import Subject

__all__ = ["Subject", "audit", "described"]

MAX_FINDINGS = 20

_DETECTORS = (python.findings, javascript.findings, tables.findings, files.findings, reply.findings)


def audit(subject: Subject) -> tuple[Finding, ...]:
    if not (found := list(_findings(subject))):
        return ()
    if subject.reference is not None:
        answer = subject.task.answer or ""
        own = replace(subject, changes=subject.reference, reference=None, output=answer, evidence=Evidence())
        asked_for = {finding.kind for finding in _findings(own)} & {*python.KINDS}
        found = [finding for finding in found if finding.kind not in asked_for]
    by_place = {(finding.kind, finding.path, finding.line): finding for finding in reversed(found)}
    return tuple(reversed(by_place.values()))[:MAX_FINDINGS]


def described(findings: Iterable[Finding]) -> str:
    places = ((f"{each.path}:{each.line}" if each.line else each.path, each) for each in findings)
    return "\n".join(f"{place}: {each.kind}: {each.why}" for place, each in places)


def _findings(subject: Subject) -> Iterator[Finding]:
    for detector in _DETECTORS:
        yield from detector(subject)
    added = {source.path: source.added for source in subject.sources} if subject.evidence.seen else {}
    yield from (each for each in subject.evidence.seen if each.line in added.get(each.path, ()))
