"""Short options. Two plugins that register one option stop pytest from starting, and `--agent` is a common name, so we
register only `--codebench-NAME` and rewrite the short forms that nobody else has."""

import os
from pathlib import Path

import pytest

from .internals import first_parse, option_names
from .options import OPTIONS, dest, given

_TAKE_PATHS = ("--suite", "--run-dir", "--resume", "--baseline", "--mcp")


def _typed(args: list[str]) -> dict[int, str]:
    """The short forms among the arguments, by position."""
    end = args.index("--") if "--" in args else len(args)
    names = {at: word.partition("=")[0][2:] for at, word in enumerate(args[:end]) if word.startswith("--")}
    return {at: name for at, name in names.items() if name in OPTIONS}


def keep_conftests_unloaded(config: pytest.Config, args: list[str]) -> dict[int, str]:
    """pytest is about to import the conftest.py files near its path arguments. Keep a task's own from it.

    Returns the option values that its first parse mistook for such paths, by the option's position.
    """
    paths = first_parse(config).file_or_dir
    values = {at: word for at, word in enumerate(args[1:]) if args[at].replace("codebench-", "") in _TAKE_PATHS}
    strays = {at: word for at, word in values.items() if os.path.exists(word)}
    for word in strays.values():
        if word in paths:
            paths.remove(word)
        if "agent" in _typed(args).values() and _moved_rootdir(config, Path(word)):
            first_parse(config).confcutdir = str(config.invocation_params.dir)
    for at, word in enumerate(paths):
        if (file := Path(word, "task.yaml")).is_file():
            from ..tasks.discovery import is_ours

            paths[at] = str(file) if is_ours(file) else word
    return strays


def expand_short_options(config: pytest.Config, parser: pytest.Parser, args: list[str], strays: dict[int, str]) -> None:
    typed = _typed(args)
    owned = {name for name in typed.values() if f"--{name}" in option_names(parser)}
    for at, name in typed.items():
        if name not in owned:
            args[at] = f"--codebench-{args[at][2:]}"
    for at, word in strays.items():
        if args[at].startswith("--codebench-") and _moved_rootdir(config, Path(word)):
            option = args[at] if at not in typed else f"--{typed[at]}"
            raise pytest.UsageError(f"write {option}={word}, with '=': after a space, pytest takes it for a test path")
    if not owned:
        return
    ours = parser.parse_known_args(args)

    def is_set(name: str) -> bool:
        return bool(getattr(ours, dest(name), None) or given(config, name)[0])

    if any(map(is_set, ("agent", "suite", "resume"))) and (
        unclear := sorted(each for each in owned if not is_set(each))
    ):
        raise pytest.UsageError(
            f"--{unclear[0]} belongs to another plugin or a conftest.py here, so the benchmark would not get it. "
            f"Write --codebench-{unclear[0]}."
        )


def _moved_rootdir(config: pytest.Config, path: Path) -> bool:
    """The rootdir, and with it the ini file, was chosen before any plugin could say that this is no test path."""
    here = config.invocation_params.dir
    if first_parse(config).rootdir or first_parse(config).inifilename:
        return False
    return not here.is_relative_to(config.rootpath) or not (
        config.inipath or (here / path).resolve().is_relative_to(here)
    )
