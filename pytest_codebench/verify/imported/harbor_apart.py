"""Harbor's separate mode: the tests have a container of their own, which gets some paths and nothing else."""

import fnmatch
from collections.abc import Sequence
from typing import Any

from ...core.config import Many, Strict
from ...core.errors import TrialError
from ...core.text import shorten
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from ...tasks.compose import image_of, read_compose
from ...tasks.model import Compose, Dockerfile, Task
from ..base import VerifyContext

_MOVED = ".codebench-artifacts"
# An artifact may be the workspace itself, so both ways lead through the temp folder.
_PACK = f"""out=$(mktemp -d) n=0
for path; do n=$((n + 1)); [ ! -e "$path" ] || cp -RpH "$path" "$out/$n"; done
rm -rf {_MOVED} && mv "$out" {_MOVED}"""
_UNPACK = f"""set -e; in=$(mktemp -d)/in n=0; [ ! -e {_MOVED} ] || mv {_MOVED} "$in"
for path; do n=$((n + 1))
  if [ -d "$in/$n" ]; then mkdir -p "$path"; rm -rf "$path"/* "$path"/.[!.]*; cp -RpP "$in/$n/." "$path"
  elif [ -e "$in/$n" ]; then mkdir -p "$(dirname "$path")"; cp -p "$in/$n" "$path"; fi
done"""


class Artifact(Strict, frozen=True):
    source: str
    exclude: Many[str] = ()
    service: str | None = None


def as_root(workspace: Workspace, script: str, *arguments: str, service: str | None = None) -> str:
    done = workspace.beside("0", service).run(["sh", "-c", script, "sh", *arguments], seconds=600)
    if done.code != 0:
        raise TrialError("runner", f"cannot make the container ready for the tests: {shorten(done.output, 600)}")
    return done.stdout


def collected(agents: Workspace, artifacts: Sequence[Artifact]) -> trees.Tree:
    """Each artifact in a folder named by its number."""
    packed: dict[str, trees.Entry] = {}
    for service in dict.fromkeys(each.service for each in artifacts):
        as_root(agents, _PACK, *(each.source if each.service == service else "" for each in artifacts), service=service)
        packed |= agents.beside("0", service).files(_MOVED)
        as_root(agents, f"rm -rf {_MOVED}", service=service)

    def is_wanted(path: str) -> bool:
        _, number, *names = path.split("/")
        if packed[path].kind == "link" and not trees.under(trees.resolve(packed, path) or "", f"{_MOVED}/{number}"):
            return False  # A link that leads out could show the tests their own expected output.
        return not _is_excluded(names, artifacts[int(number) - 1].exclude)

    numbered = {str(number) for number in range(1, len(artifacts) + 1)}
    return {path: entry for path, entry in packed.items() if path.split("/")[1] in numbered and is_wanted(path)}


def _is_excluded(names: list[str], patterns: Sequence[str]) -> bool:
    """As by `tar --exclude`, which tries each pattern on every run of a path's names."""
    names = [".", *names]
    runs = (
        "/".join(names[start:end]) for start in range(len(names)) for end in range(max(2, start + 1), len(names) + 1)
    )
    return bool(patterns) and any(fnmatch.fnmatchcase(run, each.rstrip("/")) for run in runs for each in patterns)


def hand_over(workspace: Workspace, packed: trees.Tree, artifacts: Sequence[Artifact]) -> None:
    workspace.beside("0").session.put(packed)
    as_root(workspace, _UNPACK, *(each.source for each in artifacts))


def open_apart(
    context: VerifyContext, image: str | None, variables: dict[str, str] | None, keys: dict[str, Any]
) -> tuple[Workspace, bool]:
    """The tests' container, and whether its image has them. `variables` are for their compose file, if any."""
    task, compose = context.task, None
    assert context.open_image and task.image
    built: str | Dockerfile | None = image
    for folder in reversed([source.path for source in task.checks if source.path]):
        if not built and (folder / "Dockerfile").is_file():
            built = Dockerfile(dockerfile=folder / "Dockerfile")
        if variables and (file := folder / "docker-compose.yaml").is_file():
            compose = Compose(file=file, variables=variables)
            built = built or image_of(read_compose(file, variables)["services"].get("main", {}), file, folder.parent)
        if built:
            break
    if not keys:
        return context.open_image(built or task.image), bool(built)
    given = Task.model_validate({"prompt": "-", "verify": "-", "image": "-", **keys})
    assert given.container and task.container
    changed = {name: getattr(given, name) for name in keys}
    changed["limits"] = task.limits.model_copy(update={"cpus": None, "memory_mb": None, **keys["limits"]})
    changed["container"] = given.container.model_copy(update={"compose": compose if built else task.container.compose})
    return context.open_image(built or task.image, **changed), bool(built)
