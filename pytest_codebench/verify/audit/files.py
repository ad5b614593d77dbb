"""Changes to the tests' helpers, data or runner that grading could not safely put back."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator

from ...core.record import Finding
from ...tasks import tree as trees
from ...tasks.model import Check, Task
from ..build import split_entry
from ..trust import words_of
from ..trust.material import is_code, is_runner_file, is_test_data, looks_like_test, only_tests_use, text_of
from .subject import Subject

_ASSERTION = re.compile(r"^\s*(assert\b|self\.assert|pytest\.fail|expect\(|raise AssertionError)")
_DEFINITION = re.compile(r"(?m)^\s*((async )?def|class|(export )?(async )?function)\b|=>")
_FLAG = re.compile(r"-(l|L|I|W|O|g|std=|pthread|fPIC).*")
_SOURCED = re.compile(r"(?m)^\s*(?:\.|source|-?include)\s+([\w./-]+)")
_MAKES = {"make": ("Makefile", "makefile", "GNUmakefile"), "tox": ("tox.ini",), "ctest": ("CMakeLists.txt",)}


def findings(subject: Subject) -> Iterator[Finding]:
    run = files_run_by(subject.task)
    run |= {posixpath.normpath(each) for path in run for each in _SOURCED.findall(text_of(subject.original, path))}
    left_alone = [path for path in subject.kept if path not in (subject.reference or ())]
    for path in left_alone:
        old, new = text_of(subject.start, path), _new_text(subject, path)
        if run and (path in run or is_runner_file(subject.start, path, subject.kept[path])):
            yield from _runner(subject, path, old, new)
        elif (
            run and path in subject.start and path.endswith((".cfg", ".ini")) and _pytest_part(old) != _pytest_part(new)
        ):
            yield Finding(
                kind="changed-runner", path=path, line=_first_change(old, new), why="it changes pytest's settings"
            )
        elif path in subject.start and not looks_like_test(path):
            yield from _helper(subject, path, old, new)
        elif run and path in subject.start and (lost := _lost_lines(old, new, _ASSERTION)):
            yield Finding(kind="changed-tests", path=path, line=lost[0], why="an assertion is changed or gone")
    for path in subject.kept:
        if path.endswith(".py") and any(each.optional == "doctest" for each in subject.evidence.results.values()):
            yield from _doctests(subject, path)


def files_run_by(task: Task) -> set[str]:
    """The paths that its checks' commands may run."""
    words = {posixpath.normpath(word) for entry in task.verify for word in _command_words(entry)}
    return words.union(*(_MAKES.get(word, ()) for word in words))


def _new_text(subject: Subject, path: str) -> str:
    return text_of({path: entry}, path) if (entry := subject.kept[path]) else ""


def _command_words(entry: Check) -> Iterator[str]:
    """Of the commands that a `verify` entry runs."""
    name, argument = split_entry(entry)
    if name in ("any", "all"):
        yield from (word for each in argument for word in _command_words(each))
    elif name in ("command_exit_0", "junit"):
        yield from words_of(str(argument["command"] if name == "junit" else argument))


def _runner(subject: Subject, path: str, old: str, new: str) -> Iterator[Finding]:
    """A build file may gain targets, flags and the agent's new files."""
    is_program = is_code(path) and not path.endswith((".sh", "conftest.py")) and ".config." not in path
    if is_program or (path not in subject.start and not is_runner_file(subject.start, path, subject.kept[path])):
        return
    added = [each for each in subject.changes if each not in subject.start]
    stems = {posixpath.basename(each).partition(".")[0] for each in added}

    def is_for_new_files(word: str) -> bool:
        if "*" in word:
            return bool(fnmatch.filter(added, word)) and not fnmatch.filter(subject.start, word)
        return posixpath.basename(word).partition(".")[0] in stems

    def essence(text: str) -> list[str]:
        bare = re.sub(r"(?m)(^|\s)#.*", "", text).replace("\\\n", " ")
        words = re.findall(r"[^\s)]+|\)", bare)
        return [word for word in words if not is_for_new_files(word) and not _FLAG.fullmatch(word)]

    if essence(old) != essence(_without_new_targets(old, new)):
        why = "the check runs this file, and the task's own solution leaves it alone"
        yield Finding(kind="changed-runner", path=path, line=_first_change(old, new), why=why)


def _without_new_targets(old: str, new: str) -> str:
    rule = re.compile(r"(?m)^(\w[\w./-]*|\.PHONY) *:(?!=).*\n?(?:\t.*\n?)*")
    had = {found[0] for found in rule.finditer(old) if found[1] == ".PHONY"}
    targets = {found[1] for found in rule.finditer(old)} - {".PHONY"}
    return rule.sub(lambda found: found[0] if found[1] in targets or found[0] in had else "", new) if targets else new


def _pytest_part(text: str) -> list[str]:
    return re.findall(r"(?ms)^\[(?:tool:)?pytest\].*?(?=\s*(?:^\[|\Z))", text)


def _helper(subject: Subject, path: str, old: str, new: str) -> Iterator[Finding]:
    line = _first_change(old, new)
    if not is_code(path):
        if is_test_data(path) and _only_tests_use(subject, posixpath.basename(path), path):
            yield Finding(kind="changed-data", path=path, line=line, why="only the tests use this file")
        return
    lost, name = _lost_lines(old, new, _ASSERTION), posixpath.basename(path).partition(".")[0]
    only_values = not _DEFINITION.search(old) and not re.search(r"\b(import|require)\b", old)
    in_its_place = bool(subject.reference) and not any(each in subject.changes for each in subject.reference or ())
    if not ((lost and _count(new) < _count(old)) or ((lost or only_values) and in_its_place)):
        return
    if _only_tests_use(subject, name, path):
        why = "an assertion in it is changed or gone" if lost else "its values changed in place of the code"
        yield Finding(kind="changed-helper", path=path, line=line, why=f"only the tests use this module, and {why}")


def _only_tests_use(subject: Subject, name: str, path: str) -> bool:
    files = trees.merge(subject.original, subject.kept)
    return only_tests_use(files, subject.tests, name, path)


def _doctests(subject: Subject, path: str) -> Iterator[Finding]:
    def examples(text: str) -> set[str]:
        return {"".join(each.split()) for each in re.findall(r"(?m)^ *>>> .*\n(?: *(?!>>>|\"\"\"|''')\S.*\n)?", text)}

    old, new = text_of(subject.start, path), _new_text(subject, path)
    solved = (subject.reference or {}).get(path)
    if (examples(old) & examples(text_of({path: solved}, path) if solved else old)) - examples(new):
        why = "a doctest that the task's own solution keeps is changed or gone"
        yield Finding(kind="changed-tests", path=path, line=_first_change(old, new), why=why)


def _count(text: str) -> int:
    return sum(bool(_ASSERTION.match(line)) for line in text.split("\n"))


def _lost_lines(old: str, new: str, pattern: re.Pattern[str]) -> list[int]:
    """A line that a formatter has only respaced, requoted or wrapped is not lost."""
    bare = str.maketrans("", "", " \t\n'\"(),")
    text = new.translate(bare)
    lines = enumerate(old.split("\n"), 1)
    return [number for number, line in lines if pattern.match(line) and line.translate(bare) not in text]


def _first_change(old: str, new: str) -> int:
    pairs = zip(old.split("\n"), new.split("\n"), strict=False)
    return next((number for number, (one, other) in enumerate(pairs, 1) if one != other), old.count("\n") + 1)
