import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from pytest_codebench.environment import proxy
from pytest_codebench.environment.sockets import serving

HOSTS = ("pypi.test", "*.docs.test", "192.0.2.0/24")


@pytest.mark.parametrize("host", ["pypi.test", "a.b.docs.test", "192.0.2.7"])
def test_listed_hosts_are_allowed(host):
    assert proxy.is_allowed(host, HOSTS)


@pytest.mark.parametrize("host", ["a.pypi.test", "docs.test", "xdocs.test", "pypi.test.other", "192.0.3.7", ""])
def test_others_are_not(host):
    assert not proxy.is_allowed(host, HOSTS)


@pytest.fixture
def ports(monkeypatch):
    """Of a proxy that allows every host, and of a server that repeats what it is sent."""

    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + self.rfile.read(int(self.headers["content-length"])))

    monkeypatch.setenv("no_proxy", "*")
    listener, everywhere = socket.create_server(("127.0.0.1", 0)), proxy.Proxy(lambda host: None)
    everywhere.hosts = ("*", "127.0.0.1")
    with serving(listener, everywhere.serve), ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield listener.getsockname()[1], server.server_port
        server.shutdown()


def post(ports, host):
    with httpx.Client(proxy=f"http://127.0.0.1:{ports[0]}", trust_env=False) as client:
        return client.post(f"http://{host}:{ports[1]}/", content=b"x" * 200_000)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_this_machine_is_never_reached(ports, host):
    assert post(ports, host).status_code == 403


def test_requests_and_tunnels_go_through(ports, monkeypatch):
    monkeypatch.setattr(proxy, "_is_this_machine", lambda address: False)
    assert post(ports, "127.0.0.1").content == b"x" * 200_000
    with socket.create_connection(("127.0.0.1", ports[0])) as peer:
        peer.sendall(b"CONNECT 127.0.0.1:%d HTTP/1.0\r\n\r\nPOST / HTTP/1.0\r\ncontent-length: 2\r\n\r\nhi" % ports[1])
        assert peer.makefile("rb").read().endswith(b"established\r\n\r\nHTTP/1.0 200 OK\r\n\r\nhi")
