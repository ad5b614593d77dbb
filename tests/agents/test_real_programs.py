"""The real programs, through the gateway and in the default sandbox, against a strict scripted model."""

import json
import os
import re
import sys
import zipfile

import pytest
from agent_programs import PACKAGES, installed
from model_server import Freeform, Say, error
from strict_server import StrictServer

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

KEY = "dummy-key-0123456789"
WORK = "sed -i s/wrong/right/ notes.txt; env; cat /proc/$PPID/environ | tr '\\0' '\\n' | grep -e KEY -e TOKEN"
SUBMIT = ("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})
SHELLS = {
    "claude-code": lambda command: ("Bash", {"command": command}),
    "codex": lambda command: in_javascript("exec_command", cmd=command),
    "opencode": lambda command: ("bash", {"command": command, "description": "Run it"}),
    "mini-swe-agent": lambda command: ("bash", {"command": command}),
    "gemini-cli": lambda command: ("run_shell_command", {"command": command}),
    "qwen-code": lambda command: ("run_shell_command", {"command": command, "is_background": False}),
}
FIX = {
    "prompt": "Correct notes.txt.",
    "workspace": {"files": {"notes.txt": "wrong\n"}},
    "verify": ["file_contains:notes.txt:right", "stdout_contains:All done."],
}


def in_javascript(tool, **arguments):
    """Codex gives its default model one tool, which runs code that calls the others."""
    return "exec", Freeform(f"text(await tools.{tool}({json.dumps(arguments)}))")


def final(agent, text, usage=(100, 0, 0, 20)):
    return Say(text, [SUBMIT] * (agent == "mini-swe-agent"), usage)


def solution(agent):
    if agent == "aider":
        return [Say("All done.\n\nnotes.txt\n```\nright\n```\n", usage=(1100, 300, 0, 24))]
    return [Say("Looking.", [SHELLS[agent](WORK)], (1000, 100, 0, 17)), final(agent, "All done.", (100, 200, 0, 7))]


def variables(agent):
    keys = {f"{vendor}_API_KEY": KEY for vendor in ("OPENAI", "ANTHROPIC", "GEMINI")}
    return {"PATH": f"{installed(agent)}{os.pathsep}{os.environ['PATH']}", **keys}


@pytest.fixture(params=PACKAGES)
def agent(request):
    return request.param


@pytest.fixture
def run(project, need):
    need("bwrap")  # Its private network keeps the programs' own telemetry and update checks at home.

    def run(agent, script, task=FIX, *options, named=None):
        """With its default model. `named` is a profile that builds on it."""
        project.tasks({"id": "t", "limits": {"seconds": 300}, **task})
        with StrictServer(script) as server:
            arguments = (f"--agent={named or agent}", f"--base-url={server.url}", "--retry-errors=0", *options)
            outcome = project.pytest("evals", *arguments, env=variables(agent))
        outcome.refusals = server.refusals
        return outcome, server.requests

    return run


def everything_in(folder):
    for path in filter(lambda each: each.is_file(), folder.rglob("*")):
        yield path.read_bytes()
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())


def test_solves_a_task_on_the_meter_without_seeing_the_key(run, agent):
    outcome, requests = run(agent, solution(agent))
    record = outcome.record
    assert (record["verdict"], record["stop"], record["sandbox"]) == ("pass", "done", "bubblewrap"), (
        outcome.refusals,
        outcome.output,
    )
    assert record["usage"] | {"cost": 0} == {
        "input": 1100,
        "cache_read": 300,
        "cache_write": 0,
        "output": 24,
        "cost": 0,
    }
    assert [refusal for refusal in outcome.refusals if "use /v1/responses" not in refusal] == []
    assert (record["usage_source"], record["turns"]) == ("metered", len(requests))
    assert record["agent_version"] == PACKAGES[agent][2]
    diff = outcome.file(record, "changes.diff").read_text()
    assert [line for line in diff.splitlines() if line.startswith("+++")] == ["+++ b/notes.txt"]
    assert all(KEY in json.dumps(each.headers) for each in requests)
    assert not any(KEY in json.dumps(each.body) for each in requests)
    assert not any(KEY.encode() in data or b"[redacted]" in data for data in everything_in(outcome.run))
    if agent == "aider":
        assert "wrong" in json.dumps(requests[0].body)
    else:  # What the model was shown is the agent's real environment, and the transcript has it too.
        steps = json.loads(outcome.file(record, "trajectory.json").read_text())["steps"]
        (result,) = next(step for step in steps if "tool_calls" in step)["observation"]["results"]
        assert "HOME=" in result["content"] and "HOME=" in json.dumps(requests[-1].results)


