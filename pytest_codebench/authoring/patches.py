"""The user's own repository as a task, for `codebench verify` and `repair`. The checkout is only ever read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..agents.base import AgentContext, AgentResult, Traits
from ..core.config import VerifySettings
from ..core.errors import TrialError, UsageError, Violation
from ..core.process import run_tool
from ..core.storage import scratch_folder
from ..tasks import tree as trees
from ..tasks.model import Check, Limits, Source, Task
from ..tasks.sources import PLAIN_GIT, apply_patch, overlay
from ..tasks.tree import Changes, Entry, Tree
from ..verify.trust import looks_like_test


def git(repository: Path, *arguments: str) -> str:
    return os.fsdecode(run_tool(["git", "--no-optional-locks", "-C", str(repository), *arguments])).removesuffix("\n")


def find_repository(start: Path) -> Path:
    try:
        return Path(git(start, "rev-parse", "--show-toplevel"))
    except TrialError as error:
        if error.reason != "setup":
            raise
        raise UsageError(f"{start} is not in a git repository") from None


def find_commit(repository: Path, revision: str) -> str:
    try:
        return git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except TrialError:
        raise UsageError(f"'{revision}' is no commit of {repository}") from None


def copy_checkout(repository: Path, folder: Path) -> Source:
    """The files as they are now, committed or not, without those that git ignores."""
    names = set(git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    ignored = git(repository, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split(
        "\0"
    )
    found = trees.scan(repository, {".git", *(str(repository / name) for name in ignored if name)})
    trees.write({path: entry for path, entry in found.items() if path in names and trees.resolve(found, path)}, folder)
    return Source(path=folder)


def repository_task(name: str, prompt: str, base: Source, settings: VerifySettings) -> Task:
    """Tests that pass at the base must still pass; the targets must fail there and pass afterwards."""
    files = trees.merge({}, overlay([base], {}))
    settings = settings.model_copy(
        update={"target_tests": tuple(each.removeprefix("./") for each in settings.target_tests)}
    )
    targets = [target.partition("::")[0] for target in settings.target_tests]
    pytest, node = settings.pytest, settings.node
    if not (pytest or node or settings.checks):
        pytest = tuple(dict.fromkeys(path for path in targets if path.endswith(".py")))
        node = tuple(dict.fromkeys(path for path in targets if path.endswith(("js", ".ts"))))
    if absent := [path for path in (*pytest, *node) if not trees.exists(files, path.partition("::")[0])]:
        raise UsageError(
            f"'{absent[0]}' does not exist at the base; tests are taken from there, by their path from the top"
        )
    checks: list[Check] = [*settings.checks, "static"]
    checks += [{"pytest": {"paths": pytest, "plugins": not settings.requirements}}] if pytest else []
    checks += [{"node": list(node)}] if node else []
    return Task(
        id=name,
        prompt=prompt,
        kind="bugfix" if targets else None,
        workspace=(base,),
        protected=(*settings.protected, *_acceptance_tests(files, (*pytest, *node, *targets))),
        verify=tuple(checks),
        target_tests=settings.target_tests,
        setup=settings.setup,
        requirements=settings.requirements,
        limits=Limits(turns=50, seconds=900, verify_seconds=settings.seconds),
    )


def _acceptance_tests(files: Tree, graded: Sequence[str]) -> list[str]:
    tops = [os.path.normpath(path.partition("::")[0]).replace(os.sep, "/") for path in graded]
    folders = {"", *tops, *(parent for top in tops for parent in trees.parents(top))} if tops else set()
    return [
        path
        for path in files
        if path in tops
        or (looks_like_test(path) and any(trees.under(path, top) for top in tops))
        or (path.rpartition("/")[2] in ("conftest.py", "pytest.ini") and path.rpartition("/")[0] in folders)
    ]


@dataclass(frozen=True)
class PatchAgent:
    """Applies a patch. A patch is anybody's code, so it is graded in a sandbox like a model's."""

    patch: bytes
    traits = Traits(metered=True)

    def run(self, context: AgentContext) -> AgentResult:
        try:
            context.workspace.apply(apply_patch(self.patch, context.workspace.start, "the patch"))
        except TrialError as error:
            if error.reason != "setup":
                raise
            raise Violation("patch-rejected", str(error)) from None
        return AgentResult()


def make_patch(before: Tree, changes: Changes) -> bytes:
    """Made by git itself, so that binaries, modes and odd names are as `git apply` wants them."""
    changes = {path: entry for path, entry in changes.items() if not trees.in_git(path)}
    old: dict[str, Entry] = {path: before[path] for path in changes if path in before}
    with scratch_folder() as folder:
        store, names = folder / "store", []
        run_tool(["git", "init", "-q", "--bare", "--template=", str(store)], env=PLAIN_GIT)
        (store / "info").mkdir(exist_ok=True)
        (store / "info" / "attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        for side, files in (("old", old), ("new", trees.merge(old, changes))):
            trees.write(files, folder / side)
            env = {
                **PLAIN_GIT,
                "GIT_DIR": str(store),
                "GIT_WORK_TREE": ".",
                "GIT_INDEX_FILE": str(folder / f"{side}.index"),
            }
            run_tool(["git", "add", "--all", "--force"], cwd=folder / side, env=env)
            names.append(run_tool(["git", "write-tree"], cwd=folder / side, env=env).decode().strip())
        return run_tool(["git", f"--git-dir={store}", "diff", "--binary", "--no-renames", *names], env=PLAIN_GIT)
