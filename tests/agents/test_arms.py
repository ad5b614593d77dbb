"""Instructions, files, skills and MCP servers reach one arm and not the other."""

import json
import sys

import pytest
from loop_bench import loop_fixture, settings  # noqa: F401
from model_server import ModelServer, Say, by_turn, call
from project import SHELL

from pytest_codebench.agents.arm import Ablation, load_arm
from pytest_codebench.agents.lineup import Lineup
from pytest_codebench.core.errors import UsageError
from pytest_codebench.core.registry import Registry

SKILL = "---\nname: tidying\ndescription: Use it when: quokkas tidy up.\n---\nSweep the wombats first.\n"
SERVER = """
from mcp.server import MCPServer
server = MCPServer("atlas")
server.tool(name="look_up")(lambda place: f"{place} lies north")
server.run()
"""


def contestant(project, profile, **options):
    project.write("codebench.toml", f"[agents.armed]\n{profile}")
    return Lineup(["armed"], directory=project.path, **options).contestants(Registry())[0]


def test_the_loop_reads_an_ablated_file_in_one_arm_and_the_arms_take_turns(project):
    project.write("AGENTS.md", "Mind the pangolin.")
    project.tasks({"workspace": {"files": {"AGENTS.md": "An old one."}}, "verify": "stdout_contains:Done"})
    with ModelServer(by_turn(call("bash", command="cat AGENTS.md; echo 1 >> AGENTS.md.new"), "Done.")) as server:
        outcome = project.pytest(
            "evals", "--agent=openai", f"--base-url={server.url}", "--ablate=AGENTS.md", "--repeat=2"
        )
    assert [record["variant"] for record in outcome.lines] == ["without", "with"] * 2, outcome.output
    without, with_ = (server.requests[at] for at in (1, 3))
    assert "pangolin" not in json.dumps(without.body) and "No such file" in without.results[0]
    assert "pangolin" in with_.history[0]["content"] and "pangolin" in with_.results[0]
    diffs = {outcome.file(record, "changes.diff").read_text() for record in outcome.lines}
    assert [("AGENTS.md.new" in diff, "pangolin" in diff or "old one" in diff) for diff in diffs] == [(True, False)]


def test_without_an_arm_the_loop_does_not_read_the_tasks_own_file(loop):
    assert "pangolin" not in json.dumps(loop.run(["Done."], {"AGENTS.md": "Mind the pangolin."}).requests[0].body)


def test_the_loop_is_told_of_a_skill_and_loads_it_on_request(loop, project):
    project.write("skills/tidying/SKILL.md", SKILL)
    project.write("skills/tidying/broom.sh", "echo swept")
    script = [call("skill", name="tidying"), call("bash", command="sh ~/.codebench/skills/tidying/broom.sh"), "Done."]
    ran = loop.run(script, profile={"skills": "skills", "instructions": "Be brief.", "directory": project.path})
    system = ran.requests[0].history[0]["content"]
    assert ("Be brief." in system, "quokkas" in system, "wombats" in system) == (True, True, False)
    assert (ran.results, ran.files) == ([SKILL, "swept\n[exit code 0]"], {})


@pytest.mark.integration
def test_records_say_what_was_used_and_the_summary_what_never_was(project):
    project.write("server.py", SERVER)
    project.write("mcp.json", json.dumps({"mcpServers": {"atlas": {"command": sys.executable, "args": ["server.py"]}}}))
    project.write("skills/tidying/SKILL.md", SKILL)
    project.write("codebench.toml", "[agents.armed]\nagent = 'openai'\nskills = ['skills']")
    project.tasks({"verify": "stdout_contains:Done"})
    with ModelServer(by_turn(Say(calls=[("look_up", {"place": "Oslo"})]), "Done.")) as server:
        outcome = project.pytest("evals", "--agent=armed", SHELL, "--mcp=mcp.json", f"--base-url={server.url}")
    armed, shell = outcome.lines
    assert (armed["given"], armed["used"]) == (["skill:tidying", "mcp:atlas"], ["mcp:atlas/look_up"])
    assert (server.requests[-1].results, shell["given"]) == (["Oslo lies north"], [])
    assert "cannot take MCP servers" in outcome.output
    assert ("never used the skill tidying" in outcome.output, "server atlas" in outcome.output) == (True, False)


def test_a_command_takes_an_arm_by_placeholders_and_git_does_not_show_its_files(project, need):
    need("git")
    project.write("skills/tidying/SKILL.md", SKILL)
    project.write("rules.md", "Be brief.")
    profile = """
        [agents.armed]
        command = "sh -c 'cat {instructions_file} {skills_dir}/*/SKILL.md style.md; git status --short'"
        instructions = {file = "rules.md"}
        skills = "skills/tidying"
        files = [{files = {"style.md" = "Tabs."}}]
    """
    project.write("codebench.toml", profile)
    project.tasks({"git": True, "mode": "ask", "verify": "stdout_contains:Tabs."})
    outcome = project.pytest("evals", "--agent=armed")
    assert outcome.record["verdict"] == "pass", outcome.output
    assert outcome.file(outcome.record, "agent.log").read_text() == f"Be brief.{SKILL}Tabs."


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("command = 'cat'\ninstructions = 'Hi'", "cannot take. A command takes it by a placeholder"),
        ("agent = 'aider'\nmcp = 'mcp.json'", "has `mcp`, which aider cannot take"),
        ("agent = 'openai'\ninstructions = {file = 'none.md'}", "none.md"),
        ("agent = 'openai'\ninstructions = {path = 'a.md'}", "expected text or"),
        ("agent = 'openai'\nskills = ['.']", "begins with `name:` and `description:`"),
        ("agent = 'openai'\nskills = ['none']", "there is no SKILL.md"),
        ("agent = 'openai'\nfiles = ['none']", "none"),
    ],
)
def test_an_arm_that_cannot_be_given_is_a_usage_error(project, profile, words):
    project.write("bare/SKILL.md", "No front matter.")
    with pytest.raises(UsageError, match=words):
        assert contestant(project, profile).arm


@pytest.mark.parametrize(("path", "words"), [("../x", "inside"), (".", "inside"), ("none.md", "does not exist")])
def test_only_a_file_of_the_project_can_be_ablated(project, path, words):
    with pytest.raises(UsageError, match=words):
        Ablation.of(path, project.path)


def test_the_content_of_an_arm_is_in_the_hash(project):
    def hash_with(text):
        project.write("rules.md", text)
        return contestant(project, "agent = 'openai'\ninstructions = {file = 'rules.md'}").hash

    assert hash_with("One.") == hash_with("One.") != hash_with("Two.")


def test_a_skill_saved_on_windows_reads_alike(project):
    project.write("a/SKILL.md", "").write_bytes(SKILL.replace("\n", "\r\n").encode("utf-8-sig"))
    (skill,) = load_arm(settings(skills="a", directory=project.path)).skills
    assert (skill.name, skill.description) == ("tidying", "Use it when: quokkas tidy up.")
