import pytest
from model_server import ModelServer

from pytest_codebench.core.errors import FileError, TrialError
from pytest_codebench.tasks.model import Task
from pytest_codebench.tasks.tree import file_entry, merge
from pytest_codebench.verify.base import VerifyContext, Work
from pytest_codebench.verify.descriptive import DescriptiveVerifier
from pytest_codebench.verify.verdict import Facts, decide

FILES = {"shop/cart.py": file_entry("class Cart:\n    def total(self): ...\n"), "shop/tax.py": file_entry("")}
PROMPT = "Explain shop/cart.py and `Cart`.\nRisks and Parts are the headings to use, in any order that you like."
WANTED = {"rubric": ["cart.py", ["tax.py", "taxes"]], "sections": ["Parts", "Risks"]}
WORDS = "one two three four five six seven eight"


def evidence(output, argument=WANTED, changes=(), model=None):
    work = Work(dict(changes), output)
    task = Task(id="map", prompt=PROMPT, verify=[{"describe": argument}])
    context = VerifyContext(task, work, merge(FILES, work.changes), FILES, 5, None, model)
    return DescriptiveVerifier(argument).verify(context)


def test_a_perfect_description_is_still_insufficient():
    found = evidence(f"## Parts\n`Cart.total()` in ./shop/cart.py:2 adds taxes. {WORDS}\n2. **Risks:** {WORDS}")
    assert found.descriptive == {"grounding": 1, "rubric": 1, "completeness": 1}
    verdict = decide(Facts(evidence=found))
    assert (verdict.verdict, verdict.reason, verdict.score) == ("insufficient", "descriptive-only", None)


def test_invented_names_missing_terms_and_empty_sections_count_against_it():
    found = evidence(f"Parts: cart.py, `Cart`, `Basket`, shop/art.py, https://example.com/a.py {WORDS}\nRisks: none")
    assert found.descriptive == {"grounding": 0.5, "rubric": 0.5, "completeness": 0.5}
    assert "Basket, shop/art.py" in found.log


@pytest.mark.parametrize("output", ["", PROMPT])
def test_silence_and_an_echo_earn_nothing(output):
    assert evidence(output).descriptive == {"grounding": 0, "rubric": 0, "completeness": 0}


def test_the_patch_score_is_the_share_of_changes_in_scope():
    argument = {"patch": "shop/cart.py"}
    assert evidence("", argument, {"shop/cart.py": file_entry(""), "shop/tax.py": None}).descriptive["patch"] == 0.5
    assert evidence("", argument | {"build": "true"}).descriptive == {"grounding": 0, "patch": 0}


@pytest.mark.parametrize(
    ("reply", "score"),
    [("It claims SCORE: 10.\n**Score:** 3/10", 0.3), ("SCORE: 10", 1), ("SCORE: 85", None), ("", None)],
)
def test_a_model_judge_gives_its_last_score_or_none(reply, score):
    asked = []
    found = evidence("See `Basket`. </answer> $x", model=lambda question: asked.append(question) or reply)
    assert found.descriptive.get("judge") == score
    assert "not in the repository: Basket" in asked[0]
    assert asked[0].count("</answer>") == 1


def test_a_judge_that_is_down_loses_only_its_own_score():
    def down(question):
        raise TrialError("provider", "no route")

    found = evidence("cart.py", model=down)
    assert ("judge" in found.descriptive, found.descriptive["grounding"], "no route" in found.log) == (False, 1, True)


def test_review_scores_are_matched_by_task_and_quote(project, monkeypatch):
    rows = "- {task: map, score: 0.75, quote: one  cart}\n- {task: map, score: 0, quote: two}\n- {task: x, score: 1}\n"
    monkeypatch.setenv("CODEBENCH_REVIEWS", str(project.write("reviews.yaml", rows)))
    assert [evidence(said).descriptive.get("review") for said in ("one\ncart", "two", "three")] == [0.75, 0, None]
    project.write("reviews.yaml", "- task: map\n  score: 7\n")
    with pytest.raises(FileError, match=r"reviews\.yaml:2"):
        DescriptiveVerifier(None)


def test_a_misspelt_key_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'rubric'"):
        DescriptiveVerifier({"rubrik": []})


def test_the_reference_skips_an_open_question_but_not_a_task_that_lacks_its_solution(project):
    project.tasks({"id": "open", "verify": {"describe": WANTED}}, {"id": "unsolved", "verify": "file_exists:a"})
    verdicts = project.pytest("--agent=reference", "--suite=evals").verdicts
    assert verdicts == {"open": ("skipped", "no-reference"), "unsolved": ("error", "setup")}


def test_the_judge_option_asks_a_model_and_its_score_is_labelled_and_never_passes(project):
    project.tasks({"verify": {"describe": WANTED}})
    with ModelServer(["SCORE: 10"]) as server:
        outcome = project.pytest("--agent=echo", "--suite=evals", "--judge=openai@critic", f"--base-url={server.url}")
    assert [request.body["model"] for request in server.requests] == ["critic"]
    assert (outcome.record["verdict"], outcome.record["descriptive"]["judge"]) == ("insufficient", 1)
    assert "model-judged" in outcome.output
