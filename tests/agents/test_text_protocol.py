import pytest
from loop_bench import loop_fixture  # noqa: F401
from model_server import Say

TEXT = {"protocol": "text"}
FILES = {"a.py": "x = 1\ny = 2\nx = 1\n", "b.py": "z = 3\n"}


@pytest.mark.parametrize(
    ("reply", "changed"),
    [
        ("a.py\n```python\nnew\n```\n\n**File:** `c/d.py`\n\n```\nmore\n```", {"a.py": "new\n", "c/d.py": "more\n"}),
        ("### a.py\r\n~~~\r\nnew\r\n~~~\r\nRun it:\n```sh\npython a.py\n```", {"a.py": "new\n"}),
        ('```python title="a.py"\nnew\n```\n```b.py\nmore\n```', {"a.py": "new\n", "b.py": "more\n"}),
        ("R.md\n````\n```\ncode\n```\n````", {"R.md": "```\ncode\n```\n"}),
        ("Here you are:\n```python\nnew\n```\nUse it:\n```python\nprint()\n```", {"b.py": "new\n"}),
        ("Save this as `c.py`:\n```python\nnew\n```", {"c.py": "new\n"}),
        ("```diff\n--- a/a.py\n+++ b/a.py\n@@ -4,9 +4,9 @@\n-x = 1\n+x = 5\n```", {"a.py": "x = 1\ny = 2\nx = 5\n"}),
        (
            "--- a/b.py\n+++ /dev/null\n@@\n-z = 3\n--- /dev/null\n+++ b/c.py\n@@\n+new\n",
            {"b.py": None, "c.py": "new\n"},
        ),
        ("Just run:\n```bash\npytest\n```", {}),
        ("Nothing needs to change.", {}),
    ],
)
def test_files_and_diffs_are_applied(loop, reply, changed):
    ran = loop.run([reply], FILES, options=TEXT, prompt="Fix b.py, e.g. with os.path.")
    assert ran.files == {name: text for name, text in (FILES | changed).items() if text is not None}
    assert (ran.result.stop, len(ran.requests), ran.requests[0].tools) == ("done", 1, [])


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("../c.py\n```\nnew\n```", "outside the workspace"),
        ("b.py/c.py\n```\nnew\n```", "b.py"),
        ("c.py\n```\nnew", "not closed"),
        ("```diff\n--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-q\n+r\n```", "does not have the lines"),
        ("b.py\n```diff\n-z = 3\n+z = 4\n```", "a diff needs"),
    ],
)
def test_a_reply_that_cannot_be_applied_whole_changes_nothing(loop, rest, words):
    ran = loop.run([f"a.py\n```\nnew\n```\n{rest}", "I give up."], FILES, options=TEXT)
    assert ran.files == FILES
    assert words in ran.requests[1].history[-1]["content"]


def test_a_block_that_could_be_any_file_is_asked_about(loop):
    ran = loop.run(["```\nnew\n```", "I give up."], FILES, options=TEXT)
    assert (ran.files, "each file's path" in ran.requests[1].history[-1]["content"]) == (FILES, True)


def test_a_diff_keeps_the_line_ends_and_the_encoding(loop):
    ran = loop.run(["--- a\n+++ a\n@@ -2 +2 @@\n-b\n+c\n"], {"a": b"\xe9\r\nb\r\n"}, options=TEXT)
    assert ran.workspace.read_bytes("a") == b"\xe9\r\nc\r\n"


def test_neither_a_cut_off_reply_nor_an_answer_is_applied(loop):
    reply = "a.py\n```\nnew\n```\n"
    assert loop.run([Say(reply, end="length")], FILES, options=TEXT, turns=1).files == FILES
    assert loop.run([reply], FILES, options=TEXT, mode="ask").files == FILES


def test_the_model_is_shown_the_files_that_fit(loop):
    ran = loop.run(["Hi"], {"a.py": "x = 1\n", "big.txt": "x" * 70_000, "c.bin": "\0"}, options=TEXT)
    assert ran.requests[0].history[1]["content"] == "a.py\n```\nx = 1\n```\n\nFiles not shown: big.txt, c.bin\n\nDo it."
