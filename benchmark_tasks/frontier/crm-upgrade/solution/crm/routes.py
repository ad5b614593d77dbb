"""Every route of the service, and what holds for all of them: one transaction, retries and batches."""

import json
import re

from . import changes, companies, contacts, deals, search
from .db import select, transaction
from .web import NUMBER, ApiError, Request

MAX_BATCH = 500


def route(db, method, request):
    for pattern, function in PLAIN.items():
        if match := re.fullmatch(pattern.replace("{id}", f"({NUMBER})"), f"{method} {request.path}"):
            request.id = int(match[1]) if match.groups() else None
            if request.path.startswith("/contacts/"):
                request.id = contacts.survivor_of(db, request.id)
            return function(db, request)
    raise ApiError(404, "no such route")


def run_batch(db, request):
    entries, replies = request.json().get("requests"), []
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_BATCH:
        raise ApiError(400, f"requests must be a list of 1 to {MAX_BATCH}")

    def earlier_id(match):
        try:
            return str(replies[int(match[1])]["body"]["id"])
        except (LookupError, TypeError):
            raise ApiError(400, f"{match[0]} has no id") from None

    for index, entry in enumerate(entries):
        try:
            if not isinstance(entry, dict) or not isinstance(entry.get("path"), str) or entry["path"] == "/batch":
                raise ApiError(400, "this is no request for a batch")
            headers = {"If-Match": str(entry["ifMatch"])} if "ifMatch" in entry else {}
            inner = Request(re.sub(r"\$(\d+)", earlier_id, entry["path"]), headers, json.dumps(entry.get("body")))
            status, body = route(db, entry.get("method"), inner)
        except ApiError as error:
            error.payload["index"] = index
            raise
        replies.append({"status": status, "body": body})
    return 200, {"replies": replies}


def answer(method):
    def once(db, request):
        key = request.headers.get("Idempotency-Key") if method != "GET" else None
        sent = f"{method} {request.path} ".encode() + request.body
        with transaction(db):
            for kept in select(db, "SELECT * FROM replies WHERE key = ?", [key]):
                if kept["request"] != sent:
                    raise ApiError(422, "this key was used for another request")
                return json.loads(kept["reply"])
            reply = route(db, method, request)
            if key is not None:
                db.execute("INSERT INTO replies VALUES (?, ?, ?)", [key, sent, json.dumps(reply)])
            return reply

    return once


PLAIN = contacts.ROUTES | deals.ROUTES | search.ROUTES | companies.ROUTES | changes.ROUTES | {"POST /batch": run_batch}
ROUTES = {f"{method} .*": answer(method) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")}
