import pytest

from pytest_codebench.core.errors import UsageError
from pytest_codebench.core.registry import Registry
from pytest_codebench.tasks.model import Task
from pytest_codebench.tasks.tree import FOLDER, Entry, file_entry
from pytest_codebench.verify.base import VerifyContext, Work
from pytest_codebench.verify.build import build_verifier

REGISTRY = Registry()
FILES = {
    "a.txt": file_entry("url: http://x"),
    "deep/er/b.txt": file_entry(""),
    "empty": FOLDER,
    "near": Entry("link", b"a.txt"),
    "far": Entry("link", b"/etc/passwd"),
    ".claude/skills/one/SKILL.md": file_entry(""),
}
OUTPUT = 'See a:b\n```json\n{"plan": {"steps": [1], "zero": 0}}\n```\n{"type": "note"}'


def passes(entry):
    work = Work(output=OUTPUT, events=({"type": "done"},), tools=("bash",))
    context = VerifyContext(Task(prompt="-", verify=entry), work, FILES, {}, 1, None)
    return [each.outcome for each in build_verifier([entry], REGISTRY).verify(context).results.values()] == ["passed"]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("stdout_contains:a:b", "stdout_contains:see"),
        ("stdout_not_contains:a:c", "stdout_not_contains:a:b"),
        ("stdout_matches:(?m)^See", "stdout_matches:^a"),
        ("json_path:plan.steps", "json_path:plan.zero"),
        ("jsonl_event:note", "jsonl_event:plan"),
        ("session_log_has:end", "session_log_has:tool_start"),
        ("tool_registered:bash", "tool_registered:search"),
        ("file_exists:deep", "file_exists:far"),
        ("file_exists:empty", "file_exists:a"),
        ("dir_has_files:deep/er", "dir_has_files:deep"),
        ("file_contains:near:url: http://x", "file_contains:far:root"),
        ("file_not_contains:a.txt:URL", "file_not_contains:absent.txt:x"),
        ("skills_installed:1", "skills_installed:2"),
        ({"any": ["file_exists:no", "exit_0"]}, {"any": ["file_exists:no", {"all": ["exit_0", "file_exists:no"]}]}),
    ],
    ids=str,
)
def test_a_rule_tells_true_from_false(true, false):
    assert passes(true)
    assert not passes(false)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("file_exist:a", "Did you mean 'file_exists'"),
        ("file_contains:a.txt", "file_contains:PATH:TEXT"),
        ("file_exists:../a", "not inside the workspace"),
        ({"file_contains:a.txt:url": "x"}, "put the whole rule in quotes"),
        ({"any": []}, "a list of checks"),
    ],
)
def test_a_malformed_rule_is_refused_with_its_cause(entry, said):
    with pytest.raises(UsageError, match=said):
        build_verifier([entry], REGISTRY)
