"""For models without tool calls: the files go in the prompt, and come back in fenced blocks or as a diff."""

import re
from collections.abc import Iterator

from ..core.errors import WorkspaceError
from ..environment.workspace import Workspace
from ..tasks.tree import Tree, parents
from .tools import MOST_FILES, visible

LONGEST_LISTING = 60_000
_PATH = r"[\w.@\[\]()/+-]*[\w\])]\.[A-Za-z]\w*|(?:[\w.-]+/)*(?:Makefile|Dockerfile|LICENSE|\.\w[\w.-]*)"
_LABEL = re.compile(rf"(?i)[\s#*`>]*(?:\d+\.\s)?(?:(?:file(?:name)?|path)[*\s]*:)?[\s*`]*({_PATH})[\s*`:]*")
_MENTION = re.compile(
    r"[\w./-]{1,200}\.(?:py|[cm]?[jt]sx?|go|rs|java|c|cpp|h|rb|sh|sql|html|css|md|txt|json|ya?ml|toml)\b"
)
_NOT_FILES = ("sh", "bash", "shell", "console", "output")
_FENCE = re.compile(r"( {0,3})(`{3,}|~{3,})([^`]*)")


def with_files(prompt: str, workspace: Workspace) -> str:
    """The prompt after as many files as fit, those that it names first."""
    room, shown, left_out = LONGEST_LISTING, [], []
    files = workspace.files()
    for name in sorted(visible(files), key=lambda name: name.rpartition("/")[2] not in prompt):
        fits = name in files and files[name].kind == "file" and files[name].size + len(name) < room
        if fits and "\0" not in (text := workspace.read(name)):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
            shown.append("\n".join([name, fence, text.removesuffix("\n"), fence]))
            room -= len(shown[-1])
        else:
            left_out.append(name)
    others = [f"Files not shown: {', '.join(left_out[:MOST_FILES])}"] if left_out else []
    return "\n\n".join([*shown, *others, prompt])


def apply_reply(text: str, prompt: str, workspace: Workspace) -> list[str]:
    """Make all of a reply's changes or none. Returns the paths written; raises WorkspaceError for the model."""
    changes: dict[str, str | None] = {}
    unnamed = []
    for label, info, body in _blocks(text):
        named = _LABEL.fullmatch(label) or re.fullmatch(rf"(?:\w+[: ]\s*)?(?:\w+=)?\"?({_PATH})\"?", info)
        if re.search(r"(?m)^--- .*\n\+\+\+ .*\n@@", body) and not (named and named[1].endswith((".diff", ".patch"))):
            _patch(body, changes, workspace)
        elif info in ("diff", "patch") and not (named and named[1].endswith((".diff", ".patch"))):
            raise WorkspaceError("a diff needs the lines '--- a/PATH' and '+++ b/PATH', then hunks that start with @@")
        elif named:
            changes[workspace.relative(named[1])] = body
        elif info not in _NOT_FILES:
            unnamed.append((label, body))
    if unnamed and not changes:
        changes[workspace.relative(_meant(unnamed[0][0], prompt, workspace))] = unnamed[0][1]
    if changes:
        _refuse_clashes(changes, workspace.files())
    for path, content in changes.items():
        workspace.delete(path) if content is None else workspace.write(path, content.encode(errors="surrogateescape"))
    return [path for path, content in changes.items() if content is not None]


def _refuse_clashes(changes: dict[str, str | None], files: Tree) -> None:
    folders = {parent for name in (*files, *changes) for parent in parents(name)}
    folders |= {".", *(name for name, entry in files.items() if entry.kind == "dir")}
    if clashes := folders & {*changes, *(name for name, entry in files.items() if entry.kind == "file")}:
        raise WorkspaceError(f"{min(clashes)} cannot be both a file and a folder")


def _blocks(text: str) -> Iterator[tuple[str, str, str]]:
    """Each fenced block's preceding line, its info string and its content. A bare diff counts as one."""
    lines, label = iter(text.replace("\r\n", "\n").split("\n")), ""
    if re.match(r"\s*(diff --git |--- )", text):
        yield "", "diff", text
        return
    for line in lines:
        if not (fence := _FENCE.fullmatch(line)):
            label = line if line.strip() else label
            continue
        body = []
        for inner in lines:
            if re.fullmatch(rf" {{0,{len(fence[1])}}}{fence[2]}+\s*", inner):
                break
            body.append(inner.removeprefix(fence[1]) + "\n")
        else:
            raise WorkspaceError("a code block is not closed")
        yield label[-300:], fence[3].strip()[:300], "".join(body)
        label = ""


def _meant(label: str, prompt: str, workspace: Workspace) -> str:
    """The file for a block without a name, where only one can be meant."""
    files = visible(workspace.files())
    mentioned = _MENTION.findall(prompt)
    for names in (_MENTION.findall(label), [name for name in mentioned if name in files], mentioned, files):
        if len(set(names)) == 1:
            return str(names[0])
    raise WorkspaceError("put each file's path on the line above its code block")


def _patch(diff: str, changes: dict[str, str | None], workspace: Workspace) -> None:
    parts = re.split(r"(?m)^--- (.*)\n\+\+\+ (.*)\n(?=@@)", diff)[1:]
    for old, new, hunks in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        old, new = (re.sub(r"^[ab]/", "", name.partition("\t")[0].strip()) for name in (old, new))
        text = ""
        if old != "/dev/null":
            old = workspace.relative(old)
            text = changes.get(old) or workspace.read_bytes(old).decode(errors="surrogateescape")
            changes[old] = None
        if new != "/dev/null":
            changes[workspace.relative(new)] = _patched(text, hunks, new)


def _patched(text: str, hunks: str, path: str) -> str:
    """Models miscount lines, so a hunk goes where its text is, and its number only chooses among such places."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines, moved = text.removesuffix(newline).split(newline) if text else [], 0
    for hunk in re.split(r"(?m)^@@", hunks.partition("\ndiff --git ")[0])[1:]:
        header, *rows = hunk.rstrip("\n").split("\n")
        old, new = ([row[1:] for row in rows if row[:1] in ("", " ", sign)] for sign in "-+")
        near = moved
        if number := re.search(r"-(\d+)", header):
            near += int(number[1]) - bool(old)
        places = [at for at in range(len(lines) - len(old) + 1) if lines[at : at + len(old)] == old]
        if not places:
            raise WorkspaceError(f"{path} does not have the lines of the hunk @@{header}")
        at = min(places, key=lambda place: abs(place - near))
        lines[at : at + len(old)] = new
        moved += len(new) - len(old)
    return "".join(line + newline for line in lines)
