"""JSON over HTTP. A route is a function `(db, request) -> (status, payload)`."""

import json
import re
import threading
import traceback
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl

# Longer numbers could overflow SQLite's integers.
NUMBER = "[0-9]{1,15}"


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status
        self.payload = {"error": message}


class Request:
    def __init__(self, target, headers, body):
        self.path, _, query = target.partition("?")
        self.query = dict(parse_qsl(query, keep_blank_values=True))
        self.headers = headers
        self.body = body
        self.id = None  # the number in place of {id} in the route

    def json(self):
        try:
            return require_object(json.loads(self.body))
        except ValueError:
            raise ApiError(400, "the body is not valid JSON") from None


def require_object(value):
    if not isinstance(value, dict):
        raise ApiError(400, "expected a JSON object")
    return value


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, port, routes, db):
        super().__init__(("127.0.0.1", port), Handler)
        self.routes = routes
        self.db = db
        self.lock = threading.Lock()

    def dispatch(self, method, request):
        for pattern, route in self.routes.items():
            if match := re.fullmatch(pattern.replace("{id}", f"({NUMBER})"), f"{method} {request.path}"):
                request.id = int(match[1]) if match.groups() else None
                with self.lock:  # all threads share one connection
                    return route(self.db, request)
        raise ApiError(404, "no such route")


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        status, payload = self.outcome()
        body = b"" if payload is None else json.dumps(payload).encode()
        self.send_response(status)
        if body:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def outcome(self):
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return self.server.dispatch(self.command, Request(self.path, self.headers, body))
        except ApiError as error:
            return error.status, error.payload
        except Exception:
            traceback.print_exc()
            return 500, {"error": "internal error"}
