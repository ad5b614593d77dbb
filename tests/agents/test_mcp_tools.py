"""--mcp, with real servers."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from installed_tools import from_npm
from loop_bench import loop_fixture  # noqa: F401
from model_server import Say, call

from pytest_codebench.agents.mcp_config import load_servers
from pytest_codebench.core.clock import Clock
from pytest_codebench.core.errors import TrialError, UsageError
from pytest_codebench.tasks.shipped import SHIPPED

pytest.importorskip("mcp")

SERVER = '''
import os, sys, time
from mcp.server import MCPServer
server = MCPServer("sample")

@server.tool()
def search(word: str) -> str:
    """Tells where it runs."""
    return " ".join([word, sys.argv[1], os.environ.get("GREETING", "-"), os.environ.get("OPENAI_API_KEY", "-")])

@server.tool()
def pid() -> int:
    return os.getpid()

@server.tool()
def hang() -> str:
    time.sleep(500)

if sys.argv[1].isdigit():
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
'''


def config(folder, **servers):
    (folder / "server.py").write_text(SERVER)
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
    return {"mcp": folder / "mcp.json"}


@pytest.mark.integration
def test_a_servers_tools_are_offered_and_it_ends_with_the_trial(loop, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    monkeypatch.setenv("WORD", "hello")
    own = {"command": sys.executable, "args": ["server.py", "{workspace}"], "env": {"GREETING": "${WORD}"}}
    profile = config(tmp_path, own=own, off={"command": "missing", "disabled": True})
    calls = Say(calls=[("own_search", {"word": "in"}), ("pid", {}), ("own_search", {})])
    ran = loop.run([calls, call("hang")], profile=profile, clock=Clock(3))
    found, pid, mistake = ran.results
    assert ran.transcript.tools[-4:] == ["bash", "own_search", "pid", "hang"]
    assert found == f"in {ran.workspace.path} hello -"
    assert mistake.startswith("Error")
    assert (ran.result.stop, psutil.pid_exists(int(pid))) == ("timeout", False)


@pytest.mark.integration
def test_a_server_over_http(loop, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    profile = config(tmp_path, web={"type": "http", "url": f"http://127.0.0.1:{port}/mcp"})
    with subprocess.Popen([sys.executable, tmp_path / "server.py", str(port)]) as server:
        try:
            while not psutil.Process(server.pid).net_connections() and server.poll() is None:
                time.sleep(0.1)
            assert loop.run([call("pid"), "Done."], profile=profile).results == [str(server.pid)]
        finally:
            server.kill()


@pytest.mark.integration
def test_a_server_that_does_not_start_is_an_error_before_any_request(loop, tmp_path):
    profile = config(tmp_path, bad={"command": sys.executable, "args": ["-c", "exit('no licence')"]})
    with pytest.raises(TrialError, match=r"(?s)'bad' did not start.*no licence"):
        loop.run(["Hi"], profile=profile)
    assert loop.server.requests == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"mcpServers": {,}}', "mcp.json:2: not valid JSON"),
        ("{}", "the key 'mcpServers' is missing"),
        ("[]", "valid dictionary"),
        ('{"mcpServers": {"a": {}}}', "neither 'command' nor 'url'"),
        ('{"mcpServers": {"a": {"command": "no-such-program"}}}', "'no-such-program' is not installed"),
        ('{"mcpServers": {"a": {"command": "sh", "args": "-c"}}}', "mcpServers.a.args: Input should be a valid list"),
        ('{"mcpServers": {"a": {"url": "${NOT_SET_ANYWHERE}"}}}', "NOT_SET_ANYWHERE, which is not set"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, text, words):
    (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(UsageError, match=words):
        load_servers(tmp_path / "mcp.json")


@pytest.mark.parametrize("form", ["// Ours.\n{}", "/* Ours,\nshared. */ {} # The end.", "```json\n{}\n```\n"])
def test_a_file_may_have_comments_or_a_fence(tmp_path, form):
    url = "http://127.0.0.1:1/*a*/#b"
    (tmp_path / "mcp.json").write_text(form.format(json.dumps({"mcpServers": {"a": {"url": url}}})))
    assert load_servers(tmp_path / "mcp.json")["a"].url == url


@pytest.fixture
def site():
    """The browser suite's page, on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=SHIPPED / "browser" / "rendered-page" / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.full
def test_a_browser_server_solves_the_browser_suite(loop, project, need, site):
    # The server talks over stdio, and the browser can reach no host but ours.
    confined = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    launch = {"executablePath": need("chromium"), "args": confined}
    project.write("browser.json", json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
    flags = ["--config", "browser.json", "--headless", "--isolated", "--no-sandbox", f"--allowed-origins={site}"]
    program = from_npm("playwright-mcp", "@playwright/mcp@0.0.86") / "playwright-mcp"
    config(project.path, browser={"command": str(program), "args": flags, "env": {"HOME": str(project.path)}})
    steps = [call("browser_navigate", url=site), call("browser_click", target="button"), call("browser_snapshot")]

    def script(request):
        if request.turn < len(steps):
            return steps[request.turn]
        return "ANSWER: " + " ".join(re.findall(r"\b\d{6}\b", request.results[-1]))

    outcome = project.pytest(
        "--agent=openai", "--suite=browser", "--mcp=mcp.json", f"--base-url={loop.serve(script).url}"
    )
    assert outcome.record["verdict"] == "pass", loop.server.requests[-1].results
