"""What a language server says of a file that was just edited. The server runs in the sandbox, like the agent's own."""

import io
import json
import posixpath
import queue
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import quote, unquote

from ..core.clock import Clock
from ..core.errors import TrialError, WorkspaceError
from ..environment.workspace import Workspace

ANSWER_SECONDS = 15
MOST_SHOWN = 20

Json = dict[str, Any]

_PYTHON = ("pyright-langserver --stdio", "basedpyright-langserver --stdio", "pylsp", "ty server", "ruff server")
_SCRIPT = ("typescript-language-server --stdio",)
# By suffix: the language's id, and its servers, best first.
_LANGUAGES = {
    ".py": ("python", _PYTHON),
    **dict.fromkeys((".js", ".mjs", ".cjs"), ("javascript", _SCRIPT)),
    ".jsx": ("javascriptreact", _SCRIPT),
    ".ts": ("typescript", _SCRIPT),
    ".tsx": ("typescriptreact", _SCRIPT),
    ".go": ("go", ("gopls",)),
    ".rs": ("rust", ("rust-analyzer",)),
    ".c": ("c", ("clangd",)),
    **dict.fromkeys((".cc", ".cpp", ".h", ".hpp"), ("cpp", ("clangd",))),
}


class Diagnostics(ExitStack):
    """Servers start at the first edit in their language. One that fails is given up, and named in `failed`."""

    def __init__(self, workspace: Workspace, clock: Clock) -> None:
        super().__init__()
        self.workspace, self.clock = workspace, clock
        self.failed: set[str] = set()
        self._servers: dict[str, _Server] = {}
        known = sorted({command.split()[0] for _, commands in _LANGUAGES.values() for command in commands})
        probe = ["sh", "-c", 'for name; do command -v "$name" >/dev/null && echo "$name"; done', "sh", *known]
        self._installed = workspace.run(probe).stdout.split()
        if not self._installed:
            raise TrialError("runner", f"--lsp found no language server on PATH. Install one of: {', '.join(known)}")

    def of(self, path: str) -> str:
        language, commands = _LANGUAGES.get(posixpath.splitext(path)[1], ("", ()))
        usable = (each for each in commands if each.split()[0] in self._installed and each not in self.failed)
        for command in usable:
            with self.clock.paused(), suppress(OSError, EOFError, LookupError, TypeError, WorkspaceError):
                if command not in self._servers:
                    self._servers[command] = _Server(command, self.workspace, self.clock, self)
                return _listed(path, self._servers[command].diagnose(path, language))
            self.failed.add(command)
        return ""


def _listed(path: str, found: list[Json]) -> str:
    serious = sorted((each for each in found if each.get("severity", 1) <= 2), key=lambda each: each.get("severity", 1))
    lines = [f"{path}:{each['range']['start']['line'] + 1}: {each['message'][:300]}" for each in serious[:MOST_SHOWN]]
    return "\n".join(["\nThe language server reports:", *lines]) if lines else ""


class _Server:
    def __init__(self, command: str, workspace: Workspace, clock: Clock, cleanup: ExitStack) -> None:
        self.workspace, self.clock = workspace, clock
        self.process = workspace.spawn(["sh", "-c", f"exec {command} 2>/dev/null"])
        for end in (self.process.stderr.close, self.process.stdin.close, self.process.kill):
            cleanup.callback(end)
        self.inbox: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self.root, self.open, self.count = f"file://{quote(workspace.session.root)}", "", 0
        capabilities = {"textDocument": {"publishDiagnostics": {"versionSupport": True}, "diagnostic": {}}}
        folders = [{"uri": self.root, "name": "workspace"}]
        hello = {"processId": None, "rootUri": self.root, "workspaceFolders": folders, "capabilities": capabilities}
        self.pulls = self._request("initialize", hello)["capabilities"].get("diagnosticProvider") is not None
        self._send(method="initialized", params={})

    def diagnose(self, path: str, language: str) -> list[Json]:
        """Only the latest file stays open, since the server takes an open file's text from us and not from disk."""
        self.count += 1
        uri, text = f"{self.root}/{quote(self.workspace.relative(path))}", self.workspace.read(path)
        document = {"uri": uri, "version": self.count}
        if uri == self.open:
            self._notify("didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            if self.open:
                self._notify("didClose", textDocument={"uri": self.open})
            self._notify("didOpen", textDocument={**document, "languageId": language, "text": text})
        self.open = uri
        if self.pulls:
            return list(self._request("textDocument/diagnostic", {"textDocument": {"uri": uri}})["items"])
        try:
            return list(self._await(self._is_verdict)["params"]["diagnostics"])
        except TimeoutError:  # Some servers say nothing when their findings have not changed.
            return []

    def _is_verdict(self, message: Json) -> bool:
        if message.get("method") != "textDocument/publishDiagnostics":
            return False
        said = message["params"]
        return unquote(said["uri"]) == unquote(self.open) and said.get("version") in (None, self.count)

    def _notify(self, what: str, **params: Any) -> None:
        self._send(method=f"textDocument/{what}", params=params)

    def _request(self, method: str, params: Json) -> Any:
        self._send(id=self.count, method=method, params=params)
        return self._await(lambda message: message.get("id") == self.count and "method" not in message)["result"]

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        data = memoryview(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        while data:
            data = data[self.process.stdin.write(data) :]

    def _await(self, wanted: Callable[[Json], bool]) -> Json:
        deadline = time.monotonic() + ANSWER_SECONDS
        while time.monotonic() < deadline:
            self.clock.wait(0)
            with suppress(queue.Empty):
                if (message := self.inbox.get(timeout=0.1)) is None:
                    raise EOFError
                if wanted(message):
                    return message
                if "id" in message and "method" in message:  # Its own requests need an answer, if an empty one.
                    items = (message.get("params") or {}).get("items")
                    self._send(id=message["id"], result=items and [None] * len(items))
        raise TimeoutError

    def _listen(self) -> None:
        stdout: Any = self.process.stdout
        with suppress(OSError, ValueError), io.BufferedReader(stdout) as stream:
            length = 0
            while line := stream.readline(1000):
                if line.lower().startswith(b"content-length:"):
                    length = min(int(line[15:]), 16 << 20)
                elif not line.strip():
                    self.inbox.put(dict(json.loads(stream.read(length))))
        self.inbox.put(None)
