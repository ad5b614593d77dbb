"""The gateway's side towards the program: one request a connection, and an answer passed on as it comes."""

import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, HTTPMessage, parse_headers

from .faults import Answer
from .wires.base import encode

LARGEST_REQUEST = 32 << 20
MOST_CONNECTIONS = 32

_LAST_EVENT = re.compile(rb'data: ?\[DONE\]|"type": ?"(response\.(completed|incomplete|failed)|message_stop)"')
_USAGE_ONLY = re.compile(rb'"choices": ?\[\]')
_EVENT = re.compile(rb".*?(?:\r?\n){2}", re.DOTALL)


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        error = {"type": "invalid_request_error", "message": f"codebench gateway: {message}"}
        self.answer = Answer(status, {}, encode({"type": "error", "error": error}).encode())


class Connection:
    def __init__(self, peer: socket.socket, redact: Callable[[bytes], bytes]) -> None:
        self.peer, self.redact = peer, redact
        self.file = peer.makefile("rb")
        self.begun = False
        """Part of a stream has gone to the program, so the request cannot be repeated behind its back."""
        self.hide_usage = False
        """We asked for a last event with the usage. A client that did not would trip over its empty `choices`."""
        self._held, self._unsent, self._ending = b"", bytearray(), False

    def head(self) -> tuple[str, HTTPMessage]:
        """The method and path, without the query; and the headers."""
        try:
            method, target, _ = self.file.readline(8192).decode().split(" ")
            return f"{method} {target.partition('?')[0]}", parse_headers(self.file)
        except (ValueError, HTTPException):
            raise Refused(400, "that is no HTTP request") from None

    def body(self, headers: HTTPMessage) -> bytes:
        if not re.fullmatch(r"[0-9]{1,18}", length := headers.get("content-length", "")):
            raise Refused(411, "a request needs a Content-Length")
        if int(length) > LARGEST_REQUEST:
            raise Refused(413, f"the request is larger than the limit of {LARGEST_REQUEST >> 20} MB")
        if headers.get("expect", "").lower() == "100-continue":
            self.peer.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        return self.file.read(int(length))

    def pass_on(self, piece: Answer) -> None:
        """Whole events only, so that no key slips through in two halves. The last one waits for `finish`."""
        if piece.status != 200 or "event-stream" not in piece.headers.get("content-type", ""):
            return
        self._held += piece.body
        at = 0
        while not self._ending and (event := _EVENT.match(self._held, at)):
            self._ending = bool(_LAST_EVENT.search(event[0]))
            if not self._ending and (self.begun or b"data:" in event[0]):
                self._queue(event[0])
            at = at if self._ending else event.end()
        self._held = self._held[at:]
        with suppress(OSError):  # A program that does not read must not look like a provider that does not write.
            self.peer.setblocking(False)
            del self._unsent[: self.peer.send(self._unsent)]

    def restart(self) -> bool:
        """Forget a failed try, if the program has seen none of it."""
        self._held, self._ending = b"", False
        return not self.begun

    def finish(self, answer: Answer | None) -> None:
        """Without an answer a stream is left unfinished, which HTTP clients take for the broken reply that it is."""
        if answer and self.begun:
            self._queue(self._held)
            self._unsent += b"0\r\n\r\n"
        elif answer:
            body, kind = self.redact(answer.body), answer.headers.get("content-type", "application/json")
            self._unsent += self._head(answer.status, kind, f"content-length: {len(body)}") + body
        self.peer.setblocking(True)
        self.peer.sendall(self._unsent)

    def _queue(self, event: bytes) -> None:
        if not self.begun:
            self._unsent += self._head(200, "text/event-stream", "transfer-encoding: chunked")
            self.begun = True
        if event and not (self.hide_usage and _USAGE_ONLY.search(event)):
            event = self.redact(event)
            self._unsent += b"%x\r\n%s\r\n" % (len(event), event)

    def _head(self, status: int, kind: str, framing: str) -> bytes:
        lines = (f"HTTP/1.1 {status} -", f"content-type: {kind}", framing, "connection: close", "", "")
        return self.redact("\r\n".join(lines).encode())


class Server:
    """A thread for each connection, none of which outlives `close`."""

    def __init__(self, listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
        self._listener, self._serve = listener, serve
        self._peers: dict[socket.socket, threading.Thread] = {}
        self._closing = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="gateway", daemon=True)
        listener.settimeout(0.2)  # Not every system wakes `accept` when its socket is shut down.
        self._acceptor.start()

    def close(self, patience: float, cancel: threading.Event) -> None:
        """A request that is still with the provider gets `patience` seconds, and is then cancelled."""
        self._closing.set()
        _hang_up(self._listener)
        self._acceptor.join()
        self._listener.close()
        for peer in self._peers:
            _hang_up(peer)
        for thread in self._peers.values():
            thread.join(patience)
            if thread.is_alive():
                cancel.set()
                thread.join()

    def _accept(self) -> None:
        while not self._closing.is_set():
            self._peers = {peer: thread for peer, thread in self._peers.items() if thread.is_alive()}
            if len(self._peers) >= MOST_CONNECTIONS:
                self._closing.wait(0.05)
                continue
            with suppress(OSError):
                peer = self._listener.accept()[0]
                self._peers[peer] = threading.Thread(target=self._handle, args=(peer,), name="gateway", daemon=True)
                self._peers[peer].start()

    def _handle(self, peer: socket.socket) -> None:
        with peer, suppress(OSError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(peer)
            # Closing on a body that we did not read would reset the connection, and lose our answer.
            peer.shutdown(socket.SHUT_WR)
            peer.settimeout(1)
            while peer.recv(1 << 16):
                pass


def _hang_up(either: socket.socket) -> None:
    with suppress(OSError):
        either.shutdown(socket.SHUT_RDWR)
