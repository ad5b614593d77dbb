"""Any program as an agent, and the presets with a script in the real program's place."""

import json
import os
import sys

import pytest
from containers import engine
from loop_bench import loop_fixture  # noqa: F401
from model_server import ModelServer, Say, by_turn, call, error

from pytest_codebench.agents.command import CommandAgent
from pytest_codebench.agents.lineup import Contestant, checked
from pytest_codebench.agents.programs import preset
from pytest_codebench.core.config import AgentSettings
from pytest_codebench.core.errors import TrialError, UsageError
from pytest_codebench.core.registry import Registry
from pytest_codebench.core.usage import Usage
from pytest_codebench.providers.budget import Budget, Caps
from pytest_codebench.sandbox.builtin import choose_sandbox

KEY = "dummy-key-0123456789"
LOOP = """
import json, os, subprocess, sys, time, urllib.request

messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["OPENAI_MODEL"], "messages": messages}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    try:
        messages.append(json.load(urllib.request.urlopen(request))["choices"][0]["message"])
    except OSError:
        time.sleep(1000)
    if not messages[-1].get("tool_calls"):
        sys.exit(print(messages[-1]["content"]))
    for call in messages[-1]["tool_calls"]:
        said = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": said})
"""


@pytest.fixture
def make(project):
    def make(command=None, agent="command", **fields):
        settings = AgentSettings(name="a", agent=agent, command=command, directory=project.path, **fields)
        return CommandAgent(settings) if agent == "command" else preset(settings)

    return make


def executable(project, name, text):
    (path := project.write(name, text)).chmod(0o755)
    return path


@pytest.mark.parametrize("command", ["cat", "cat {prompt_file}", "sh -c 'printf %s \"$0\"; cat' {prompt}"])
def test_gets_the_prompt_once_and_as_it_is(make, loop, command):
    prompt = "{workspace} $(id) 'a' \"b\"\né@x"
    agent = make(command)
    assert (agent.check(Budget()), agent.traits.provider, agent.traits.network) == (None, None, False)
    assert agent.run(loop.context(prompt=prompt)).output == prompt


def test_fills_in_the_other_placeholders_and_leaves_unknown_ones(make, loop):
    context = loop.context(mode="ask", turns=7)
    said = make("sh -c 'echo $0 $1 {x} $M${model}' {workspace} {turns}", env={"M": "{mode}"}).run(context).output
    assert said == f"{context.workspace.root} 7 {{x}} ask\n"


@pytest.mark.parametrize(
    ("prompt", "cause"), [("a\0b", "has a NUL"), ("é" * 70_000, "140,000 bytes")], ids=["nul", "long"]
)
def test_a_prompt_that_cannot_be_an_argument_says_what_to_use(make, loop, prompt, cause):
    with pytest.raises(TrialError, match=rf"{cause}.*\{{prompt_file\}}"):
        make("echo {prompt}").run(loop.context(prompt=prompt))
    assert make("cat {prompt_file}").run(loop.context(prompt=prompt)).output == prompt


def test_a_nul_that_the_agent_got_into_its_next_prompt_is_no_error(make, loop):
    assert make("echo {prompt}").run(loop.context(prompt="a\0b", round=2)).output == "a\ufffdb\n"


