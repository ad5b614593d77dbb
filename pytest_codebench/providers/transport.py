"""One HTTP exchange that ends when we say so. httpx's own timeouts are for each read, and cannot be cancelled."""

import socket
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

from ..core.clock import Clock
from ..core.errors import Cancelled, CodebenchError
from .endpoint import Endpoint
from .faults import Answer, Fault

CONNECT_SECONDS = 5
LARGEST_ANSWER = 64 << 20

Listener = Callable[[Answer], None] | None
"""Told each piece of an answer as it arrives, with the status and headers. It must not block."""


class OutOfTime(CodebenchError):
    """The agent's time ended while the model was still answering."""


@cache
def _tls(*, needed: bool) -> ssl.SSLContext:
    """Loading the certificates takes longer than many trials do."""
    import httpx

    return httpx.create_ssl_context() if needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class _Line:
    """One kept-alive connection. A common pool would hide the socket, and scans all its connections at each request."""

    def __init__(self, endpoint: Endpoint) -> None:
        import httpx

        context = _tls(needed=not endpoint.loopback or endpoint.parts.scheme != "http")
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        self.client = httpx.Client(verify=context, trust_env=not endpoint.loopback, timeout=timeout)
        self.socket: socket.socket | None = None
        self.abandoned = False

    def start(self, url: str, headers: Mapping[str, str], body: bytes | None, on_chunk: Listener) -> None:
        self.heard, self.done, self.body = time.monotonic(), threading.Event(), bytearray()
        self.head: tuple[int, dict[str, str]] = 0, {}
        self.fault: Fault | None = None
        threading.Thread(target=self._exchange, args=(url, headers, body, on_chunk), daemon=True).start()

    def abandon(self) -> None:
        """Hanging up also makes the server stop generating."""
        self.abandoned = True
        if self.socket:
            with suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)
        if self.done.is_set():
            self.client.close()

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self.socket = details["return_value"].get_extra_info("socket")
            if self.abandoned:
                self.abandon()

    def _exchange(self, url: str, headers: Mapping[str, str], body: bytes | None, on_chunk: Listener) -> None:
        import httpx

        method, extensions = "GET" if body is None else "POST", {"trace": self._trace}
        try:
            with self.client.stream(method, url, headers=headers, content=body, extensions=extensions) as response:
                self.head = response.status_code, dict(response.headers)
                for chunk in response.iter_bytes():
                    self.body += chunk
                    self.heard = time.monotonic()
                    if on_chunk and not self.abandoned:
                        on_chunk(Answer(*self.head, chunk))
                    if len(self.body) > LARGEST_ANSWER:
                        raise ValueError(f"the answer is larger than the limit of {LARGEST_ANSWER >> 20} MB")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            self.fault = Fault("unreachable", str(error) or "no connection")
        except Exception as error:
            self.fault = Fault("temporary", f"the connection broke: {error or type(error).__name__}", self.head[0])
        self.done.set()
        if self.abandoned:
            self.client.close()


_idle: dict[str, list[_Line]] = defaultdict(list)
_making = threading.Lock()


def _line(endpoint: Endpoint) -> _Line:
    with suppress(IndexError):
        return _idle[endpoint.name].pop()
    try:
        with _making:  # So that 64 trials starting at once load the certificates once.
            return _Line(endpoint)
    except (OSError, ValueError, ImportError) as error:
        raise Fault("unreachable", f"check the proxy and certificate variables: {error}") from None


def get_ready(endpoint: Endpoint) -> None:
    """Load httpx and the certificates now. Among many starting trials that takes several times as long."""
    with suppress(Fault):
        _idle[endpoint.name].append(_line(endpoint))


def exchange(
    endpoint: Endpoint,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    clock: Clock,
    patience: float,
    on_chunk: Listener = None,
) -> Answer:
    """POST the body, or GET without one. Silence for `patience` seconds is a Fault. Raises OutOfTime, Cancelled."""
    line = _line(endpoint)
    line.start(url, headers, body, on_chunk)
    try:
        _watch(line, clock, patience)
        if line.fault:
            raise line.fault
    except BaseException:
        line.abandon()
        raise
    answer, line.body = Answer(*line.head, bytes(line.body)), bytearray()
    if line.done.is_set():
        _idle[endpoint.name].append(line)
    else:
        line.abandon()
    return answer


def _watch(line: _Line, clock: Clock, patience: float) -> None:
    """At the deadline a slow model and a dead server look alike, so we wait off the clock to see which it was."""
    overdue = None
    with ExitStack() as overtime:
        while not line.done.wait(0.25):
            if clock.cancel.is_set():
                raise Cancelled
            if time.monotonic() - line.heard > 0.2 and line.body[-20:].rstrip().endswith(b"\ndata: [DONE]"):
                return  # Some servers then leave the stream open.
            if overdue is None and clock.remaining <= 0:
                overdue = time.monotonic()
                overtime.enter_context(clock.paused())
            if overdue and line.heard > overdue:
                raise OutOfTime
            if time.monotonic() - line.heard > patience:
                raise Fault("stalled", f"it sent nothing for {patience:g} s", 200)
