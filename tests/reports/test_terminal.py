import re

from sample_runs import hostile_run, record, results, run_of

from pytest_codebench.reports.terminal import render


def shown(records, unfinished=(), width=100, **options):
    return render(run_of(records, unfinished), width=width, color=False, **options)


def test_a_small_run():
    common = {"suite": "crm", "agent": "openai", "model": "m", "turns": 14, "cost": 0.031, "model_seconds": 2}
    build = record("build", "fail", tests=(25, 27), notes=("output-limited",), stop="max-turns", seconds=61, **common)
    assert shown([build, record("bulk", tests=(6, 6), **common)]).splitlines() == [
        "crm: openai@m",
        "  task   verdict  tests  turns  tokens    cost   time  notes",
        "  build  fail     25/27     14    1.0k  $0.031  1m01s  tests-failed, output-limited, max-turns",
        "  bulk   pass       6/6     14    1.0k  $0.031   2.0s",
        "  Missed in build:",
        "    tests/test_it.py::test_25",
        "    tests/test_it.py::test_26",
        "  Score: 31/33 tests (94%)",
        "  Passed: 1/2 tasks (50%, 95% interval 9-91%)",
        "  Used: 2.0k tokens, $0.062, $0.062 a solved task, 50 output tokens a second",
    ]


def test_difficulties_show_where_an_agent_starts_to_fail():
    verdicts = {3: ("fail", "fail"), 1: ("pass", "pass"), 2: ("pass", "fail")}
    records = [
        record(f"{level}-{n}", verdict, tags=(f"difficulty-{level}",))
        for level, some in verdicts.items()
        for n, verdict in enumerate(some)
    ]
    assert "By difficulty: 1: 2/2, 2: 1/2, 3: 0/2. First with a miss: 2; first below half: 3" in shown(records)


def test_a_narrow_terminal_moves_notes_and_never_cuts_an_id():
    test = "tests/test_it.py::test_" + "long name " * 30 + "[é]"
    lines = shown([record("t", "fail", missed=[test])], width=40).splitlines()
    assert f"    {test}" in lines
    assert "    tests-failed" in lines


def test_a_matrix_has_one_table_the_best_first():
    text = shown([*results("FF", agent="noop"), *results("PP", agent="reference")])
    assert [row.split()[1:4] for row in text.split("All results\n")[1].splitlines()[1:3]] == [
        ["reference", "100%", "2/2"],
        ["noop", "0%", "0/2"],
    ]


def test_hundreds_of_tasks_get_a_short_form_unless_verbose():
    records = results("PPF" * 200)
    text = shown(records)
    assert len(text.splitlines()) < 45
    assert "and 190 more that did not pass" in text
    assert "Score: 400/600 tests (67%)" in text
    assert shown(records, verbose=True).count("test_it.py") == 200 + 1  # Once more as the most missed.


def test_missing_everything_is_said_in_one_line():
    assert "Missed: every test" in shown(results("FF", tests=(0, 20)))
    assert shown([record("a", "fail", tests=(0, 20)), record("b")]).count("test_it.py") == 20


def test_one_cause_of_errors_is_given_once_and_stays_in_the_totals():
    text = shown(results("PEEE", detail="cannot reach the server"), [record("later")])
    assert text.count("cannot reach the server") == 1
    assert "Error in t1, t2, t3" in text
    assert "Score: 1/1 tests (100%), not counting 4 ungraded trials" in text
    assert "Passed: 1/5 tasks" in text
    assert "1 unfinished, 3 errors (100% of graded trials passed)" in text


def test_what_is_not_measured_is_labelled():
    described = record("a", "insufficient", descriptive={"judge": 0.8, "grounding": 1}, usage_source="self-reported")
    text = shown([described.model_copy(), record("b", cost=0.5), record("c", usage={})])
    assert "model-judged 80%, grounding 100%" in text
    assert "Used: ? tokens, at least $0.50 (self-reported)" in text


def test_tiers_repeats_and_lessons():
    tiers = [each.model_copy(update={"tier": tier}) for tier, each in enumerate(results("PFP"), 1)]
    assert "Highest tier passed: 3, highest unbroken tier: 1" in shown(tiers)
    assert "pass@2 100%, pass^2 0%\n  Flaky: t" in shown([record(), record("t", "fail", attempt=2)])
    arms = {"with-lessons": 0.9, "without-lessons": 0.55}
    pair = [record("b", after="a", variant=arm, score=x, parts={"task": x}, turns=3) for arm, x in arms.items()]
    assert re.search(r"a -> b +90% +55%.*Total score: 90%.*score \+35%.*turns \+0.0", shown(pair), re.S)


def test_only_our_own_colours_reach_the_terminal(tmp_path):
    run = hostile_run(tmp_path / "run")
    plain, colored = (render(run, width=80, color=color) for color in (False, True))
    assert not re.search("[\x1b\x07\r\u202e]", plain)
    assert colored != plain
    assert re.sub(r"\x1b\[[\d;]+m", "", colored).split() == plain.split()
