"""Our options, and the one place that resolves them: the command line, then the environment, then the ini file."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import pytest

PROJECT_MARKERS = pytest.StashKey[list[str]]()
"""Those of the ini file, noted before plugins add theirs."""

T = TypeVar("T")
N = TypeVar("N", int, float)


def _number(kind: Callable[[str], N], wanted: str, test: Callable[[float], bool]) -> Callable[[str], N]:
    def parse(text: str) -> N:
        try:
            if test(value := kind(text)) and value != float("inf"):
                return value
        except ValueError:
            pass
        raise ValueError(f"expected {wanted}")

    return parse


def _flag(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("expected true or false")
    return text.lower() in ("1", "true", "yes", "on")


def _shard(text: str) -> list[int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise ValueError("expected I/N with I from 1 to N, such as 2/4")
    return [int(index), int(count)]


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"expected {', '.join(choices[:-1])} or {choices[-1]}")
        return text

    return parse


def _path(text: str) -> str:
    """A shell leaves the `~` of `--run-dir=~/x` alone, and so do the environment and the ini file."""
    path = os.path.expanduser(text)
    if path.partition("/")[0] == "~":
        raise ValueError("expected a path without '~', since HOME is not set")
    return path


_arm = _one_of("with", "without", "compare")
_count = _number(int, "a whole number of 1 or more", lambda value: value >= 1)
_whole = _number(int, "a whole number of 0 or more", lambda value: value >= 0)
_positive = _number(float, "a number above 0", lambda value: value > 0)
_amount = _number(float, "a number of 0 or more", lambda value: value >= 0)
_fraction = _number(float, "a fraction from 0 to 1, such as 0.8", lambda value: 0 <= value <= 1)

OPTIONS: dict[str, "Option[Any]"] = {}
"""By their names on the command line."""


class Option(Generic[T]):
    def __init__(self, metavar: str, parse: Callable[[str], T], default: T, text: str) -> None:
        self.metavar, self.parse, self.default, self.text = metavar, parse, default, text

    def __set_name__(self, owner: type, key: str) -> None:
        self.key = key
        OPTIONS[key.replace("_", "-")] = self

    def __get__(self, options: "Options", owner: type) -> T:
        value: T = options.given.get(self.key, self.default)
        return value


class Repeated(Option[list[str]]):
    def __init__(self, metavar: str, text: str) -> None:
        super().__init__(metavar, str.splitlines, [], f"{text}; repeatable")


class Options:
    """The checked values, which cannot be changed. A dataclass would slow the start of every pytest run."""

    __slots__ = ("given",)

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        """Those that are set, as run.json has them."""

    agent = Repeated("NAME[@MODEL]", "who does the tasks: reference, noop, openai, codex, command:ARGV, ...")
    model = Repeated("MODEL", "for each agent that uses a model and names none")
    base_url = Option("URL", str, None, "the model server")
    agent_option = Repeated("KEY=VALUE", "a setting for the agents; VALUE is JSON or text")
    mcp = Option("FILE", _path, None, "give the agents the tools of these MCP servers")
    ablate = Option("PATH", str, None, "run each agent without and with this file or folder, such as AGENTS.md")
    lsp = Option("", _flag, False, "add a language server's diagnostics to the result of each edit")
    suite = Repeated("NAME|PATH", "a shipped suite, or a task file or folder in any format that we read")
    task = Repeated("ID", "run only this task")
    from_task = Option("ID", str, None, "leave out the tasks of its suite that come before this one")
    max_tier = Option("N", _whole, None, "leave out higher tiers")
    limit = Option("N", _count, None, "run only the first N of the selected tasks")
    shard = Option("I/N", _shard, None, "run the I-th of N parts of the selected trials")
    repeat = Option("K", _count, 1, "attempts at each task")
    rounds = Option("N", _count, 1, "after a failure, show it to the agent and let it go on, up to N rounds in all")
    continuous = Option("", _flag, False, "carry the agent's own work from tier to tier")
    lessons = Option("with|without|compare", _arm, "with", "whether lesson pairs get their pool of lessons")
    lesson_pool = Repeated("DIR", "your own lessons, to add to the pool")
    judge = Option("NAME[@MODEL]", str, None, "a model that scores open answers; it never decides a verdict")
    suspect = Option("note|fail", _one_of("note", "fail"), "note", "whether a suspect pass is only marked, or fails")
    retry_errors = Option("N", _whole, 1, "how often a trial lost to a temporary provider fault is run again")
    max_turns = Option("N", _count, None, "in place of each task's own limit")
    max_tokens = Option("N", _count, None, "for one reply")
    agent_timeout = Option("SECONDS", _positive, None, "in place of each task's own limit")
    time_factor = Option("X", _positive, 1.0, "scale every deadline")
    max_cost = Option("USD", _amount, None, "for the whole run")
    max_requests = Option("N", _whole, None, "for the whole run")
    max_total_tokens = Option("N", _whole, None, "for the whole run")
    sandbox = Option("NAME", str, "auto", "auto, bubblewrap, landlock, docker, podman or local")
    pass_env = Repeated("NAME", "give this variable of yours to the Harbor tasks that ask for it")
    concurrency = Option("N", _count, 1, "trials at once in this process, or in each xdist worker")
    keep_workspaces = Option("", _flag, False, "keep each trial's files in the temp folder")
    estimate = Option("", _flag, False, "print what the run would cost, take and be able to show; send nothing")
    run_dir = Option("DIR", _path, None, "where results go (default: .codebench/runs/ID)")
    resume = Option("DIR", _path, None, "finish this run: only its missing and errored trials run")
    fail_under = Option("FRACTION", _fraction, None, "pass or fail by each group's score or pass rate")
    baseline = Option("DIR", _path, None, "fail if this run is worse than that run folder or results.jsonl")
    max_regressions = Option("N", _whole, None, "how many tasks may be lost against the baseline")
    max_drop = Option("FRACTION", _fraction, None, "pass only if a larger drop from the baseline is ruled out")
    max_cost_increase = Option("FRACTION", _amount, None, "pass only if a larger rise in cost is ruled out")


def dest(name: str) -> str:
    return f"codebench_{name.replace('-', '_')}"


def register(parser: pytest.Parser) -> None:
    group = parser.getgroup("codebench", "coding-agent benchmarks (--NAME works too, unless another plugin has it)")
    for name, option in OPTIONS.items():
        repeats = isinstance(option, Repeated)
        how: dict[str, Any] = {"action": "append" if repeats else "store", "metavar": option.metavar}
        how = how if option.metavar else {"action": "store_const", "const": "true"}
        group.addoption(f"--codebench-{name}", dest=dest(name), help=option.text, **how)
        kind: Any = "linelist" if repeats else "string"
        parser.addini(dest(name), f"default for --codebench-{name}", kind, None)


def given(config: pytest.Config, name: str) -> tuple[Any, str]:
    """An option's text, or list of texts, and where that came from. None if it is not set."""
    key = dest(name)
    if (value := getattr(config.option, key, None)) is not None:
        return value, f"--{name}"
    if value := os.environ.get(key.upper()):
        return value, f"the variable {key.upper()}"
    try:
        value = config.getini(key)
    except TypeError as error:  # A number or boolean in a TOML file.
        raise pytest.UsageError(f"{error}. Put the value in quotes.") from None
    return (value if value not in ("", []) else None), f"the ini key {key}"


def is_benchmark(config: pytest.Config) -> bool:
    return any(given(config, name)[0] for name in ("agent", "suite", "resume"))


def resolve(config: pytest.Config, *, typed_only: bool = False) -> dict[str, Any]:
    """The options that are set, by their names with underscores."""
    found = {}
    for name, option in OPTIONS.items():
        value, source = given(config, name)
        if value is not None and not (typed_only and not source.startswith("--")):
            try:
                found[option.key] = value if isinstance(value, list) else option.parse(str(value))
            except ValueError as error:
                raise pytest.UsageError(f"{source}: {error}, not '{value}'") from None
    return found


DEFAULTS = {option.key: option.default for option in OPTIONS.values()}
