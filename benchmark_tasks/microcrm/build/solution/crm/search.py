"""Listing contacts, a page at a time."""

from .db import select
from .rules import check, integer, whole_number

# instr() has no wildcards, unlike LIKE.
MATCHES = "(instr(lower(name), lower(:q)) OR instr(lower(email), lower(:q)))"


def paging(query):
    limit = check("limit", whole_number("limit", query.get("limit", "20")), integer(1, 100))
    return {"limit": limit, "offset": whole_number("offset", query.get("offset", "0"))}


def list_contacts(db, request):
    values = {"q": request.query.get("q", ""), **paging(request.query)}
    source = f"FROM contacts WHERE {MATCHES}"
    items = select(db, f"SELECT * {source} ORDER BY id LIMIT :limit OFFSET :offset", values)
    (total,) = db.execute(f"SELECT count(*) {source}", values).fetchone()
    return 200, {"items": items, "total": total}


ROUTES = {"GET /contacts": list_contacts}
