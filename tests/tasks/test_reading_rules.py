"""The parser of `verify` entries, on any text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_codebench.core.errors import UsageError
from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.model import Task
from pytest_codebench.tasks.tree import file_entry
from pytest_codebench.verify.base import VerifyContext, Work
from pytest_codebench.verify.build import build_verifier

REGISTRY = Registry()
TASK = Task(prompt="Do it.", verify="exit_0")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

names = st.sampled_from([*REGISTRY.names("verifiers"), "any", "all", "", "nothing"])
texts = st.text(st.sampled_from(": /.*([\\'\"\n") | st.characters(codec="utf-8"), min_size=1, max_size=12)
arguments = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | names,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(names | texts | st.sampled_from(["paths", "command"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def passes(rule, output="", text=""):
    files = {"notes.txt": file_entry(text)}
    context = VerifyContext(TASK, Work(output=output), files, {}, 1, open=None)
    [(key, result)] = build_verifier([rule], REGISTRY).verify(context).results.items()
    assert key == rule
    return result.outcome == "passed"


@seeded
@given(texts, texts)
def test_the_text_of_a_rule_is_literal_and_keeps_its_colons(text, other):
    assert passes(f"stdout_contains:{text}", output=f"{other}{text}{other}")
    assert passes(f"stdout_contains:{text}", output=other) == (text in other)
    assert passes(f"stdout_not_contains:{text}", output=other) == (text not in other)
    assert passes(f"file_contains:notes.txt:{text}", text=f"{other}{text}")
    assert passes(f"file_not_contains:notes.txt:{text}", text=other) == (text not in other)
    assert not passes(f"file_not_contains:missing.txt:{text}")


@settings(seeded, max_examples=200)
@given(st.builds("{}:{}".format, names, texts) | names | st.dictionaries(names, arguments, max_size=2))
def test_any_entry_becomes_a_verifier_or_a_usage_error(entry):
    try:
        verifier = build_verifier([entry], REGISTRY)
    except UsageError as error:
        assert str(error).strip()
    else:
        assert callable(verifier.verify)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("file_exist:a", "Did you mean 'file_exists'"),
        ("file_contains:a", "file_contains:PATH:TEXT"),
        ("file_exists:../a", "not inside the workspace"),
        ("skills_installed:two", "bad N"),
        ({"file_contains:a.txt:total": 3}, "put the whole rule in quotes"),
    ],
)
def test_a_malformed_rule_says_how_to_write_it(entry, cause):
    with pytest.raises(UsageError, match=cause):
        build_verifier([entry], REGISTRY)
