"""Questions about a repository. Those whose answer the graph or a seeded bug knows are checked exactly."""

import posixpath
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from ...core.text import digest, slug
from ..scan import File, Scan, representative
from . import mutation
from .bugs import Bug
from .lab import Candidate, Draft, Lab, Rejected, in_turn, symptoms
from .texts import render

OF_EACH_KIND = 10

_LIMITS = {"turns": 40, "seconds": 600}
_IMPORT_LINE = r"(?m)^[ \t]*(?:#[ \t]*include|from|import|export\b.*\bfrom|\} from|.*\brequire\().*\b{stem}\b"
_SECTIONS = {
    "architecture": ["Purpose", "Components", "Dependencies", "Entry points"],
    "test-plan": ["Cases", "Edge cases", "Setup", "Gaps"],
    "risks": ["Risks", "Evidence", "Remedies"],
    "maintainability": ["Change", "Reason"],
}


def candidates(lab: Lab) -> Iterator[Candidate]:
    ranked = representative(lab.scan, 200)
    kinds = (_open(lab, ranked), _importers(lab, ranked), _definitions(lab), _locations(lab))
    return in_turn(islice(kind, OF_EACH_KIND) for kind in kinds)


def _id(kind: str, subject: str) -> str:
    return f"{kind}-{slug(posixpath.basename(subject), 40)}-{digest(subject)[:4]}"


def _exact(draft: Draft, kind: str, answer: Sequence[str], **values: Any) -> Draft:
    return draft.plus(
        prompt=render(kind, **values),
        kind="question",
        mode="ask",
        tags=[kind],
        answer=f"ANSWER: {', '.join(answer)}",
        verify=[{"python": render("check", answer=ascii(sorted(answer)))}],
        limits=_LIMITS,
    )


def _importers(lab: Lab, ranked: list[File]) -> Iterator[Candidate]:
    names = Counter(map(posixpath.basename, lab.scan.files))
    for file in ranked:
        edges = (edge for edge in lab.scan.edges if edge.target == file.path and edge.kind in ("import", "include"))
        users = sorted(edge.source for edge in edges)
        unique = names[posixpath.basename(file.path)] == 1 and _stem(file.path) not in ("__init__", "index")
        if unique and 2 <= len(users) <= 20:
            yield Candidate(_id("importers", file.path), partial(_importers_task, lab, file, users))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _importers_task(lab: Lab, file: File, users: list[str]) -> Draft:
    """A search of the text must find no further importer, since a wrong key would fail right answers."""
    scan, suffixes = lab.scan, sorted({posixpath.splitext(path)[1] for path in users})
    name = posixpath.basename(file.path) if file.family == "C" else _stem(file.path)
    line = re.compile(_IMPORT_LINE.replace("{stem}", re.escape(name)))
    others = (path for path in scan.files if path.endswith(tuple(suffixes)) and path not in (*users, file.path))
    if doubt := next((path for path in others if line.search(lab.texts.get(path, ""))), None):
        raise Rejected("ambiguous", f"{doubt} seems to import it too, but not by the graph")
    if any("," in path for path in users) or "" in suffixes:
        raise Rejected("ambiguous", "its importers cannot be listed by suffix and with commas")
    return _exact(Draft({}, lab.repository.latest), "importers", users, file=file, suffixes=suffixes)


def _definitions(lab: Lab) -> Iterator[Candidate]:
    """Names that a file uses without importing the file that defines them come first: they take some tracing."""
    scan = lab.scan
    definers = Counter(name for file in scan.files.values() for name in file.facts.defines | file.facts.private)
    direct = defaultdict(set)
    for edge in (edge for edge in scan.edges if edge.kind != "symbol"):
        direct[edge.source].add(edge.target)
    edges = sorted(scan.edges, key=lambda edge: (edge.target in direct[edge.source], digest(edge.source)))

    def declared(name: str, user: str) -> bool:
        """In C, a name that none of the user's own headers mentions may be a library's."""
        return scan.files[user].family != "C" or any(name in lab.texts.get(b, "") for b in direct[user])

    first = {
        edge.target: (name, edge.source)
        for edge in reversed(edges)
        for name in edge.symbols
        if definers[name] == 1 and scan.files[edge.target].role == "source" and declared(name, edge.source)
    }
    for path, (name, user) in reversed(first.items()):
        make = partial(_exact, Draft({}, lab.repository.latest), "definition", [path], name=name, user=user)
        yield Candidate(_id("definition", name), make)


def _locations(lab: Lab) -> Iterator[Candidate]:
    """With no test to show that a change is a bug, only a reversed comparison is taken for one."""
    tested = not lab.health.problem
    bugs = (bug for bug in mutation.bugs(lab) if bug.replacement in ("==", "!=", "===", "!=="))
    return (Candidate(f"locate-{digest(bug.id)[:6]}", partial(_location_task, lab, bug, tested)) for bug in bugs)


def _location_task(lab: Lab, bug: Bug, tested: bool) -> Draft:
    draft = mutation.seeded(lab, bug)
    if not tested:
        facts = lab.scan.files[bug.path].facts
        if len(facts.defines | facts.private) < 3:
            raise Rejected("too-easy", f"{bug.path} has fewer than three functions to choose from")
        return _exact(draft, "locate-by-reading", [bug.name], path=bug.path)
    seen = mutation.noticed(lab, mutation.graded(lab, draft, bug), bug)
    return _exact(draft, "locate", [bug.path, bug.name], symptoms=symptoms(*seen), count=len(seen[1]))


def _open(lab: Lab, ranked: list[File]) -> Iterator[Candidate]:
    if not ranked:
        return
    central = next((file for file in ranked if len(file.facts.defines) >= 5), ranked[0])
    wanted: dict[str, dict[str, Any]] = {
        "architecture": {"rubric": [posixpath.basename(file.path) for file in ranked[:6]]},
        "test-plan": {"rubric": _key_names(lab.scan, central)},
        "maintainability": {"patch": [central.path], "build": _build_command(lab, central)},
        "risks": {"rubric": [posixpath.basename(file.path) for file in ranked[:3]]},
    }
    for kind, described in wanted.items():
        yield Candidate(kind, partial(_open_task, lab, kind, central, described))


def _open_task(lab: Lab, kind: str, file: File, described: dict[str, Any]) -> Draft:
    described = {key: value for key, value in described.items() if value} | {"sections": _SECTIONS[kind]}
    keys = {
        "prompt": render(kind, path=file.path, sections=_SECTIONS[kind]),
        "tags": [kind, "open"],
        "verify": [{"describe": described}],
        "limits": _LIMITS,
    }
    environment = {} if lab.health.problem else lab.recipe.environment
    mode = {"kind": "refactor", **environment} if "patch" in described else {"kind": "question", "mode": "ask"}
    return Draft(keys | mode, lab.repository.latest)


def _key_names(scan: Scan, file: File) -> list[str]:
    """What a file defines, the most used first."""
    used = Counter(chain.from_iterable(edge.symbols for edge in scan.edges if edge.target == file.path))
    return sorted(file.facts.defines, key=lambda name: (-used[name], name.startswith("_"), name))[:6]


def _build_command(lab: Lab, file: File) -> str | None:
    runners = {"pytest": ["env", "PYTHONPATH=src", "python", "-m", "pytest", "-q"], "node": ["node", "--test"]}
    if lab.build_command or lab.health.problem or lab.recipe.runner not in runners:
        return lab.build_command
    return shlex.join([*runners[lab.recipe.runner], *lab.recipe.tests_of(lab.scan, [file.path])])