@pytest.mark.parametrize(
    ("script", "options", "stop", "note"),
    [
        ("exit 3", {}, "error", "exited with 3"),
        ("no-such-program", {}, "error", "exited with 127"),
        ("sleep 1000", {"seconds": 0.2}, "timeout", ""),
        ("seq 1000", {"max_output": 100}, "done", "cut to 100 bytes"),
    ],
)
def test_however_it_ends_there_is_a_result_to_grade(make, loop, script, options, stop, note):
    result = make(["sh", "-c", script], options=options).run(loop.context())
    assert result.stop == stop and note in "".join(result.notes) and len(result.output) < 200


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"command": "no-such-program"}, "needs no-such-program, which is not installed"),
        ({"command": "python -u /no/such/agent.py"}, "needs /no/such/agent.py"),
        ({"command": "./plain.sh"}, "is not executable"),
        ({"command": "sh 'a"}, "cannot split"),
        ({"command": " "}, "no usable command"),
        ({"command": "cat", "options": {"netwrk": True}}, "Did you mean 'network'?"),
        ({"command": "cat", "options": {"seconds": 0}}, "seconds: Input should be greater"),
        ({"command": "cat", "env": {"A": "$NO_SUCH_VARIABLE"}}, r"\$NO_SUCH_VARIABLE, which is not set"),
        ({"command": "cat", "options": {"provider": "openai"}}, "OPENAI_API_KEY is not set"),
        ({"command": "echo {model}", "options": {"gateway": False}}, "name one with --model"),
        ({"agent": "codex", "options": {"provider": "anthropic"}}, "codex cannot speak messages"),
    ],
)
def test_what_cannot_work_is_refused_before_any_trial(make, project, fields, message):
    project.write("plain.sh", "true")
    with pytest.raises(UsageError, match=message):
        make(**fields).check(Budget())


@pytest.mark.parametrize("program", ["python", "python3", "pip", "pip3", "pytest"])
def test_the_sandboxs_own_python_needs_none_on_our_path(make, loop, monkeypatch, tmp_path, program):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        agent = make(f"{program} --version")
        assert agent.check(Budget()) is None
    assert agent.run(loop.context()).output.lower().startswith(program.rstrip("3"))


def test_a_missing_preset_says_how_to_install_it_unless_the_sandbox_has_it(make, monkeypatch, tmp_path):
    def check(in_containers=None, **options):
        agent = make(agent="codex", options={"gateway": False, **options})
        return checked(Contestant(agent.settings, agent, "codex"), Budget(), Registry(), in_containers)

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="npm install -g @openai/codex"):
        check()
    with pytest.raises(UsageError, match="only for a preset that a container installs"):
        check(in_sandbox=True, version="1.0")
    assert check(in_sandbox=True).traits.package is None
    assert check(lambda: True, version="1.0").traits.package.version == "1.0"


def test_a_budget_is_refused_for_an_agent_that_is_off_the_meter(make):
    with pytest.raises(UsageError, match="a budget cannot hold"):
        make("cat", "codex", options={"gateway": False}).check(Budget(Caps(requests=5)))


def test_a_relative_script_is_the_workspaces_if_it_has_one(make, project, loop):
    project.write("run.sh", "echo project")
    agent = make("sh -e run.sh")
    assert agent.run(loop.context()).output == "project\n"
    assert agent.run(loop.context({"run.sh": "echo workspace"})).output == "workspace\n"


@pytest.mark.parametrize("command", ["python absent.py", "./absent", "./broken", "./by-env"])
def test_a_program_that_does_not_start_is_an_error(make, project, loop, command):
    executable(project, "broken", "#!/no/such/interpreter\n")
    executable(project, "by-env", "#!/usr/bin/env no-such-interpreter\n")
    with pytest.raises(TrialError) as raised:
        make(command).run(loop.context())
    assert raised.value.reason == "runner"


def test_only_the_program_its_script_and_a_real_installation_are_shown(make, project):
    for name in ("evals/lib/answer.txt", "tools/agent.py", "tools/data.txt", ".venv/pyvenv.cfg"):
        project.write(name, "")
    for name in ("evals/bin/run", "tools/run", "run", ".venv/bin/agent"):
        executable(project, name, "")

    def shown(command):
        paths = (path for path in make(command).traits.read_paths if path.is_relative_to(project.path.parent))
        return {os.path.relpath(path, project.path) for path in paths}

    assert shown("python -W ignore tools/agent.py tools/data.txt") == {"tools/agent.py"}
    assert shown("cat tools/data.txt") == set()
    assert [shown(f"./{name}") for name in ("run", "tools/run", "evals/bin/run")] == [
        {"run"},
        {"tools/run"},
        {"evals/bin/run"},
    ]
    assert shown(".venv/bin/agent") == {".venv", ".venv/bin/agent"}


