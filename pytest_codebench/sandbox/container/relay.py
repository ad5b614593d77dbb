"""Many TCP connections over one pair of pipes. This file also runs in the container, as text, on any Python 3."""

import contextlib
import itertools
import socket
import struct
import sys
import threading
from typing import IO

READY = b"R"
OPEN, DATA, END, ABORT = range(4)
MAX_CONNECTIONS = 256
_HEADER = struct.Struct("!BIH")  # The kind of message, its connection and its length.


class Relay:
    def __init__(self, incoming: "IO[bytes]", outgoing: "IO[bytes]") -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._connections: dict[int, socket.socket] = {}
        self._half_closed: set[int] = set()
        self._numbers = itertools.count()
        self._sending, self._closing = threading.Lock(), threading.Lock()

    def offer(self, connection: socket.socket) -> None:
        """The other side makes a connection of its own for it."""
        number = next(self._numbers)
        self._connections[number] = connection
        self._send(OPEN, number)
        self._forward_from(number)

    def serve(self, port: int = 0) -> None:
        """Until the other side is gone. What it offers is connected to this port of our loopback."""
        try:
            while True:
                kind, number, size = _HEADER.unpack(self._read(_HEADER.size))
                data = self._read(size)
                try:
                    self._handle(kind, number, data, port)
                except (OSError, KeyError):
                    self._abort(number)
                    self._send(ABORT, number)
        except (EOFError, OSError, ValueError):
            for number in list(self._connections):
                self._abort(number)

    def _handle(self, kind: int, number: int, data: bytes, port: int) -> None:
        if kind == OPEN:
            if number in self._connections or len(self._connections) >= MAX_CONNECTIONS:
                raise ConnectionRefusedError
            self._connections[number] = socket.create_connection(("127.0.0.1", port))
            self._forward_from(number)
        elif kind == DATA:
            self._connections[number].sendall(data)
        elif kind == END:
            self._connections[number].shutdown(socket.SHUT_WR)
            self._end_one_way(number)
        else:
            self._abort(number)

    def _forward_from(self, number: int) -> None:
        connection = self._connections[number]
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def forward() -> None:
            with contextlib.suppress(OSError):
                for data in iter(lambda: connection.recv(0xFFFF), b""):
                    self._send(DATA, number, data)
            self._send(END, number)
            self._end_one_way(number)

        threading.Thread(target=forward, daemon=True).start()

    def _end_one_way(self, number: int) -> None:
        with self._closing:
            self._half_closed ^= {number}
            if number in self._half_closed:
                return
        self._abort(number)

    def _abort(self, number: int) -> None:
        with contextlib.suppress(KeyError, OSError), self._connections.pop(number) as connection:
            connection.shutdown(socket.SHUT_RDWR)

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            chunk = self._incoming.read(size - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return data

    def _send(self, kind: int, number: int, data: bytes = b"") -> None:
        message = _HEADER.pack(kind, number, len(data)) + data
        with self._sending, contextlib.suppress(OSError, ValueError):
            while message:
                message = message[self._outgoing.write(message) :]


def main(port: int) -> None:
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", port))
    listener.listen(64)
    with open(0, "rb", 0) as incoming, open(1, "wb", 0) as outgoing:
        outgoing.write(READY)
        relay = Relay(incoming, outgoing)

        def accept() -> None:
            while True:
                relay.offer(listener.accept()[0])

        threading.Thread(target=accept, daemon=True).start()
        relay.serve()


if __name__ == "__main__":
    main(int(sys.argv[1]))
