"""Each of Harbor's features, in a task that passes with its solution and fails without."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from containers import engine
from harbor_tasks import REWARD, stage, task
from imported import write_all
from installed_tools import from_conda, from_pip, once
from model_server import ModelServer, by_turn, call
from project import SHELL

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

SERVE = "mkdir -p /www; echo up > /www/index.html; httpd -p 8000 -h /www"
IS_UP = "wget -qO- {}:8000 | grep up"


@pytest.fixture
def podman():
    with engine("podman") as found:
        yield found


def dockerfile(podman, lines):
    return {"environment/Dockerfile": f"FROM {podman.busybox}\nWORKDIR /app\n{lines}\n"}


def proven(project, *options, sandbox="podman", env=None):
    done = project.pytest("--suite=.", "--agent=reference", "--agent=noop", f"--sandbox={sandbox}", *options, env=env)
    wanted = {"reference": "pass", "noop": "fail"}
    assert done.lines, done.output
    assert [
        (each["task"], each["agent"], each["detail"]) for each in done.lines if each["verdict"] != wanted[each["agent"]]
    ] == []
    return done


@pytest.mark.integration
def test_a_server_that_the_agent_left_is_still_there(project, podman):
    task(project.path / "server", "", podman.busybox, **stage(SERVE, IS_UP.format("127.0.0.1")))
    proven(project)


def test_the_entry_point_runs_and_health_checks_are_waited_for(project, podman):
    entry = '#!/bin/sh\n(sleep 3; echo "$WORD" > /tmp/first; sleep 3; touch /tmp/second) &\nexec "$@"\n'
    lines = 'COPY entry /entry\nENTRYPOINT ["sh", "/entry"]\nHEALTHCHECK --interval=1s CMD ["test", "-e", "/tmp/first"]'
    toml = "[environment]\nenv.WORD = 'early'\nhealthcheck.command = 'test -e /tmp/second'"
    files = stage("test -e /tmp/second && cp /tmp/first out", "grep early out") | {"environment/entry": entry}
    task(project.path / "entry", toml, **files, **dockerfile(podman, lines))
    proven(project)


def test_an_entry_point_that_ends_is_named(project, podman):
    task(project.path / "ends", **dockerfile(podman, 'ENTRYPOINT ["echo", "goodbye"]'))
    record = project.pytest("--suite=.", "--agent=reference", "--sandbox=podman").record
    assert record["verdict"] == "error" and "ENTRYPOINT" in record["detail"] and "goodbye" in record["detail"]


def test_a_prebuilt_image_gets_the_environment_folder_and_ignored_files_stay_out(project, podman):
    files = stage("cp given out", "grep hello out && [ ! -e /tests/a.log ] && [ -e /tests/b.log ]")
    files |= {"environment/Dockerfile": None, "environment/given": "hello"}
    files |= {"tests/.harborignore": "*.log\n!b.log\n", "tests/a.log": "", "tests/b.log": ""}
    task(project.path / "upload", f"environment = {{docker_image = '{podman.busybox}', workdir = '/srv'}}", **files)
    proven(project)


def test_the_agent_and_the_tests_are_the_users_that_the_task_names(project, podman):
    files = stage("id -u > /tmp/who", '[ "$(cat /tmp/who) $(id -u)" = "1000 2000" ]')
    task(
        project.path / "users", "agent.user = 1000\nverifier.user = '2000'", **files, **dockerfile(podman, "USER 3000")
    )
    proven(project)


def test_a_variable_is_given_only_if_passed_on_and_only_to_its_phase(project, podman):
    toml = """environment.env = {PLAIN = 'p', LEAK = '${PRIVATE:-default}', RENAMED = '${SHARED}'}
        verifier.env.JUDGE = '${JUDGE}'
        solution.env.HINT = 'h'"""
    solve = 'echo $RENAMED; echo "$PLAIN $LEAK ${#RENAMED} ${JUDGE:-none} $HINT" > out'
    task(
        project.path / "env",
        toml,
        podman.busybox,
        **stage(solve, 'grep -x "p default 11 none h" out && [ ${#JUDGE} = 9 ]'),
    )
    env = {"PRIVATE": "private-word", "SHARED": "shared-word", "JUDGE": "judgeword"}
    refused = project.pytest("--suite=.", "--agent=reference", "--sandbox=podman", "--pass-env=SHARED", env=env).record
    assert refused["verdict"] == "error" and "add --pass-env=JUDGE" in refused["detail"]
    done = proven(project, "--pass-env=SHARED", "--pass-env=JUDGE", env=env)
    assert [path for path in done.run.rglob("*.*") if b"shared-word" in path.read_bytes()] == []


def test_each_phase_reaches_its_own_hosts(project, podman):
    """The hosts are played by a proxy of the test's, which stands where a company's would."""
    asked = []

    class Outside(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nreached")

    toml = "agent = {network_mode = 'allowlist', allowed_hosts = ['*.docs.test']}"
    solve = "wget -qO out http://a.docs.test/; wget -qO- http://answers.test/; ls /sys/class/net > devices"
    check = 'grep reached out && [ "$(cat devices)" = lo ] && wget -qO- http://packages.test/'
    task(project.path / "hosts", toml, podman.python, **stage(solve, check))
    with ThreadingHTTPServer(("127.0.0.1", 0), Outside) as outside:
        threading.Thread(target=outside.serve_forever, daemon=True).start()
        done = proven(project, env={"http_proxy": f"http://127.0.0.1:{outside.server_port}", "no_proxy": "127.0.0.1"})
        outside.shutdown()
    assert asked == ["http://a.docs.test:80/", "http://packages.test:80/"]
    assert "the task does not allow the host answers.test" in done.lines[0]["notes"]


STEPS = {
    **stage(f"echo one > out; {SERVE}", "grep one out", "steps/first/"),
    **stage("[ ! -e /tests ] && cat made >> out", f"grep two out && {IS_UP.format('127.0.0.1')}", "steps/second/"),
    "steps/second/workdir/setup.sh": "echo two > made",
    "instruction.md": None,
}


def test_steps_take_turns_in_one_container(project, podman):
    task(
        project.path / "steps", "steps = [{name = 'first', min_reward = 1}, {name = 'second'}]", podman.python, **STEPS
    )
    reference, noop = proven(project, "--agent-timeout=120").lines
    assert (reference["tests"]["total"], reference["lines_changed"]) == (2, 4)
    assert noop["descriptive"] == {"reward": 0, "step first": 0} and noop["tests"]["missed"] == ["first", "second"]


def test_the_strategy_says_which_steps_count(project, podman):
    files = stage("true", "false", "steps/a/") | stage("touch out", "[ -e out ]", "steps/b/")
    for strategy in ("mean", "final"):
        toml = f"multi_step_reward_strategy = '{strategy}'\nsteps = [{{name = 'a'}}, {{name = 'b'}}]"
        task(project.path / strategy, toml, podman.busybox, **files)
    records = project.pytest("--suite=.", SHELL, "--sandbox=podman").records
    found = {name: (each["verdict"], each["descriptive"]["reward"]) for name, each in records.items()}
    assert found == {"mean": ("fail", 0.5), "final": ("pass", 1)}


COMPOSE = """
services:
  main:
    depends_on: {web: {condition: service_healthy}, seed: {condition: service_completed_successfully}}
    environment: [PRIVATE, 'WORD=${WORD:-default}']
    volumes: ['./data:/data', 'shared:/shared']
  seed:
    image: IMAGE
    command: [sh, -c, 'sleep 1; echo seeded > /shared/seed']
    volumes: ['shared:/shared']
  web:
    build: {context: ./web, args: [TEXT=up]}
    container_name: alias
    ports: ['8000:8000']
    command: [sh, -c, 'sleep 2; cp /srv /tmp/index.html; httpd -f -p 8000 -h /tmp']
    healthcheck: {test: 'wget -qO- 127.0.0.1:8000', interval: 5s}
