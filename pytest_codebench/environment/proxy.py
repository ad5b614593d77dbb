"""An HTTP proxy on a sandbox's loopback: the only way out for a task that may reach some hosts and not others."""

import base64
import ipaddress
import socket
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import h11

from .sockets import pump

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Proxy:
    def __init__(self, on_refusal: Callable[[str], None]) -> None:
        self.hosts: Sequence[str] = ()
        """Names, `*.names`, addresses and ranges; or `*` for all."""
        self._on_refusal = on_refusal

    def serve(self, peer: socket.socket) -> None:
        client = h11.Connection(h11.SERVER)
        try:
            if isinstance(request := _next(client, peer), h11.Request):
                self._forward(request, client, peer)
        except PermissionError as error:
            _answer(peer, "403 Forbidden", str(error))
        except (OSError, ValueError, h11.ProtocolError) as error:
            _answer(peer, "502 Bad Gateway", str(error))

    def _forward(self, request: h11.Request, client: h11.Connection, peer: socket.socket) -> None:
        tunnels = request.method == b"CONNECT"
        url = urlsplit(f"//{request.target.decode()}" if tunnels else request.target.decode())
        host, port = (url.hostname or "").rstrip("."), url.port or 80
        if not is_allowed(host, self.hosts):
            self._on_refusal(host)
            raise PermissionError(f"the task does not allow the host {host}")
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        headers = [(name, value) for name, value in request.headers if not name.startswith((b"proxy-", b"connection"))]
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        upstream = _users_proxy("https" if tunnels else "http", host)
        if upstream and upstream.username:
            login = f"{unquote(upstream.username)}:{unquote(upstream.password or '')}"
            headers.append((b"proxy-authorization", b"Basic " + base64.b64encode(login.encode())))
        if upstream:
            target = authority if tunnels else f"http://{authority}{target}"
        with (
            socket.create_connection((upstream.hostname, upstream.port or 80), 30)
            if upstream
            else _dial(host, port) as far
        ):
            far.settimeout(None)
            sender = h11.Connection(h11.CLIENT)
            if tunnels and not upstream:
                peer.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                closing = [] if tunnels else [(b"connection", b"close")]
                far.sendall(sender.send(h11.Request(method=request.method, target=target, headers=headers + closing)))
            answering = pump(far.recv, peer.sendall, lambda: peer.shutdown(socket.SHUT_RDWR))
            if tunnels:
                far.sendall(client.trailing_data[0])
                pump(peer.recv, far.sendall, lambda: far.shutdown(socket.SHUT_WR))
            # Otherwise one request only, since a second could name another host.
            while not tunnels and sender.our_state is h11.SEND_BODY:
                far.sendall(sender.send(_next(client, peer)) or b"")
            answering.join()


def is_allowed(host: str, hosts: Sequence[str]) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        named = (each in ("*", host) or (each.startswith("*.") and host.endswith(each[1:])) for each in hosts)
        return host not in ("", "localhost") and any(named)
    return not _is_this_machine(address) and any(each == "*" or _holds(each, address) for each in hosts)


def _holds(entry: str, address: Address) -> bool:
    with suppress(ValueError):
        return address in ipaddress.ip_network(entry)
    return False


def _is_this_machine(address: Address) -> bool:
    """We connect from outside the container, where these are the user's own services and the cloud's metadata."""
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_link_local or address.is_unspecified


def _dial(host: str, port: int) -> socket.socket:
    addresses = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    failure: OSError = PermissionError(f"{host} is this machine")
    for address in addresses:
        try:
            if not _is_this_machine(ipaddress.ip_address(address)):
                return socket.create_connection((address, port), 30)
        except OSError as error:
            failure = error
    raise failure


def _users_proxy(scheme: str, host: str) -> Any:
    url = urllib.request.getproxies().get(scheme)
    return urlsplit(url if "//" in url else f"//{url}") if url and not urllib.request.proxy_bypass(host) else None


def _next(client: h11.Connection, peer: socket.socket) -> Any:
    while (event := client.next_event()) is h11.NEED_DATA:
        client.receive_data(peer.recv(1 << 16))
    return event


def _answer(peer: socket.socket, status: str, text: str) -> None:
    body = f"codebench: {text}\n".encode(errors="replace")
    peer.sendall(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)
