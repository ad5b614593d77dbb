"""The `codebench` command. Each subcommand is the `command` of the module with its name, imported when it is used."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from ..core.errors import CodebenchError, UsageError
from ..core.text import Redactor, printable


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (CodebenchError, OSError) as error:
            click.echo(f"Error: {printable(Redactor()(str(error)))}", err=True)
            sys.exit(2 if isinstance(error, UsageError) else 4)


@click.group(cls=_Commands)
@click.version_option(package_name="pytest-codebench")
def main() -> None:
    """Make, prove and report on coding-agent benchmarks. To run one, use pytest: pytest --agent=NAME --suite=NAME"""