def test_solves_a_task_where_namespaces_are_forbidden(run, agent, project):
    limited = (
        "from pytest_codebench.sandbox.host.landlock import Landlock\nLandlock.ways, Landlock.abi = ((0, True),), 4"
    )
    project.write("conftest.py", limited)
    outcome, _ = run(agent, solution(agent), FIX, "--sandbox=landlock")
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output


@pytest.mark.parametrize(
    ("agent", "wire"),
    [("opencode", "messages"), ("opencode", "responses"), ("aider", "messages"), ("mini-swe-agent", "messages")],
)
def test_speaks_its_other_wire_formats(run, agent, wire):
    outcome, requests = run(agent, solution(agent), FIX, f"--agent-option=wire={wire}")
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output
    assert {each.wire for each in requests} == {wire}


def test_can_read_for_a_plan_and_where_it_has_a_switch_for_that_cannot_write(run, agent):
    answer = '{"steps": ["look"]}'
    calls = {
        "claude-code": [("Read", {"file_path": "notes.txt"}), SHELLS["claude-code"](WORK)],
        "opencode": [("read", {"filePath": "notes.txt"}), ("write", {"filePath": "notes.txt", "content": "right"})],
    }
    script = [Say(f"notes.txt\n```\nright\n```\n{answer}")]
    if agent != "aider":
        script = [Say(calls=calls.get(agent) or [SHELLS[agent]("cat notes.txt")]), final(agent, answer)]
    task = {
        **FIX,
        "mode": "plan",
        "workspace": {"files": {"notes.txt": "wrong xyzzy\n"}},
        "verify": ["json_path:steps"],
    }
    outcome, requests = run(agent, script, task)
    assert outcome.verdicts == {"t": ("pass", None)}, outcome.output
    assert "xyzzy" in json.dumps(requests[-1].body)


def test_an_outage_is_an_error_and_not_a_failure(run, agent):
    outcome, requests = run(agent, [error(503)], FIX, "--agent-option=retries=1")
    assert (outcome.verdicts, len(requests)) == ({"t": ("error", "provider")}, 2), outcome.output


def test_a_stream_that_breaks_does_not_fail_the_task(run, agent):
    outcome, _ = run(agent, [Say("Half a", cut=True), *solution(agent)])
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output


def test_without_the_gateway_a_server_out_of_reach_is_an_error(run, agent):
    """With no network, the sandbox's loopback is not the one that the server is on."""
    options = (f"--agent-option={option}" for option in ("gateway=false", "network=false", "retries=1"))
    outcome, requests = run(agent, ["Unused."], FIX, *options)
    assert (outcome.verdicts, requests) == ({"t": ("error", "provider")}, []), outcome.output


@pytest.mark.parametrize("agent", SHELLS)
def test_is_graded_on_what_it_left_when_its_turns_run_out(run, agent):
    task = {**FIX, "verify": FIX["verify"][:1]}
    outcome, requests = run(agent, solution(agent)[:1], task, "--max-turns=2")
    assert (outcome.record["verdict"], outcome.record["stop"], len(requests)) == ("pass", "max-turns", 2)


MCP_SERVER = """
from mcp.server import MCPServer
server = MCPServer("atlas")

@server.tool()
def look_up(place: str) -> str:
    "Finds a place."
    return place.upper() + " lies north"

server.run()
"""
SKILL = "---\nname: tidying\ndescription: How quokkas tidy up.\n---\nSweep the wombats first.\n"
INSTRUCTIONS = 'Greet the {{ axolotl }} in "{braces}" \N{LIZARD}.'


def arm_calls(agent, request):
    """Load the skill and call the MCP tool, each as the request says that it is done."""
    said = json.dumps(request.body)
    skill_file = re.search(r"[\w/.-]+/tidying/SKILL\.md", said)
    if agent == "mini-swe-agent":
        script = re.search(r"python3 \S+mcp_command.py", said)[0]
        return [SHELLS[agent](f"cat {skill_file[0]}"), SHELLS[agent](script + """ atlas look_up '{"place": "oslo"}'""")]
    if agent == "codex":
        return [
            SHELLS[agent]("cat ~/.agents/skills/tidying/SKILL.md"),
            in_javascript("mcp__atlas__look_up", place="oslo"),
        ]
    if agent == "claude-code":  # It shows a tool's schema only on request.
        search = ("ToolSearch", {"query": "select:mcp__atlas__look_up", "max_results": 1})
        return [search, ("Skill", {"skill": "tidying"}), ("mcp__atlas__look_up", {"place": "oslo"})]
    if agent == "qwen-code":  # Likewise.
        search = ("tool_search", {"query": "select:mcp__atlas__look_up"})
        return [search, ("skill", {"skill": "tidying"}), ("mcp__atlas__look_up", {"place": "oslo"})]
    skill_tool = next(tool for tool in request.tools if tool.lower() in ("skill", "activate_skill"))
    look_up = next(tool for tool in request.tools if "look_up" in tool)
    return [(skill_tool, {"name": "tidying"}), (look_up, {"place": "oslo"})]


