"""The gateway's side towards the program: one request a connection, and an answer passed on as it comes."""

import json
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import h11

from ..faults import Answer
from ..wires.base import encode, is_preamble

LARGEST_REQUEST = 32 << 20
MOST_CONNECTIONS = 32

Headers = dict[str, str]
"""By their names in lower case."""

_LAST_EVENT = re.compile(
    rb'data: ?\[DONE\]|"type": ?"(response\.(completed|incomplete|failed)|message_stop)"|"finishReason"'
)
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
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=1 << 20)
        self.begun = False
        """Part of a stream has gone to the program, so the request cannot be repeated behind its back."""
        self.hide_usage = False
        """We asked for a last event with the usage. A client that did not would trip over its empty `choices`."""
        self.end_broken_stream = False
        """Gemini CLI gives up on a cut connection, but asks again after a stream that ends with no `finishReason`."""
        self._held, self._unsent, self._ending = b"", bytearray(), False

    def head(self) -> tuple[str, Headers]:
        """The method and path, without the query; and the headers."""
        request = self._receive()
        headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
        return f"{request.method.decode()} {request.target.decode().partition('?')[0]}", headers

    def body(self, headers: Headers) -> bytes:
        if "content-length" not in headers or "transfer-encoding" in headers:
            raise Refused(411, "a request needs a Content-Length")
        if int(headers["content-length"]) > LARGEST_REQUEST:
            raise Refused(413, f"the request is larger than the limit of {LARGEST_REQUEST >> 20} MB")
        if self._http.they_are_waiting_for_100_continue:
            self.peer.sendall(self._http.send(h11.InformationalResponse(status_code=100, headers=[])))
        pieces = []
        while isinstance(event := self._receive(), h11.Data):
            pieces.append(event.data)
        return b"".join(pieces)

    def _receive(self) -> Any:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(self.peer.recv(1 << 16))
        except h11.RemoteProtocolError as error:
            raise Refused(400, f"that is no HTTP request: {error}") from None
        if isinstance(event, h11.ConnectionClosed):
            raise ConnectionResetError
        return event

    def pass_on(self, piece: Answer) -> None:
        """Whole events only, so that no key slips through in two halves. The last one waits for `finish`.

        The first ones wait for the model's output, so that a stream that fails before it can be tried again unseen.
        """
        if piece.status != 200 or "event-stream" not in piece.headers.get("content-type", ""):
            return
        self._held += piece.body
        at = sent = 0
        while not self._ending and (event := _EVENT.match(self._held, at)):
            self._ending = bool(_LAST_EVENT.search(event[0]))
            if not self._ending and (self.begun or _has_output(event[0])):
                for waiting in _EVENT.findall(self._held, sent, event.end()):
                    self._queue(waiting)
                sent = event.end()
            at = event.end()
        self._held = self._held[sent:]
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
        elif answer:
            body = self.redact(answer.body)
            if self.hide_usage and self._held:
                body = b"".join(event for event in _EVENT.findall(body) if not _USAGE_ONLY.search(event))
            self._begin(answer.status, answer.headers.get("content-type", "application/json"), len(body))
            self._unsent += self._http.send(h11.Data(body))
        if answer or (self.begun and self.end_broken_stream):
            self._unsent += self._http.send(h11.EndOfMessage())
        self.peer.setblocking(True)
        self.peer.sendall(self._unsent)

    def _queue(self, event: bytes) -> None:
        if not self.begun:
            self._begin(200, "text/event-stream")
            self.begun = True
        if event and not (self.hide_usage and _USAGE_ONLY.search(event)):
            self._unsent += self._http.send(h11.Data(self.redact(event)))

    def _begin(self, status: int, kind: str, length: int | None = None) -> None:
        headers = [(b"content-type", self.redact(kind.encode())), (b"connection", b"close")]
        if length is not None:
            headers.append((b"content-length", b"%d" % length))
        self._unsent += self._http.send(h11.Response(status_code=status, headers=headers))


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
        with peer, suppress(OSError, h11.LocalProtocolError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(peer)
            # Closing on a body that we did not read would reset the connection, and lose our answer.
            peer.shutdown(socket.SHUT_WR)
            peer.settimeout(1)
            while peer.recv(1 << 16):
                pass


def _has_output(event: bytes) -> bool:
    data = b"".join(re.findall(rb"(?m)^data:(.*)", event))
    try:
        return bool(data) and not is_preamble(json.loads(data))
    except (ValueError, RecursionError):
        return True


def _hang_up(either: socket.socket) -> None:
    with suppress(OSError):
        either.shutdown(socket.SHUT_RDWR)
