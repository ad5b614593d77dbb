"""Safe retries: a request that repeats an Idempotency-Key gets the first response again."""

import json

from .db import insert, select
from .web import ApiError


def idempotent(route):
    def handle(db, request):
        key = request.headers.get("Idempotency-Key")
        if key is None:
            return route(db, request)
        fingerprint = json.dumps([request.path, request.json()], sort_keys=True)
        if earlier := select(db, "SELECT * FROM responses WHERE key = ?", [key]):
            return replay(earlier[0], fingerprint)
        db.execute("BEGIN")
        with db:  # the new row and its key are stored together or not at all
            status, payload = route(db, request)
            response = json.dumps([status, payload])
            insert(db, "responses", {"key": key, "fingerprint": fingerprint, "response": response})
        return status, payload

    return handle


def replay(earlier, fingerprint):
    if earlier["fingerprint"] != fingerprint:
        raise ApiError(422, "this Idempotency-Key was used for a different request")
    return tuple(json.loads(earlier["response"]))