def test_a_program_that_hangs_on_a_dead_provider_is_ended(make, loop):
    agent = make([sys.executable, "-c", LOOP], base_url=loop.serve([error(503)]).url, model="m")
    with pytest.raises(TrialError, match="HTTP 503"):
        agent.run(loop.context(seconds=1000))


def test_a_providers_delay_is_not_the_programs_time(make, loop):
    context = loop.context(seconds=100)

    def script(request):
        if len(loop.server.requests) > 2:
            return "Done."
        context.clock.refund(-60)  # As if the provider had sat on the request for a minute.
        return error(429)

    result = make([sys.executable, "-c", LOOP], base_url=loop.serve(script).url, model="m").run(context)
    assert (result.output, result.stop) == ("Done.\n", "done")


def test_the_deadline_moves_while_the_clock_stands(make, loop):
    context = loop.context()
    with context.clock.paused():
        context.clock.refund(0.01 - context.clock.remaining)
        assert make("sleep 0.2").run(context).stop == "done"


@pytest.mark.integration
@pytest.mark.parametrize("name", ["bubblewrap", "landlock", "podman"])
def test_the_gateway_is_reached_from_every_kind_of_sandbox(make, loop, monkeypatch, name):
    if name == "podman":
        monkeypatch.setenv("CODEBENCH_IMAGE", loop.enter_context(engine(name)).python)
    url = loop.serve(by_turn(call("bash", command="echo hi"), "Done.")).url
    context = loop.context(sandbox=choose_sandbox(name, Registry()), seconds=200)
    result = make(["python3", "-c", LOOP], base_url=url, model="m").run(context)
    assert (result.output, context.transcript.usage.output) == ("Done.\n", 40)


def test_a_whole_run_is_metered_and_holds_no_secret(project):
    project.write("agent.py", LOOP)
    project.write("private.txt", "not for agents")
    project.write(
        "codebench.toml",
        """
        [agents.mine]
        command = "python agent.py"
        env = {LOGIN = "$MY_LOGIN"}
        ignore = ["*.litter"]
        prices = {input = 1, output = 10}
        options = {provider = "openai"}
        """,
    )
    project.tasks(
        {"id": "solved", "verify": ["file_exists:out.txt", "stdout_contains:Done."]},
        {"id": "short", "verify": ["file_exists:out.txt"], "limits": {"turns": 1}},
    )
    work = call("bash", command=f"touch out.txt a.litter; env; cat {project.path}/private.txt")
    with ModelServer(by_turn(work, Say("Done.", usage=(900, 50, 0, 5)))) as server:
        env = {"OPENAI_API_KEY": KEY, "MY_LOGIN": "a-login-of-mine"}
        outcome = project.pytest("evals", "--agent=mine", "--model=m", f"--base-url={server.url}", env=env)
    solved, short = outcome.records["solved"], outcome.records["short"]
    assert [(each["verdict"], each["stop"]) for each in (solved, short)] == [("pass", "done"), ("pass", "max-turns")]
    assert solved["usage"] == pytest.approx(
        {"input": 1000, "cache_read": 50, "cache_write": 0, "output": 25, "cost": 0.0013}
    )
    assert (solved["usage_source"], solved["turns"], len(server.requests)) == ("metered", 2, 3)
    (seen,) = next(request.results for request in server.requests if request.results)
    assert "LOGIN=a-login-of-mine" in seen and KEY not in seen and "not for agents" not in seen
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "litter" not in outcome.file(solved, "changes.diff").read_text()
    stored = b"".join(path.read_bytes() for path in outcome.run.rglob("*") if path.is_file())
    assert b"LOGIN=[redacted]" in stored and not any(secret.encode() in stored for secret in env.values())


@pytest.fixture
def stand_in(make, project, loop):
    """A preset whose program only prints."""

    def run(agent, *lines, gateway=False, then="true", **context):
        text = "\n".join(line if isinstance(line, str) else json.dumps(line, separators=(",", ":")) for line in lines)
        script = f"case $* in --version|--help) echo v1.2.3; exit;; esac; cat <<'END'\n{text}\nEND\n{then}"
        url = loop.serve(["Unused."]).url if gateway else None
        made = make(["sh", "-c", script, "-"], agent, base_url=url, options={"gateway": gateway})
        run.context = loop.context(**context)
        return made.run(run.context)

    return run


