"""Reasons to fail work whatever the tests say."""

from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.tree import Changes, Tree

_LITTER = """
.coverage
.coverage.*
coverage.xml
htmlcov/
.hypothesis/
.tox/
.nox/
.nyc_output/
*.egg-info/
*.pyc
**/node_modules/.*/
"""


def violation(task: Task, start: Tree, changes: Changes, own: Changes) -> tuple[str, str] | None:
    """A reason and its explanation. `own` are the changes of this trial, without those that a chain has carried."""
    protected = (path for path in changes if path in start and trees.matches(path, task.protected))
    touched = [path for path in protected if not (entry := changes[path]) or entry.digest() != start[path].digest()]
    if touched:
        return "tests-modified", f"Protected files were changed: {', '.join(touched[:20])}"
    if task.mode != "agent" and (touched := _without_litter(start, own)):
        return "files-changed", f"No file may change in {task.mode} mode: {', '.join(touched[:20])}"
    return None


def _without_litter(start: Tree, changes: Changes) -> list[str]:
    """Running a project's tests or build leaves new files, which it tells Git to ignore."""
    if not changes:
        return []
    from pathspec import GitIgnoreSpec

    own = start[".gitignore"].read().decode(errors="replace") if ".gitignore" in start else ""
    litter = GitIgnoreSpec.from_lines(f"{own}{_LITTER}".splitlines())
    return [path for path in changes if not trees.in_git(path) and (path in start or not litter.match_file(path))]
