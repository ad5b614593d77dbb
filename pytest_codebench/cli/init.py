"""codebench init"""

from pathlib import Path

import click

from ..tasks.schema import SCHEMA_FILE
from ._common import FOLDER, json_option, print_json

_STARTER = Path(__file__).parents[1] / "authoring" / "starter"


@click.command()
@click.argument("folder", type=FOLDER, default=".")
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Write a codebench.toml and a working example task. Files that exist are left as they are."""
    files = {name: _STARTER / name for name in ("codebench.toml", "evals/example.task.yaml")}
    done: dict[str, list[str]] = {"created": [], "kept": []}
    for name, source in (files | {f"evals/{SCHEMA_FILE.name}": SCHEMA_FILE}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write(source.read_bytes())
            done["created"].append(name)
        except FileExistsError:
            done["kept"].append(name)
    if as_json:
        print_json(done)
        return
    click.echo("\n".join(f"{what:8}{folder / name}" for what, names in done.items() for name in names))
    click.echo(f"\nNext:\n  pytest --agent=reference --suite={folder / 'evals'}\n  codebench doctor --agent=openai")
