"""What a mined prompt states, when that is not enough, and which parts of a solution are left out to try its tests."""

from types import SimpleNamespace

import pytest

from pytest_codebench.authoring.mine import fairness
from pytest_codebench.authoring.mine.change import Edit
from pytest_codebench.authoring.mine.interface import Interface
from pytest_codebench.authoring.mine.parts import partials

OLD = "def pad(text): ...\ndef cut(text): ...\n"
NEW = """
def pad(text, width=2):
    local = 1
    warnings.warn("pad is going away", PendingDeprecationWarning)
    raise ValueError(f"width {width} is negative")
def cut(text): ...
class _Canvas:
    def draw(self): ...
class Frame:
    def draw(self, *, bold): self.drawn = True
"""
TESTS = """
def test_pad():
    local = cut("x")
    with raises(ValueError, match="width -1 is negative"), warns(PendingDeprecationWarning):
        pad(local, width=-1)
    assert Frame().draw(bold=True).drawn
"""


def edit(path, old, new):
    return Edit(path, old.encode(), new.encode())


def test_a_prompt_states_what_the_tests_newly_demand_and_nothing_private():
    interface = Interface([edit("a.py", OLD, NEW)], [edit("test_a.py", "", TESTS)], frozenset({"pad", "cut", "text"}))
    names = ["pad(text, width=2)", "Frame", "Frame.draw(self, *, bold)", "Frame.drawn"]
    assert interface.names() == [f"`{name}` in `a.py`" for name in names]
    assert interface.errors() == ["PendingDeprecationWarning", "ValueError"]
    assert interface.texts() == ["width -1 is negative"]


@pytest.mark.parametrize(
    ("suffix", "source", "tests", "stated"),
    [
        ("go", "func Pad(n int) string { return x }", "func TestPad() { Pad(1) }", "Pad(n int) string"),
        ("rs", "pub fn pad(n: u8) -> String { x }", "fn it() { pad(1); }", "pad(n: u8) -> String"),
        ("ts", "export function pad(n: number): string { return x }", "pad(1)", "pad(n: number): string"),
    ],
)
def test_a_signature_is_stated_with_its_types(suffix, source, tests, stated):
    interface = Interface([edit(f"a.{suffix}", "\n", source)], [edit(f"a_test.{suffix}", "", tests)], frozenset())
    assert interface.names() == [f"`{stated}` in `a.{suffix}`"]


def test_a_prompt_never_holds_the_diff():
    message = "Fix pad\n\nNow `return text.rjust(width)`.\n```diff\n+x\n```\n"
    message += "Signed-off-by: A <a@example.com>\n@@ -1 +1 @@\n+y"
    assert fairness.without_code(message, "    return text.rjust(width)") == "Fix pad\n\nNow `[...]`."


@pytest.mark.parametrize(
    ("message", "solution", "old_tests", "doubt"),
    [
        ("Make size return 14 for empty boxes", "x = 14", "", None),
        ("Fix #12", "x = 1", "", "does not say what is wanted"),
        ("fix(size): allow 14", "x = 14", "", None),
        ("Make size work for empty boxes", "x = 14", "", "the number 14"),
        ("Make size return 14 for empty boxes", "x = sorted(y)", "", "pin an order"),
        ("Make size return 14 for empty boxes", "x = 1\n" * 20, "", "short for so much"),
        ("Make size return 14 for empty boxes", "x = 1", "assert size([]) == 99", "changes what existing tests expect"),
    ],
)
def test_a_message_that_leaves_something_unsaid_is_doubted(message, solution, old_tests, doubt):
    tests = [edit("test_a.py", old_tests, "assert size([]) == 14")]
    doubts = list(fairness.doubts(SimpleNamespace(source=[edit("a.py", "", solution)], tests=tests), message, ""))
    assert [doubt in each for each in doubts] == ([True] if doubt else [])


@pytest.mark.parametrize("test", ['monkeypatch.delattr(a, "getcwd")', 'patch("a.os.getcwd")', "spyOn(os, 'getcwd')"])
@pytest.mark.parametrize(
    ("old", "means", "doubted"), [("", "the system", True), ("", "getcwd", False), ("getcwd()\n", "the system", False)]
)
def test_a_mock_of_what_only_the_solution_uses_is_doubted(test, old, means, doubted):
    change = SimpleNamespace(source=[edit("a.py", old, "x = getcwd()\n")], tests=[edit("test_a.py", "", test)])
    doubts = fairness.doubts(change, f"Find the current folder by asking {means}", "")
    assert ["replace getcwd" in doubt for doubt in doubts] == ([True] if doubted else [])


def test_a_prompt_quotes_the_changelog_and_not_the_credits():
    solution = [edit("CHANGES.md", "", "Boxes may be empty.\n"), edit("AUTHORS.md", "", "A. Contributor\n")]
    assert fairness.notes(SimpleNamespace(solution=solution)).strip() == "Boxes may be empty."


def test_only_parts_that_do_something_are_left_out():
    source = [
        edit("a.py", "x = 1\n", "x = 1\ndef new():\n    return 2\n"),
        edit("b.py", "y = 1\n", "y = 2\n"),
        edit("c.py", "z = 1\n", '"""Why."""\nimport os\nz = 1  # Because.\n'),
    ]
    assert {part.name: part.content for part in partials(source)} == {
        "with the new functions of a.py left empty": b"x = 1\ndef new():\n    pass\n",
        "without the change to a.py": b"x = 1\n",
        "without the change to b.py": b"y = 1\n",
    }
