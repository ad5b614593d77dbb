"""What a request must get past before any route sees it."""

import base64
import secrets
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY = 256 << 10


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope.get("method")) if scope["type"] != "lifespan" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers, method: str | None) -> JSONResponse | None:
        if not secrets.compare_digest(_presented(headers, method), self.token):
            browser = "html" in headers.get("accept", "")
            scheme = 'Basic realm="any name, and the token as the password"' if browser else "Bearer"
            problem = {"detail": "send the header 'Authorization: Bearer TOKEN'"}
            return JSONResponse(problem, 401, {"WWW-Authenticate": scheme})
        if "transfer-encoding" in headers:
            return JSONResponse({"detail": "send the body with a Content-Length"}, 411)
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return JSONResponse({"detail": f"the body is larger than the limit of {MAX_BODY >> 10} kB"}, 413)
        return None


def _presented(headers: Headers, method: str | None) -> bytes:
    """A browser can only send the token as a password. It then repeats that to any page's request, so it only reads."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic" and method == "GET":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
