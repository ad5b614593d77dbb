"""An agent's changes as a diff."""

import difflib
from collections import Counter
from collections.abc import Iterator

from ..tasks import tree as trees
from ..tasks.tree import Changes, Entry, Tree

_MAX_DIFF, _MAX_DIFFED_FILE, _MAX_DIFFED_LINES = 4 << 20, 2 << 20, 50_000


def lines_changed(diff: str) -> int:
    """Added and removed. A file with no lines to show, such as a binary one, counts as one."""
    hunks = (part.partition("\n@@ ")[2] for part in f"\n{diff}".split("\ndiff --git ")[1:])
    return sum(max(1, text.count("\n+") + text.count("\n-")) for text in hunks)


def diff_text(start: Tree, changes: Changes) -> str:
    parts: list[str] = []
    size = 0
    for path in sorted(path for path in changes if not trees.in_git(path)):
        if size > _MAX_DIFF:
            return "".join([*parts, "[... the rest is in work.zip ...]\n"])
        parts.append("".join(_file_diff(path, start.get(path), changes[path])))
        size += len(parts[-1])
    return "".join(parts)


def _file_diff(path: str, before: Entry | None, after: Entry | None) -> Iterator[str]:
    before, after = (entry if entry and entry.kind != "dir" else None for entry in (before, after))
    if not before and not after:
        return
    yield f"diff --git a/{path} b/{path}\n"
    if not before or not after:
        yield f"{'new' if after else 'deleted'} file mode {_git_mode(after or before)}\n"
    elif _git_mode(before) != _git_mode(after):
        yield f"old mode {_git_mode(before)}\nnew mode {_git_mode(after)}\n"
    old, new = _lines(before), _lines(after)
    names = f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"
    if old is None or new is None:
        yield f"Binary files {names[0]} and {names[1]} differ\n"
        return
    for line in _unified(old, new, names):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _unified(old: list[str], new: list[str], names: tuple[str, str]) -> Iterator[str]:
    """difflib can take minutes on a long file that was rewritten. That is shown as one replacement instead."""
    counts = Counter(new)
    if sum(counts[line] for line in old if counts[line] <= len(new) // 100 + 1) < 2_000_000:
        yield from difflib.unified_diff(old, new, *names)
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
    *whole, last = data.decode(errors="replace").split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
