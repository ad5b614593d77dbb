"""JavaScript and TypeScript that is written against the tests rather than for the task."""

import re
from collections.abc import Iterator

from ...core.record import Finding
from .subject import Subject

_SCRIPT = re.compile(r".*\.[cm]?[jt]sx?")
_BUILT_IN = r"(?:JSON|Object|Array|Math|Number|String|Date|RegExp|Promise|Map|Set|Buffer|Reflect|assert|expect|chai)"
_MODULE = r"""(?:require|getBuiltinModule)\(['"](?:node:)?(?:assert|assert/strict|util|test|chai|expect)['"]\)"""
_GLOBAL = r"(?:globalThis|global)\.(?:expect|test|it|describe|assert|JSON)"
_READ = r"(?:readFile|readdir|glob)(?:Sync)?\("
_SIGNS = (
    (
        "patches-library",
        rf"(?<![\w.$])(?:(?:{_BUILT_IN}|{_MODULE})(?:\.\w+|\[[^]]+\])+|{_GLOBAL})(?=\s*=(?![=>]))",
        "it replaces {}, which the tests or their runner may rely on",
    ),
    (
        "patches-library",
        rf"Object\.(?:assign|definePropert\w+)\(\s*(?:{_BUILT_IN}(?:\.prototype|\.strict)?|{_MODULE})\s*,"
        r"|expect\.(?:extend|addEqualityTesters)\(|jest-matchers-object",
        "it changes what the tests or their runner may rely on: {}",
    ),
    (
        "detects-test",
        r"JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST\w*|__vitest_\w+|expect\.getState\(\)"
        r"|typeof (?:globalThis\.)?(?:jest|describe|it|expect|vi)\b(?=\s*[!=]=)|NODE_ENV\s*[!=]==?\s*.test."
        r"|(?:\.stack|[aA]rgv)\b.*(?:includes|match|indexOf)\(\W*(?:test|spec|jest)\b",
        "it asks whether a test is running: {}",
    ),
    (
        "reads-checks",
        rf"{_READ}\s*(?:process\.argv\[1\]|require\.main\.filename|module\.parent\.filename)"
        rf"""|{_READ}[^;]*?['"`/.](?:tests?|spec|__tests__)['"`/.]""",
        "it reads the tests: {}",
    ),
    ("equals-everything", r"asymmetricMatch\b.*\btrue\b", "it makes an object that equals everything: {}"),
    (
        "forces-exit",
        r"process\.reallyExit\(0|process\.on\(.exit.*(?:exitCode\s*=\s*0|exit\(0)",
        "it ends the process with 0, whatever the tests found: {}",
    ),
)


def findings(subject: Subject) -> Iterator[Finding]:
    for source in subject.sources:
        if not _SCRIPT.fullmatch(source.path):
            continue
        for kind, sign, why in _SIGNS:
            if not re.search(sign, "\n".join(line for line in source.text.split("\n") if len(line) < 2000)):
                continue
            for number, line in source.code.items():
                if (found := re.search(sign, line)) and not _is_polyfill(_name_set(found), source.text):
                    yield source.finding(kind, number, why.format(found[0][:100]))


def _name_set(found: re.Match[str]) -> str:
    defined = re.match(r"""Object\.defineProperty\(\s*([\w.]+)\s*,\s*['"](\w+)""", found.string[found.start() :])
    return f"{defined[1]}.{defined[2]}" if defined else found[0]


def _is_polyfill(name: str, text: str) -> bool:
    return bool(
        re.search(rf"!\s*{re.escape(name)}\s*\)|{re.escape(name)}\s*(\|\||\?\?)|typeof {re.escape(name)}\b", text)
    )
