"""Draws a profile's tasks and writes them as an ordinary suite."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from ...core.errors import UsageError
from ...tasks.shipped import SHIPPED
from . import coding, edits, multistep, planning, questions, reasoning, tools
from .dice import Dice
from .family import Category, Family, Values
from .modules import PROJECTS

MAX_COUNT = 5000
MAX_DRAWS = 500
MAX_DIFFICULTY = 9
LIMITS = {"turns": 20, "seconds": 240}
PLAIN = range(1, 2)
ON_FIXTURES = (questions.CATEGORY, planning.CATEGORY, edits.CATEGORY)
STANDALONE = (coding.CATEGORY, reasoning.CATEGORY, tools.CATEGORY, multistep.CATEGORY)
# The first three need no Node, so neither does the smoke profile.
EVERYTHING = (*ON_FIXTURES[:2], *STANDALONE, *ON_FIXTURES[2:])


@dataclass(frozen=True)
class Profile:
    count: int
    categories: tuple[Category, ...]


PROFILES = {
    "smoke": Profile(3, EVERYTHING),
    "standard": Profile(500, EVERYTHING),
    "full": Profile(1000, EVERYTHING),
    "coding": Profile(300, STANDALONE),
    "fixtures": Profile(400, ON_FIXTURES),
}


def draw_tasks(profile: Profile, count: int, seed: int, levels: range = PLAIN) -> Iterator[Values]:
    """Categories take turns, then difficulties, then families, so that any first N tasks are balanced."""
    if not 1 <= count <= MAX_COUNT:
        raise UsageError(f"--count={count}: give 1 to {MAX_COUNT}; past that, families run short of distinct tasks.")
    prompts: set[str] = set()
    for index in range(count):
        turn, place = divmod(index, len(profile.categories))
        category, level = profile.categories[place], levels[turn % len(levels)]
        # Every difficulty of a suite has the same families, so that their pass rates can be compared.
        families = category.families if levels == PLAIN else category.scalable
        family = families[turn // len(levels) % len(families)]
        task = _new_task(category, family, Dice(f"{seed}/{family.__name__}/{turn}", level), prompts)
        prompts.add(task["prompt"])
        task = {"id": f"{index + 1:04}-{family.__name__}", "tags": [category.name, family.__name__], **task}
        if levels != PLAIN:
            task["tags"].append(f"difficulty-{level}")
            task["limits"] = {name: limit * level for name, limit in LIMITS.items()}
        yield task


def _new_task(category: Category, family: Family, dice: Dice, prompts: set[str]) -> Values:
    for _ in range(MAX_DRAWS):
        task = category.draw(family, dice)
        if task and task["prompt"] not in prompts:
            return task
    raise UsageError(
        f"Only {len(prompts)} distinct tasks could be drawn: lower --count, or add another --seed's suite."
    )


def generate(output: Path, profile: str, count: int | None, seed: int, levels: range = PLAIN) -> list[Values]:
    """All tasks are drawn before the first write, and a failed write is undone, so no half of a suite is left."""
    count = PROFILES[profile].count if count is None else count
    try:
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise UsageError(f"--output={output} exists and is not an empty folder: name a new one.")
        tasks = list(draw_tasks(PROFILES[profile], count, seed, levels))
        files = {f"{task['id']}.task.yaml": as_yaml(task) for task in tasks}
        _write(output, files | _shared_files(b"".join(files.values())) | _suite_file(profile, count, seed, levels))
    except OSError as error:
        raise UsageError(f"--output={output} cannot be written ({error.strerror}): name another folder.") from error
    return tasks


def _suite_file(profile: str, count: int, seed: int, levels: range) -> dict[str, bytes]:
    difficulty = "" if levels == PLAIN else f" --difficulty={levels[0]}-{levels[-1]}"
    origin = f"Made by `codebench generate --profile={profile} --count={count} --seed={seed}{difficulty}`."
    defaults = {"checks": "checks", "limits": LIMITS}
    suite = {"name": f"generated-{profile}", "description": origin, "scoring": "scored", "defaults": defaults}
    return {"suite.yaml": as_yaml(suite)}


def _shared_files(tasks: bytes) -> dict[str, bytes]:
    folders = {f"fixtures/{name}": name for name in PROJECTS if f"fixtures/{name}".encode() in tasks}
    return {
        f"{target}/{file.relative_to(root).as_posix()}": file.read_bytes()
        for target, name in (folders | {"checks": "grading"}).items()
        for root in [SHIPPED / "_projects" / name]
        for file in root.rglob("*")
        if file.is_file() and "__pycache__" not in file.relative_to(root).parts
    }


def _write(output: Path, files: dict[str, bytes]) -> None:
    try:
        for name, content in files.items():
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            with (output / name).open("xb") as file:
                file.write(content)
    except FileExistsError:
        raise  # Someone else is writing here, and their files are not ours to remove.
    except BaseException:
        for top in {output / name.partition("/")[0] for name in files}:
            shutil.rmtree(top) if top.is_dir() else top.unlink(missing_ok=True)
        raise


class _Dumper(yaml.SafeDumper):
    """The pure-Python one, since libyaml is not everywhere and lays text out differently."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(value: Values, *, unicode: bool = False) -> bytes:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=1_000_000, allow_unicode=unicode).encode()
