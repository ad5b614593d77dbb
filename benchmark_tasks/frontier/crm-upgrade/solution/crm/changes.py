"""Contacts' versions, and the feed of them."""

from .db import select, update
from .rules import whole_number


def record(db, contact_id, version):
    db.execute("REPLACE INTO changes (id, version) VALUES (?, ?)", [contact_id, version])


def revise(db, contact, fields, always=False):
    if always or contact != contact | fields:
        contact = update(db, "contacts", contact["id"], {**fields, "version": contact["version"] + 1})
        record(db, contact["id"], contact["version"])
    return contact


def list_changes(db, request):
    after = whole_number("after", request.query.get("after", "0"))
    return 200, {"items": select(db, "SELECT * FROM changes WHERE seq > ? ORDER BY seq", [after])}


ROUTES = {"GET /changes": list_changes}