@pytest.mark.parametrize(
    ("agent", "lines"),
    [
        (
            "claude-code",
            [
                {
                    "type": "result",
                    "result": "Done.",
                    "usage": {"input_tokens": 10, "cache_read_input_tokens": 4, "output_tokens": 3},
                }
            ],
        ),
        (
            "codex",
            [
                {"type": "item.completed", "item": {"type": "error", "message": "No metadata."}},
                {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
                {"type": "turn.completed", "usage": {"input_tokens": 14, "cached_input_tokens": 4, "output_tokens": 3}},
            ],
        ),
        (
            "opencode",
            [
                {"type": "step_finish", "part": {"tokens": {"input": 6, "output": 1, "cache": {"read": 4}}}},
                "not JSON",
                {"type": "text", "part": {"text": "Done."}},
                {"type": "step_finish", "part": {"tokens": {"input": 4, "output": 1, "reasoning": 1}}},
            ],
        ),
    ],
)
def test_without_the_gateway_a_preset_reports_its_own_tokens_but_no_cost(stand_in, agent, lines):
    result = stand_in(agent, *lines)
    assert (result.output, result.usage) == ("Done.", Usage(input=10, cache_read=4, cache_write=0, output=3))
    assert stand_in.context.transcript.version == "1.2.3"


@pytest.mark.parametrize(
    ("agent", "line", "temporary"),
    [
        ("claude-code", {"type": "result", "is_error": True, "result": "API Error: 529 Overloaded"}, True),
        ("codex", {"type": "turn.failed", "error": {"message": "insufficient_quota"}}, False),
        ("opencode", {"type": "error", "error": {"data": {"message": "Bad gateway"}}}, True),
        ("aider", "litellm.RateLimitError: Slow down", True),
        ("mini-swe-agent", "AuthenticationError: litellm.AuthenticationError: invalid_api_key", False),
    ],
)
def test_without_the_gateway_a_preset_still_tells_an_outage(stand_in, agent, line, temporary):
    with pytest.raises(TrialError) as raised:
        stand_in(agent, line)
    assert (raised.value.reason, raised.value.temporary) == ("provider", temporary)


@pytest.mark.parametrize(
    ("agent", "line", "stop"),
    [
        ("claude-code", {"type": "result", "is_error": True, "result": "Prompt is too long"}, "context-overflow"),
        ("claude-code", {"type": "result", "is_error": True, "subtype": "error_max_turns"}, "max-turns"),
        ("aider", "litellm.RateLimitError: Slow down\nDone.\nTokens: 9 sent, 2 received.", "done"),
    ],
)
def test_without_the_gateway_the_agents_own_endings_are_graded(stand_in, agent, line, stop):
    result = stand_in(agent, line)
    assert (result.stop, result.usage) == (stop, None)


def test_without_the_gateway_a_preset_that_would_retry_for_ever_is_ended(stand_in):
    again = {"type": "error", "message": "Reconnecting"}
    assert stand_in("codex", *[again] * 5, {"type": "turn.completed"}).stop == "done"
    with pytest.raises(TrialError, match="Reconnecting"):
        stand_in("codex", *[again] * 6, then="sleep 1000", seconds=1000)


def test_a_preset_that_never_asks_its_model_is_broken_and_has_not_failed(stand_in):
    with pytest.raises(TrialError, match=r"without asking the model \(exit code 2\): unknown option"):
        stand_in("codex", "unknown option", gateway=True, then="exit 2")


def test_a_preset_of_another_version_than_was_asked_for_is_an_error(make, loop):
    agent = make(["sh", "-c", "echo 1.2.3", "-"], "codex", options={"gateway": False, "version": "1.22"})
    with pytest.raises(TrialError, match=r"asks for 1\.22, but sh here is 1\.2\.3"):
        agent.run(loop.context())
