"""Putting files in the agent's HOME, where they are no part of the workspace."""

import io
import os
import tarfile
import time
from collections.abc import Iterable

from ..core.errors import TrialError
from ..environment.workspace import Workspace
from ..tasks.tree import Entry, Tree
from .skills import Skill

OUR_FOLDER = ".codebench"
SKILLS_FOLDER = f"{OUR_FOLDER}/skills"
"""For an agent that has no place of its own for them."""


def skill_files(skills: Iterable[Skill], folder: str = SKILLS_FOLDER) -> dict[str, Entry]:
    return {f"{folder}/{skill.name}/{path}": entry for skill in skills for path, entry in skill.files.items()}


def put_in_home(workspace: Workspace, files: Tree) -> str:
    """Returns HOME, as commands see it. A session only takes files for the workspace, so these go through `tar`."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, entry in files.items():
            member, data = tarfile.TarInfo(path), entry.read()
            member.mode, member.mtime = entry.mode, int(time.time()) - 60
            if entry.kind == "link":
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(data)
            elif entry.kind == "dir":
                member.type, member.mode = tarfile.DIRTYPE, 0o755
            else:
                member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    done = workspace.run(["sh", "-c", 'cd && tar -xof - && printf %s "$HOME"'], stdin=packed.getvalue())
    if done.code != 0:
        raise TrialError("setup", f"cannot put the agent's files in its HOME: {done.stderr.strip()}")
    return done.stdout
