"""A skill's evals/evals.json."""

import json

import pytest
from imported import loaded, write_all
from model_server import ModelServer, Say, call

SKILL = "---\nname: haiku\ndescription: How to write haiku.\n---\nCount the syllables.\n"


def skill(folder, *evals):
    files = {"SKILL.md": SKILL, "evals/evals.json": json.dumps({"skill_name": "haiku", "evals": evals})}
    return write_all(folder, {**files, "evals/files/topic.txt": "frogs"})


def test_what_cannot_be_judged_or_given_is_a_problem(tmp_path):
    evals = {
        "plain": {"expectations": ["It rhymes."], "assertions": [{"id": 1, "text": "It is short."}]},
        "described": {"expected_output": "A haiku.", "files": ["topic.txt"]},
        "bare": {},
        "scored": {"expected_output": "A haiku.", "scorers": [{"type": "regex"}]},
        "outside": {"expected_output": "A haiku.", "files": ["../other"]},
        "absent": {"expected_output": "A haiku.", "files": ["gone.txt"]},
    }
    found = loaded(skill(tmp_path / "haiku", *({"id": id, "prompt": "Write.", **each} for id, each in evals.items())))
    assert [name for name, each in found.items() if not each.problem] == ["plain", "described"]
    assert found["plain"].task.verify[0]["describe"]["assertions"] == ["It is short.", "It rhymes."]
    assert found["described"].task.prompt == "Write.\n\nInput files: topic.txt"
    assert "`scorers`" in found["scored"].problem and "gone.txt" in found["absent"].problem
    skill(tmp_path / "sonnet", {"prompt": "Write.", "assertions": "It is long."})
    assert list(loaded(tmp_path))[-2:] == ["haiku/absent", "sonnet/1"]


@pytest.mark.integration
def test_it_runs_without_and_with_the_skill_and_is_judged_but_never_passes(project):
    one = {"prompt": "Write.", "files": ["evals/files/topic.txt"], "assertions": ["It has frogs.", "It is counted."]}
    skill(project.path / "haiku", *({"id": number, **one} for number in range(6)))

    def script(request):
        said = json.dumps(request.body)
        if "<statements>" in said:
            assert "It wrote poem" in said
            return Say(f"1: YES, frogs\n**2**: {'YES' if 'syllables' in said else 'NO'}")
        assert "It has frogs" not in said
        if request.results:
            return Say("Done.")
        return call(
            "bash", command="cat evals/files/* .agents/skills/*/SKILL.md .agents/skills/*/evals/*.json | tee poem"
        )

    with ModelServer(script) as server:
        done = project.pytest("--suite=haiku", "--agent=openai@m", "--judge=openai@j", f"--base-url={server.url}")
    found = {(each["variant"], each["verdict"], each["descriptive"]["judge"]) for each in done.lines}
    assert found == {("without", "insufficient", 0.5), ("with", "insufficient", 1)}, done.output
    assert "a model-judged score of 100% against 50% on 6 tasks" in done.summary["comparisons"][0]["decision"]
    assert "add --judge" in project.pytest("--suite=haiku", "--agent=noop", "--limit=1").output