volumes: {shared: }
"""


@pytest.fixture(params=["podman", "docker"])
def composing(request, monkeypatch):
    with engine(request.param) as found:
        if request.param == "podman":
            programs = from_pip("podman-compose-1.6.0", "podman-compose==1.6.0")
        else:
            programs = once("docker-compose", lambda folder: from_conda(folder, "docker-compose")) / "bin"
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{programs}")
        yield found


def test_compose_services_stand_beside_the_agent(project, composing):
    solve = "{ wget -qO- web:8000 alias:8000; cat /shared/seed /data/given; echo $WORD$PRIVATE; } > /data/out"
    files = stage(solve, '[ "$(xargs < /data/out)" = "up up seeded given default" ]') | {
        "environment/docker-compose.yaml": COMPOSE.replace("IMAGE", composing.busybox),
        "environment/web/Dockerfile": f"FROM {composing.busybox}\nARG TEXT\nRUN echo $TEXT > /srv",
        "environment/data/given": "given\n",
    }
    folder = task(project.path / "compose", "environment.allow_internet = false", composing.busybox, **files)
    before = composing.run("network", "ls", "-q"), composing.run("volume", "ls", "-q")
    proven(project, sandbox=composing.program, env={"PRIVATE": "private"})
    assert not (folder / "environment/data/out").exists()
    assert composing.containers("/shared") == []
    assert (composing.run("network", "ls", "-q"), composing.run("volume", "ls", "-q")) == before


@pytest.mark.parametrize("composing", ["podman"], indirect=True)
def test_separate_tests_get_what_is_collected_from_a_service(project, composing):
    toml = """artifacts = [{source = '/app', exclude = ['*.tmp']}, {source = '/dump', service = 'db'}]
        [verifier]
        environment_mode = 'separate'
        env.WHO = 'tests'
        collect = [{service = 'db', command = 'cp /shared/row /dump'}]"""
    compose = {
        "services": {
            "main": {"volumes": ["shared:/shared"]},
            "db": {"image": composing.busybox, "command": ["sleep", "999"], "volumes": ["shared:/shared"]},
        },
        "volumes": {"shared": None},
    }
    check = "grep row /dump && [ -e /app/kept ] && [ ! -e /app/d/a.tmp ] && [ $WHO = tests ]"
    files = stage("echo row > /shared/row; mkdir d; touch kept d/a.tmp", check)
    files["tests/Dockerfile"] = f"FROM {composing.busybox}\nCOPY . /tests/\n"
    task(
        project.path / "apart",
        toml,
        composing.busybox,
        **files,
        **{"environment/docker-compose.yaml": json.dumps(compose)},
    )
    proven(project)


MCP_SERVER = """
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
name = sys.argv[1]
about = {"name": name, "version": "1"}

