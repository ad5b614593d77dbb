"""Serving connections in the background, and joining two streams."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def serving(listener: socket.socket, serve: Callable[[socket.socket], None]) -> Iterator[None]:
    """A thread for each connection. On leaving, all are hung up on."""
    peers: set[socket.socket] = set()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            peers.add(self.request)
            with suppress(OSError):
                serve(self.request)
            peers.discard(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.daemon_threads = listener, True
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            for peer in list(peers):
                with suppress(OSError):
                    peer.shutdown(socket.SHUT_RDWR)


def pump(
    read: Callable[[int], bytes], write: Callable[[bytes], object], finish: Callable[[], object]
) -> threading.Thread:
    """Copy in the background until either side ends."""

    def copy() -> None:
        with suppress(OSError, ValueError):
            while data := read(1 << 16):
                write(data)
        with suppress(OSError, ValueError):
            finish()

    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    return thread
