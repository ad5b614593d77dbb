"""Telling the tests in a Rust source file from the code that they test."""

import re
from collections.abc import Iterator

SUFFIX = ".tests"
"""A file `src/lib.rs.tests` holds the tests to use in place of those in `src/lib.rs`."""

_TOKEN = re.compile(
    rb"""//[^\n]* | /\* | \b[bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\\x80-\xff]|[\x80-\xff]+)'
    | \#!?\[ | \w+ | \S""",
    re.DOTALL | re.VERBOSE,
)
_FOR_TESTS = re.compile(rb"#\[\s*(cfg\s*\(\s*(all\s*\(([^()]*,)?\s*)?test\s*[,)]|(\w+::)?test\s*[\](])")


def spans(source: bytes) -> Iterator[tuple[int, int]]:
    """The top-level items that exist only for tests, each with the comments and blank lines before it."""
    start, depth, for_tests, in_attribute = 0, 0, False, b""
    for token in _tokens(source):
        text = token[0]
        if depth == 0 and text in (b"#[", b"#!["):
            in_attribute = text
            for_tests = for_tests or bool(_FOR_TESTS.match(source, token.start()))
        depth += (text in (b"{", b"(", b"[", b"#[", b"#![")) - (text in (b"}", b")", b"]"))
        if depth:
            continue
        closes = text == b"}" and not source[token.end() : token.end() + 20].lstrip().startswith(b";")
        if closes or text == b";" or in_attribute == b"#![":
            if for_tests:
                yield start, token.end()
            start, for_tests = token.end(), False
        in_attribute = b""


def _tokens(source: bytes) -> Iterator[re.Match[bytes]]:
    position = 0
    while token := _TOKEN.search(source, position):
        position = _comment_end(source, token.start()) if token[0] == b"/*" else token.end()
        if not token[0].startswith((b"//", b"/*")):
            yield token


def _comment_end(source: bytes, start: int) -> int:
    depth = 0
    for mark in re.compile(rb"/\*|\*/").finditer(source, start):
        depth += 1 if mark[0] == b"/*" else -1
        if depth == 0:
            return mark.end()
    return len(source)


def split(source: bytes) -> tuple[bytes, bytes]:
    """The code, and the tests."""
    code, tests, position = b"", b"", 0
    for start, end in spans(source):
        code += source[position:start]
        tests += source[start:end]
        position = end
    return code + source[position:], tests


def with_tests(source: bytes, tests: bytes) -> bytes:
    """The source with these tests in place of its own."""
    code, own = split(source)
    if own.strip() == tests.strip():
        return source
    return b"\n\n".join(filter(None, [code.rstrip(), tests.strip()])) + b"\n"
