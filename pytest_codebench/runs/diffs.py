"""An agent's changes as a diff that `git apply` takes. Bytes that are not UTF-8 stand in it as surrogates."""

import base64
import difflib
import hashlib
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from ..tasks import tree as trees
from ..tasks.ignoring import ignoring
from ..tasks.tree import Changes, Entry, Tree

_MAX_DIFF, _MAX_DIFFED_FILE, _MAX_DIFFED_LINES = 4 << 20, 2 << 20, 50_000
_IGNORED = "# Ignored by git: "
_CUT = "[... the rest is in work.zip ...]\n"
_NO_BLOB = "0" * 40


def lines_changed(diff: str) -> int:
    """Added and removed. A file with no lines to show, such as a binary one, counts as one."""
    hunks = (part.partition("\n@@ ")[2] for part in f"\n{diff}".split("\ndiff --git ")[1:])
    return sum(max(1, text.count("\n+") + text.count("\n-")) for text in hunks) + f"\n{diff}".count(f"\n{_IGNORED}")


def diff_text(start: Tree, changes: Changes) -> str:
    """New files that the project's .gitignore covers are only named. Past the size limit, so are all others."""
    paths = sorted(
        path for path, entry in changes.items() if not trees.in_git(path) and (_file(entry) or path in start)
    )
    is_ignored = ignoring(start)
    ignored = {path: None for path in paths if path not in start and is_ignored(path)}
    parts: list[str] = []
    size = 0
    for path in (path for path in paths if path not in ignored):
        if size > 2 * _MAX_DIFF:
            return "".join([*parts, _CUT])
        before, after = _file(start.get(path)), _file(changes[path])
        changes_kind = before and after and before.kind != after.kind
        for old, new in [(before, None), (None, after)] if changes_kind else [(before, after)]:
            parts.append("".join(_file_diff(path, old, new, size <= _MAX_DIFF)))
            size += len(parts[-1])
    return "".join([*parts, *(f"{_IGNORED}{_quoted(path)}\n" for path in list(ignored)[:100])])


def as_text_patch(diff: str, changes: Callable[[], Changes]) -> str:
    """For JSON: files that are binary, long or not UTF-8 get git's binary patches, made from the whole `changes`.

    Raises ValueError if the diff lacks what that takes.
    """
    if diff.endswith(f"\n{_CUT}"):
        raise ValueError("too many files")
    by_header = cache(lambda: {_header(path): entry for path, entry in changes().items()})
    parts = []
    for part in re.split(r"(?m)^(?=diff --git )", re.sub(f"(?m)^{_IGNORED}.*\n", "", diff)):
        if not re.search(r"(?m)^Binary files .* differ$|[\udc80-\udcff]", part):
            parts.append(part)
        elif head := re.match(r"(.*\n)((?:.* mode \d+\n)*)index (\w+)\.\.(\w+)(.*\n)", part):
            header, modes, old, new, rest = head.groups()
            entry = by_header()[header] if new != _NO_BLOB else None
            parts += (header, modes, f"index {old}..{_blob(entry)}{rest}", *_literal(entry.read() if entry else b""))
        elif (entry := by_header().get(part.partition("\n")[0] + "\n")) and b"\0" not in entry.read():
            raise ValueError("a long file")  # An earlier version's diff, which has no index lines.
    return "".join(parts)


def _literal(data: bytes) -> Iterator[str]:
    yield f"GIT binary patch\nliteral {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = chr(ord("A") + len(chunk) - 1 if len(chunk) <= 26 else ord("a") + len(chunk) - 27)
        yield f"{length}{base64.b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _file(entry: Entry | None) -> Entry | None:
    return entry if entry and entry.kind != "dir" else None


def _quoted(name: str) -> str:
    if not re.search(r'[\0-\x1f"\\\x7f-\x9f\udc80-\udcff]| $', name):
        return name
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'"{"".join(escaped)}"'


def _header(path: str) -> str:
    return f"diff --git {_quoted(f'a/{path}')} {_quoted(f'b/{path}')}\n"


def _blob(entry: Entry | None) -> str:
    if entry is None:
        return _NO_BLOB
    header = b"blob %d\0" % (entry.size if entry.file else len(entry.data))
    blob = hashlib.sha1(header, usedforsecurity=False)
    with entry.open() as file:
        while chunk := file.read(1 << 20):
            blob.update(chunk)
    return blob.hexdigest()


def _file_diff(path: str, before: Entry | None, after: Entry | None, with_lines: bool) -> Iterator[str]:
    if not before and not after:
        return
    yield _header(path)
    if not before or not after:
        yield f"{'new' if after else 'deleted'} file mode {_git_mode(after or before)}\n"
    elif _git_mode(before) != _git_mode(after):
        yield f"old mode {_git_mode(before)}\nnew mode {_git_mode(after)}\n"
    old, new = (_lines(before), _lines(after)) if with_lines else (None, None)
    names = _quoted(f"a/{path}") if before else "/dev/null", _quoted(f"b/{path}") if after else "/dev/null"
    if old is None or new is None:
        yield f"index {_blob(before)}..{_blob(after)}\nBinary files {names[0]} and {names[1]} differ\n"
        return
    lines = list(_unified(old, new, [f"{name}\t" if " " in name else name for name in names]))
    if any(re.search("[\udc80-\udcff]", line) for line in lines):
        yield f"index {_blob(before)}..{_blob(after)}\n"
    for line in lines:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _unified(old: list[str], new: list[str], names: list[str]) -> Iterator[str]:
    """difflib can take minutes on a long file that was rewritten. That is shown as one replacement instead."""
    counts = Counter(new)
    if sum(counts[line] for line in old if counts[line] <= len(new) // 100 + 1) < 2_000_000:
        yield from difflib.unified_diff(old, new, names[0], names[1])
    elif old != new:
        yield from (f"--- {names[0]}\n", f"+++ {names[1]}\n", f"@@ -1,{len(old)} +1,{len(new)} @@\n")
        yield from (sign + line for sign, lines in (("-", old), ("+", new)) for line in lines)


def _git_mode(entry: Entry | None) -> str:
    return "120000" if entry and entry.kind == "link" else "100755" if entry and entry.mode & 0o100 else "100644"


def _lines(entry: Entry | None) -> list[str] | None:
    """None for what is binary, or too large to compare quickly."""
    if entry is None:
        return []
    if entry.size > _MAX_DIFFED_FILE or b"\0" in (data := entry.read()) or data.count(b"\n") > _MAX_DIFFED_LINES:
        return None
    *whole, last = data.decode(errors="surrogateescape").split("\n")
    lines = [f"{line}\n" for line in whole]
    return [*lines, last] if last else lines
