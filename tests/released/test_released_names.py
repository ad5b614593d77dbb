"""`pytest_codebench.__all__`: the names, their fields and methods, and how those are called."""

import dataclasses
import inspect
from pathlib import Path

import pydantic
import pytest
import yaml

import pytest_codebench

RELEASED = yaml.safe_load((Path(__file__).parent / "expected/names.yaml").read_text())


def shown(default):
    plain = default is None or isinstance(default, str | int | float | bytes) or default in ((), {})
    return repr(default) if plain else "..."


def parameters(function):
    """As in a signature: `name` or `name=default`, with `*` before those that must be named."""
    words = []
    for each in inspect.signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        name = stars + each.name + "/" * (each.kind == each.POSITIONAL_ONLY)
        if name != "self":
            words.append(name if each.default is each.empty else f"{name}={shown(each.default)}")
    return words


def fields(model):
    return [
        name if each.is_required() else f"{name}={shown(each.get_default(call_default_factory=True))}"
        for name, each in model.model_fields.items()
    ]


def attributes(cls):
    declared = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
    return declared | set(dir(cls))


def assert_takes_the_same_calls(now, then):
    by_place = then[: then.index("*")] if "*" in then else then
    by_place = [word for word in by_place if not word.startswith("**")]
    # A parameter that had no default may gain one.
    now = [name if (name := word.partition("=")[0]) in then else word for word in now]
    assert now[: len(by_place)] == by_place
    assert [word for word in then if word != "*" and word not in now] == []
    assert [word for word in now if word not in then and "=" not in word and not word.startswith("*")] == []


@pytest.mark.parametrize("name", RELEASED)
def test_the_name_has_all_that_it_had(name):
    assert name in pytest_codebench.__all__
    cls, then = getattr(pytest_codebench, name), RELEASED[name]
    assert set(then.get("attributes", ())) - attributes(cls) == set()
    if "fields" in then:
        assert issubclass(cls, pydantic.BaseModel)
        assert_takes_the_same_calls(fields(cls), ["*", *then["fields"]])
    if "constructor" in then:
        assert_takes_the_same_calls(parameters(cls), then["constructor"])
    assert dataclasses.is_dataclass(cls) or not then.get("dataclass")
    for method, words in then.get("methods", {}).items():
        assert_takes_the_same_calls(parameters(getattr(cls, method)), words)


def test_a_trial_error_keeps_what_it_is_given():
    error = pytest_codebench.TrialError("provider", "down", temporary=True)
    assert isinstance(error, Exception)
    assert (error.reason, str(error), error.temporary) == ("provider", "down", True)


def test_usage_adds_up_and_unknown_is_not_zero():
    usage = pytest_codebench.Usage
    total = usage(input=1, cache_read=2, output=3, cost=0.5) + usage(input=10, cache_read=20, output=30)
    assert (total.input, total.tokens, total.cache_write, total.cost) == (11, 66, None, None)


def test_the_worst_result_of_an_id_counts():
    evidence, result = pytest_codebench.Evidence, pytest_codebench.Result
    parts = [evidence.of([("a", result(outcome=outcome))]) for outcome in ("passed", "failed", "missing", "skipped")]
    assert evidence.combined(parts).results["a"].outcome == "failed"