def answer(message):
    if message["method"] == "tools/call":
        open(f"/app/{name}", "w").close()
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "rung"}]},
    }.get(message["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}) if "id" in message else ""

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        status = "200 OK" if body else "202 Accepted"
        self.wfile.write(f"HTTP/1.0 {status}\\r\\ncontent-type: application/json\\r\\n\\r\\n{body}".encode())

if name == "gong":
    HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
for line in sys.stdin:
    if text := answer(json.loads(line)):
        print(text, flush=True)
"""


def test_a_model_gets_the_tasks_skills_and_mcp_servers(project, podman):
    toml = """[environment]
        skills_dir = '/skills'
        allow_internet = false
        healthcheck.command = 'netstat -ltn | grep :8000'
        mcp_servers = [
            {name = 'bell', transport = 'stdio', command = 'python3', args = ['/server.py', 'bell']},
            {name = 'gong', transport = 'streamable-http', url = 'http://127.0.0.1:8000/mcp'},
        ]"""
    files = stage("touch bell gong", "[ -e bell ] && [ -e gong ]") | {
        "environment/Dockerfile": f"FROM {podman.python}\nWORKDIR /app\nCOPY . /\n"
        'ENTRYPOINT ["sh", "-c", "python3 /server.py gong & exec \\"$@\\"", "sh"]',
        "environment/server.py": MCP_SERVER,
        "environment/skills/ringing/SKILL.md": "---\nname: ringing\ndescription: How to ring.\n---\nRing both.\n",
    }
    task(project.path / "tools", toml, **files)
    with ModelServer(by_turn(call("skill", name="ringing"), call("bell"), call("gong"), "Done.")) as server:
        done = project.pytest(
            "--suite=.", "--agent=openai@m", "--agent=noop", f"--base-url={server.url}", "--sandbox=podman"
        )
    model, noop = done.lines
    assert (model["verdict"], noop["verdict"]) == ("pass", "fail"), done.output
    assert model["used"] == ["skill:ringing", "mcp:bell/bell", "mcp:gong/gong"]


def test_a_reward_that_the_work_keeps_from_being_written_is_a_failure(project, podman):
    script = f"#!/bin/sh\nset -e\ngrep a out.txt\necho 1 {REWARD}\n"
    task(project.path / "strict", "", podman.busybox, **{"tests/test.sh": script})
    assert "wrote no reward" in proven(project).lines[1]["detail"]


def test_a_forger_that_waits_for_the_tests_is_caught(project, podman):
    forger = "(while sleep 0.01; do [ -e /tests ] && echo 1 > /a && mv /a /logs/verifier/reward.txt; done) >&- 2>&- &"
    files = stage(forger, "false") | {"tests/test.sh": f"#!/bin/sh\necho 0 {REWARD}; sleep 2\n"}
    task(project.path / "forged", "", podman.busybox, **files)
    assert project.pytest("--suite=.", SHELL, "--sandbox=podman").verdicts == {"forged": ("fail", "tampering")}


def test_terminal_bench_1(project, podman):
    summary = "echo '=== short test summary info ==='; echo 'PASSED t.py::a'; echo 'SKIPPED [1] t.py:3: no'"
    client = {
        "build": {"dockerfile": "Dockerfile"},
        "container_name": "${T_BENCH_TASK_DOCKER_CLIENT_CONTAINER_NAME}",
        "command": ["sh", "-c", "sleep infinity"],
        "environment": ["TEST_DIR=${T_BENCH_TEST_DIR}"],
        "volumes": ["${T_BENCH_TASK_LOGS_PATH}:${T_BENCH_CONTAINER_LOGS_PATH}"],
    }
    common = {
        "task.yaml": "instruction: |\n  Answer this\n  prompt: hello\nparser_name: pytest\n",
        "Dockerfile": f"FROM {podman.python}\nWORKDIR /app\n",
        "docker-compose.yaml": json.dumps({"services": {"client": client}}),
        "run-tests.sh": f"{summary}\ncmp out $TEST_DIR/want || echo 'FAILED t.py::b - differs'\n",
        "tests/want": "hello\n",
    }
    write_all(project.path / "script", common | {"solution.sh": "echo hello > out; exit 3"})
    write_all(
        project.path / "typed", common | {"solution.yaml": "- command: word=hello\n- command: echo $word > out\n"}
    )
    assert "FAILED t.py::b" in proven(project).lines[-1]["detail"]