def test_an_arm_reaches_it_and_its_twin_gets_nothing(run, agent, project):
    project.write("server.py", MCP_SERVER)
    project.write("mcp.json", json.dumps({"mcpServers": {"atlas": {"command": sys.executable, "args": ["server.py"]}}}))
    project.write("skills/tidying/SKILL.md", SKILL)
    profile = f"[agents.armed]\nagent = '{agent}'\ninstructions = '''{INSTRUCTIONS}'''\nskills = ['skills']\n"
    project.write("codebench.toml", profile + ("" if agent == "aider" else "mcp = 'mcp.json'"))

    def script(request):
        if agent != "aider" and "tidying" in json.dumps(request.body) and not request.results:
            return Say(calls=arm_calls(agent, request))
        return final(agent, "All done.")

    outcome, requests = run(agent, script, {**FIX, "verify": FIX["verify"][1:]}, f"--agent={agent}", named="armed")
    armed, plain = outcome.lines
    assert (armed["verdict"], plain["verdict"]) == ("pass", "pass"), (outcome.refusals, outcome.output)
    last_armed, last_plain = (json.dumps(request.body, ensure_ascii=False) for request in requests[-2:])
    words = [json.dumps(INSTRUCTIONS, ensure_ascii=False)[1:-1], "tidying", "wombats"]
    words += [] if agent == "aider" else ["look_up", "OSLO lies north"]
    assert [word for word in words if word not in last_armed] == []
    assert [word for word in words if word in last_plain] == []
    assert armed["used"] == ["skill:tidying", *([] if agent == "aider" else ["mcp:atlas/look_up"])]
    assert (plain["used"], outcome.file(armed, "changes.diff").exists()) == ([], False)


def test_an_ablated_instruction_file_reaches_it_once(run, agent, project):
    project.write("AGENTS.md", "Mind the pangolin.")
    task = {**FIX, "verify": FIX["verify"][1:]}
    outcome, requests = run(agent, [final(agent, "All done.")], task, "--ablate=AGENTS.md")
    assert [record["variant"] for record in outcome.lines] == ["without", "with"], outcome.output
    assert [json.dumps(request.body).count("pangolin") for request in requests] == [0, 1]


@pytest.mark.parametrize(
    ("agent", "own", "ablated"), [("claude-code", "CLAUDE.md", "AGENTS.md"), ("opencode", "AGENTS.md", "CLAUDE.md")]
)
def test_it_does_so_too_where_the_tasks_own_file_would_be_read_in_its_place(run, agent, project, own, ablated):
    project.write(ablated, "Mind the pangolin.")
    task = {**FIX, "verify": FIX["verify"][1:], "workspace": {"files": {own: "Mind the okapi."}}}
    _, requests = run(agent, ["All done."], task, f"--ablate={ablated}")
    counts = [[json.dumps(request.body).count(word) for word in ("pangolin", "okapi")] for request in requests]
    assert counts == [[0, 1], [1, 1]]


def test_a_follow_up_comes_with_the_history(run, agent):
    task = {**FIX, "followups": ["Now say that you are done."]}
    *work, last = solution(agent)
    first = Say(last.text.replace("All done.", "The marmot is fixed."))
    outcome, requests = run(agent, [*work, first, "All done."], task)
    if agent == "mini-swe-agent":
        assert ("cannot take follow-ups" in outcome.output, requests) == (True, [])
        return
    assert outcome.verdicts == {"t": ("pass", None)}, (outcome.refusals, outcome.output)
    assert re.search("Correct notes.txt.*marmot.*Now say that", json.dumps(requests[-1].history))
    assert outcome.record["turns"] == len(requests) == len(work) + 2


def test_doctor_proves_the_whole_path(agent, project, need):
    need("bwrap")
    script = [Say("ok.txt\n```\nok\n```\n")]
    if agent != "aider":
        script = [Say(calls=[SHELLS[agent]("echo ok > ok.txt")]), final(agent, "Done.")]
    with StrictServer(script) as server:
        outcome = project.codebench("doctor", f"--agent={agent}", f"--base-url={server.url}", env=variables(agent))
    assert (outcome.code, "tool calls work" in outcome.output) == (0, True), outcome.output


def test_an_agent_without_a_preset_takes_a_few_lines_of_profile(run, project):
    project.write(
        "codebench.toml",
        """
        [agents.plain]
        agent = "acp:qwen --acp --auth-type=openai"
        model = "qwen3-coder-plus"
    """,
    )
    outcome, requests = run("qwen-code", solution("qwen-code"), named="plain")
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output
    assert not any(KEY in json.dumps(each.body) for each in requests)
