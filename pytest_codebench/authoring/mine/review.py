"""What a mined suite holds, and a page for reading each prompt beside its tests."""

from dataclasses import dataclass
from pathlib import Path

import jinja2

from ...core.storage import write_atomically
from ...core.text import decode, printable
from ...tasks.model import Task
from ...tasks.suite import Suite, load_file
from .output import Output
from .texts import TEMPLATES

PAGE = "tasks.html"
QUALITIES = ("tests-hidden", "tests-shown", "vague", "weak", "seeded", "emptied", "open")


@dataclass(frozen=True)
class Mined:
    source: str
    task: Task
    tests: str
    """The commit's change to them, if it has one."""

    @property
    def qualities(self) -> list[str]:
        return [tag for tag in QUALITIES if tag in self.task.tags]


def mined_tasks(output: Output) -> list[Mined]:
    """As they are on disk, since the user may have edited or deleted some."""
    suite, tasks = Suite(output.folder.name, output.folder), []
    for source, name in sorted(output.attempts):
        file, patch = (output.folder / source / name / each for each in ("task.yaml", "tests.patch"))
        if file.exists():
            tests = decode(patch.read_bytes(), "replace") if patch.exists() else ""
            tasks += [Mined(source, loaded.task, tests) for loaded in load_file(file, suite)]
    return tasks


def write_page(folder: Path, tasks: list[Mined]) -> None:
    jinja = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)
    write_atomically(folder / PAGE, printable(jinja.get_template(PAGE).render(tasks=tasks)).encode())
