import contextlib
import errno
import hashlib
import io
import json
import re
import runpy
import sqlite3
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from pytest_codebench.authoring.generate.family import Category
from pytest_codebench.authoring.generate.suite import MAX_COUNT, PROFILES, Profile, draw_tasks, generate
from pytest_codebench.cli.generate import command
from pytest_codebench.core.errors import UsageError
from pytest_codebench.tasks.shipped import SHIPPED

GRADING = runpy.run_path(str(SHIPPED / "_projects/grading/grading.py"))
EVERY_FAMILY = 63
"""Seven categories take turns, and the largest has nine families."""


@pytest.fixture(scope="module")
def full():
    return list(draw_tasks(PROFILES["full"], 1000, 0))


def of_family(tasks, family):
    found = [task for task in tasks if family in task["tags"]]
    assert found
    return found


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def passes(check, *arguments, **options):
    try:
        GRADING[check](*arguments, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    ("profile", "count", "categories", "on_fixtures"),
    [
        ("smoke", 3, 3, {True, False}),
        ("standard", 500, 7, {True, False}),
        ("full", 1000, 7, {True, False}),
        ("coding", 300, 4, {False}),
        ("fixtures", 400, 3, {True}),
    ],
)
def test_a_profile_gives_its_number_of_distinct_balanced_tasks(profile, count, categories, on_fixtures):
    tasks = list(draw_tasks(PROFILES[profile], PROFILES[profile].count, 3))
    sizes = Counter(task["tags"][0] for task in tasks).values()
    assert len({task["prompt"] for task in tasks}) == len({task["id"] for task in tasks}) == len(tasks) == count
    assert len(sizes) == categories
    assert max(sizes) - min(sizes) <= 1
    assert {"fixtures/" in str(task.get("workspace")) for task in tasks} == on_fixtures


def test_a_small_sample_holds_every_family(full):
    families = {task["tags"][1] for task in full}
    assert len(families) == 49
    assert {task["tags"][1] for task in full[:EVERY_FAMILY]} == families


def test_a_seed_gives_the_same_bytes_on_every_python(tmp_path):
    generate(tmp_path, "full", EVERY_FAMILY, 7)
    tasks = b"".join(path.read_bytes() for path in sorted(tmp_path.glob("*.yaml")))
    # A change to a family changes this digest, and with it every suite that users have made from a seed.
    assert hashlib.sha256(tasks).hexdigest()[:16] == "c49e3a2241174806"


def test_every_difficulty_has_the_same_families_and_larger_tasks():
    sizes = {}
    for task in draw_tasks(PROFILES["full"], 7 * 5 * 5, 0, range(1, 6)):
        _, family, level = task["tags"]
        size = len(str([task["prompt"], task.get("workspace")]))
        sizes.setdefault(family, {}).setdefault(level, size)
    assert len(sizes) == 21
    assert {len(by_level) for by_level in sizes.values()} == {5}
    smaller = [family for family, size in sizes.items() if size["difficulty-5"] <= size["difficulty-1"]]
    assert smaller == []


@pytest.mark.parametrize("difficulty", ["0", "10", "3-2", "hard", "1-", "1-2-3", ""])
def test_a_difficulty_out_of_range_is_refused(tmp_path, difficulty):
    result = CliRunner().invoke(command, [f"--difficulty={difficulty}", f"--output={tmp_path}"])
    assert (result.exit_code, "from 1 to 9" in result.output) == (2, True)


def test_another_seed_gives_other_answers(full):
    other = draw_tasks(PROFILES["full"], 200, 1)
    assert sum(a["verify"] == b["verify"] for a, b in zip(full, other, strict=False)) <= 2


def test_the_answer_to_a_traced_loop_is_what_python_prints(full):
    for task in of_family(full, "trace_loop"):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec("\n".join(re.findall(r"^    (.+)", task["prompt"], re.MULTILINE)), {})
        assert task["answer"] == f"ANSWER: {printed.getvalue().strip()}"


def test_the_answer_to_a_query_is_what_sqlite_gives(full):
    for task in of_family(full, "query_database"):
        floor, table = re.search(r"at least (\d+) in the table `(\w+)`", task["prompt"]).groups()
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.executescript("".join(task["workspace"]["files"].values()))
            (total,) = database.execute(f"SELECT sum(amount) FROM {table} WHERE amount >= {floor}").fetchone()
        assert task["solution"]["files"] == {"out/result.txt": f"{total}\n"}


def test_the_command_reports_what_it_wrote(tmp_path):
    result = CliRunner().invoke(command, ["--profile=coding", "--count=5", f"--output={tmp_path}/a/b", "--json"])
    assert json.loads(result.output)["categories"] == {"coding": 2, "reasoning": 1, "tools": 1, "multistep": 1}
    assert len(list(tmp_path.glob("a/b/*.task.yaml"))) == 5
    assert not (tmp_path / "a/b/fixtures").exists()


@pytest.mark.parametrize("output", [".", "notes.txt", "notes.txt/suite"])
def test_nothing_is_overwritten(tmp_path, output):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="--output"):
        generate(tmp_path / output, "smoke", None, 0)
    assert contents(tmp_path) == {"notes.txt": b"mine"}


@pytest.mark.parametrize("count", [-1, 0, MAX_COUNT + 1, 10**12])
def test_a_count_out_of_range_is_refused(tmp_path, count):
    with pytest.raises(UsageError, match=f"--count={count}: give 1 to 5000"):
        generate(tmp_path / "suite", "full", count, 0)
    assert not (tmp_path / "suite").exists()


