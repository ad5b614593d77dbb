"""Lessons, and searching them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import yaml

from ..core.text import decode
from ..tasks.reading import read_text
from ..verify.base import Work

LESSON_FILE = "LESSON.md"
MAX_LESSON = 20_000
HITS = 3

_KEYS = ("title", "domain", "status")
_SECTIONS = ("problem", "root cause", "solution", "verification")


class Lesson(NamedTuple):
    name: str
    text: str


def own_lesson(work: Work) -> Lesson | None:
    entry = work.changes.get(LESSON_FILE)
    if entry is None or entry.kind != "file" or entry.size > MAX_LESSON:
        return None
    try:
        return Lesson(LESSON_FILE, decode(entry.read()))
    except UnicodeError:
        return None


def is_valid(lesson: Lesson) -> bool:
    """YAML or JSON front matter with a title, domain and status; then the four sections, each with some text."""
    match = re.match(r"\s*(?:---[^\n]*\n(.*?)\n---|(\{.*?\}))[ \t]*\n(.*)", lesson.text, re.DOTALL)
    try:
        front = yaml.load(match[1] or match[2] or "", yaml.BaseLoader) if match else None  # Only text comes of it.
    except (yaml.YAMLError, RecursionError):
        return False
    if not match or not isinstance(front, dict) or not all(front.get(key) for key in _KEYS):
        return False
    parts = re.split(rf"(?im)^#+[ \t]*({'|'.join(_SECTIONS)})[ \t:]*$", match[3])
    filled = {heading.lower() for heading, body in zip(parts[1::2], parts[2::2], strict=True) if body.strip()}
    return filled == set(_SECTIONS)


def read_pool(folders: Iterable[Path]) -> list[Lesson]:
    files = (file for folder in folders for file in ([folder] if folder.is_file() else sorted(folder.rglob("*.md"))))
    return [Lesson(file.stem, read_text(file)[:MAX_LESSON]) for file in dict.fromkeys(files)]


def search(lessons: Sequence[Lesson], query: str) -> list[Lesson]:
    """The best few by BM25. The query is only words: it can use none of the search engine's syntax."""
    import sqlite3

    if not (words := re.findall(r"[^\W_]+", query)[:50]):
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE lessons USING fts5(text, tokenize='porter')")
        index.executemany("INSERT INTO lessons(rowid, text) VALUES (?, ?)", enumerate(each.text for each in lessons))
        wanted = " OR ".join(f'"{word}"' for word in words)
        rows = index.execute("SELECT rowid FROM lessons WHERE lessons MATCH ? ORDER BY rank LIMIT ?", (wanted, HITS))
        return [lessons[at] for (at,) in rows]
