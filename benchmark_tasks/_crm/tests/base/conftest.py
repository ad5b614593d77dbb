"""Starts the candidate as its own process and speaks HTTP to it."""

import http.client
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# The candidate picks its own port, so parallel runs cannot race for one.
ANNOUNCEMENT = re.compile(r"listening on http://127\.0\.0\.1:(\d+)\D")
PATIENCE_SECONDS = 15
NUMBERS = itertools.count(1)


def fail(message):
    pytest.fail(message, pytrace=False)


class Server:
    """The candidate's process, started on demand. A broken candidate is waited for only once."""

    def __init__(self, command, new_folder):
        self.command = command
        self.new_folder = new_folder
        self.folder = self.process = self.port = None
        self.startup_seconds = None
        self.cannot_start = ""
        self.has_hung = False

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def discard(self):
        """The next request goes to a new process with a new database."""
        self.stop()
        self.folder = None

    def exchange(self, method, path, body, headers):
        if not self.process:
            self._start()
        fields = {"Host": f"127.0.0.1:{self.port}", "Connection": "close", "Content-Length": len(body), **headers}
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
        try:
            with socket.create_connection(("127.0.0.1", self.port), self._patience()) as connection:
                # One write, so a server that answers without reading the body cannot reset the connection mid-send.
                connection.sendall("\r\n".join(lines).encode() + body)
                with http.client.HTTPResponse(connection, method=method) as response:
                    response.begin()
                    return Reply(f"{method} {path}", response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException) as error:
            self.has_hung |= isinstance(error, TimeoutError)
            problem = repr(error)
        return fail(f"{method} {path} got no answer: {problem}\n{self._output()[-1000:]}")

    def _start(self):
        if self.cannot_start:
            fail(self.cannot_start)
        self.folder = self.folder or self.new_folder()
        began = time.monotonic()
        self.process = self._spawn()
        while not (announced := ANNOUNCEMENT.search(self._output())):
            if self.process.poll() is not None:
                self._give_up(f"exited with code {self.process.returncode} before it announced its port")
            if time.monotonic() - began > PATIENCE_SECONDS:
                self._give_up("did not print 'listening on http://127.0.0.1:PORT'")
            time.sleep(0.002)
        self.port = int(announced[1])
        self.startup_seconds = time.monotonic() - began

    def _patience(self):
        """After one hang, wait only briefly. Start-up time tells how busy the machine is."""
        if self.has_hung:
            return min(PATIENCE_SECONDS, max(0.5, 10 * self.startup_seconds))
        return PATIENCE_SECONDS

    def _spawn(self):
        command = [*self.command, "--port", "0", "--db", str(self.folder / "crm.db")]
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        # A file, since a pipe would fill up and block a server that logs a lot.
        with (self.folder / "output.log").open("wb") as log:
            return subprocess.Popen(command, cwd=HERE.parent, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _output(self):
        return (self.folder / "output.log").read_text(encoding="utf-8", errors="replace")

    def _give_up(self, problem):
        self.stop()
        message = f"The server {problem}.\n{self._output()[-1000:]}"
        if self.startup_seconds is None:
            self.cannot_start = message
        fail(message)


@dataclass(frozen=True)
class Reply:
    request: str
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self, status=200):
        """The parsed body, provided that the reply has this status."""
        if self.status != status:
            fail(f"{self.request} gave {self.status}, not {status}: {self.body[:200]!r}")
        return json.loads(self.body)


class Api:
    def __init__(self, server):
        self.server = server

    def send(self, method, path, body=None, headers=None):
        """Send `body` as JSON, or as it is when it is bytes."""
        if body is None:
            return self.server.exchange(method, path, b"", headers or {})
        data = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        return self.server.exchange(method, path, data, {"Content-Type": "application/json", **(headers or {})})

    def get(self, path):
        return self.send("GET", path)

    def post(self, path, body, headers=None):
        return self.send("POST", path, body, headers)

    def patch(self, path, body):
        return self.send("PATCH", path, body)

    def delete(self, path):
        return self.send("DELETE", path)

    def restart(self):
        self.server.stop()  # the next request starts it again, on the same database

    def contact_body(self, **fields):
        """A valid body with an unused email. It has every field, so that few tests depend on the defaults."""
        email = f"contact{next(NUMBERS)}@example.com"
        return {"name": "Contact", "email": email, "company": "Shop", "status": "lead", **fields}

    def deal_body(self, **fields):
        return {"title": "Deal", "amount": 100, "stage": "new", **fields}

    def add_contact(self, **fields):
        return self.post("/contacts", self.contact_body(**fields)).json(201)

    def add_deal(self, contact, **fields):
        return self.post(f"/contacts/{contact['id']}/deals", self.deal_body(**fields)).json(201)

    def listed(self, path, field="name"):
        return [item[field] for item in self.get(path).json()["items"]]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    words = json.loads((HERE / "command.json").read_text(encoding="utf-8"))
    command = [sys.executable if word == "python" else word for word in words]
    server = Server(command, lambda: tmp_path_factory.mktemp("crm"))
    yield server
    server.stop()


@pytest.fixture
def api(server, request):
    """Tests share a process, as starting one is slow, but never one that a failed test may have left in a bad state."""
    failures = request.session.testsfailed
    yield Api(server)
    if request.session.testsfailed > failures:
        server.discard()


@pytest.fixture
def own_database(server):
    """For a test that looks at more than the rows it made."""
    server.discard()
    yield
    server.discard()