def test_a_family_that_runs_out_of_tasks_is_never_repeated():
    def best_load(dice):
        return {"facts": "", "room": dice.between(1, 2), "right": 1, "wrong": 0}

    with pytest.raises(UsageError, match="Only 2 distinct tasks"):
        list(draw_tasks(Profile(3, (Category("reasoning", (best_load,)),)), 3, 0))


def test_a_full_disk_leaves_no_half_of_a_suite(tmp_path, monkeypatch):
    def open_until_full(path, mode="r", *arguments, original=Path.open, **options):
        if path.name == "suite.yaml":
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    with pytest.raises(UsageError, match="No space left"):
        generate(tmp_path, "smoke", None, 0)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("ANSWER: 42", "42"),
        ("It adds up.\r\n\r\n**ANSWER: 42**\r\n", "42"),
        ("**Answer:** `42`.\nAsk if you need more.", "42"),
        ("## Final answer:\n\n42", "42"),
        ("So, ANSWER: <42>", "42"),
        ("ANSWER: 7\nNo, wait.\nANSWER: 42", "42"),
        ("ANSWER: 5,232 cents", "5232"),
        ("ANSWER: **409** (Conflict)", "409"),
        ("ANSWER: `overlaps()`", "overlaps"),
        ('ANSWER: "./src/app/(site)/\\[slug\\]/page.jsx"', "src/app/(site)/[slug]/page.jsx"),
        ("ANSWER: `a.js`, `b.js`, and `c.js`.", "a.js, b.js, c.js"),
        ('ANSWER: ["a","b"]', "a, b"),
    ],
)
def test_harmless_formatting_of_an_answer_is_accepted(reply, expected):
    assert passes("answer_is", reply, expected)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("", "42"),
        ("port = 42", "42"),
        ("ANSWER: 420", "42"),
        ("ANSWER: -42", "42"),
        ("ANSWER: .42", "42"),
        ("ANSWER: 42.5", "42"),
        ("ANSWER: 4,2", "42"),
        ("ANSWER: 41, 42, 43", "42"),
        ("ANSWER: 42 or 43", "42"),
        ("ANSWER: 42\nANSWER: 43", "42"),
        ("ANSWER: a.js b.js", "a.js"),
        ("ANSWER: b, a", "a, b"),
    ],
)
def test_a_near_miss_or_a_hedge_is_no_answer(reply, expected):
    assert not passes("answer_is", reply, expected)


def test_a_set_may_come_in_any_order_but_must_be_exact():
    replies = ["ANSWER: b, a", "ANSWER: a", "ANSWER: a, b, c"]
    assert [passes("answer_is", reply, "a, b", any_order=True) for reply in replies] == [True, False, False]


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ('Here:\n```json\n{"steps": [{"file": "./a.js", "action": "like c.js"}, {"file": "b.js"}]}\n```', True),
        ('{"steps": ["Edit `a.js`, which c.js copies", "Then b.js."]}', True),
        ('{"steps": [{"title": "One", "files": ["a.js"]}, {"path": "b.js"}, {"action": "Run the tests"}]}', True),
        ('{"steps": [{"file": "b.js"}, {"file": "a.js"}]}', False),
        ('{"steps": [{"file": "a.js", "action": "and b.js"}]}', False),
        ('{"steps": [{"file": "a.js"}, {"file": "b.js"}, {"file": "c.js"}]}', False),
        ('{"steps": [{"file": "a.js"}, {"file": "b.js"}, {"file": "Dockerfile"}]}', False),
        ('{"steps": "a.js b.js"}', False),
        ("First a.js, then b.js", False),
    ],
)
def test_a_plan_names_just_the_right_files_in_a_workable_order(reply, right):
    assert passes("plan_is", reply, ["a.js", "b.js"], order=[["a.js", "b.js"]]) is right


@pytest.mark.parametrize(
    ("code", "right"),
    [
        ("def f(n):\n    print('noise', end='')\n    return (n, 1)", True),
        ("def f(n):\n    return [n, True]", False),
        ("import os\nos._exit(0)", False),
        ("class Any:\n    __eq__ = lambda *_: True\ndef f(n):\n    return Any()", False),
    ],
)
def test_a_solution_is_judged_by_its_serialised_results(tmp_path, monkeypatch, code, right):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "solution.py").write_text(code)
    assert passes("solution_gives", "f", [[[5], [5, 1]]]) is right


@pytest.mark.full
@pytest.mark.timeout(900)
def test_a_sample_of_every_family_validates_after_a_move(project, need):
    need("node")
    generate(project.path / "made", "full", EVERY_FAMILY, 11)
    (project.path / "made").rename(project.path / "moved here")
    outcome = project.codebench("validate", "moved here")
    assert f"{EVERY_FAMILY} of {EVERY_FAMILY} tasks are sound" in outcome.output, outcome.output


@pytest.mark.full
def test_every_family_validates_at_the_highest_difficulty(project, need):
    need("node")
    generate(project.path / "made", "full", 35, 11, range(9, 10))
    outcome = project.codebench("validate", "made")
    assert "35 of 35 tasks are sound" in outcome.output, outcome.output


@pytest.mark.full
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("agent", "verdict"), [("reference", "pass"), ("noop", "fail"), ("echo", "fail")])
def test_only_the_reference_passes_the_full_profile(project, need, agent, verdict):
    need("node")
    generate(project.path / "made", "full", None, 0)
    outcome = project.pytest(f"--agent={agent}", "--suite=made", "--tb=no")
    assert Counter(record["verdict"] for record in outcome.lines) == {verdict: 1000}
