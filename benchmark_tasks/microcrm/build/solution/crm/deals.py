"""Deals, each of which belongs to a contact."""

from .db import find, insert, select, update
from .rules import TEXT, all_fields, check, integer, one_of, sent_fields

STAGES = ("new", "qualified", "proposal", "won", "lost")
RULES = {"title": TEXT, "amount": integer(0, 1_000_000_000), "stage": one_of(STAGES)}


def create_deal(db, request):
    find(db, "contacts", request.id)
    fields = all_fields({"stage": "new", **request.json()}, RULES)
    return 201, insert(db, "deals", {"contactId": request.id, **fields})


def list_deals(db, request):
    find(db, "contacts", request.id)
    stage = request.query.get("stage")
    if stage is not None:
        check("stage", stage, RULES["stage"])
    sql = "SELECT * FROM deals WHERE contactId = ? AND stage = coalesce(?, stage) ORDER BY id"
    return 200, {"items": select(db, sql, [request.id, stage])}


def read_deal(db, request):
    return 200, find(db, "deals", request.id)


def update_deal(db, request):
    find(db, "deals", request.id)
    return 200, update(db, "deals", request.id, sent_fields(request.json(), RULES))


def summarise_deals(db, request):
    totals = "SELECT count(*) AS count, coalesce(sum(amount), 0) AS amount FROM deals"
    stages = {stage: select(db, f"{totals} WHERE stage = ?", [stage])[0] for stage in STAGES}
    return 200, {**select(db, totals)[0], "stages": stages}


ROUTES = {
    "POST /contacts/{id}/deals": create_deal,
    "GET /contacts/{id}/deals": list_deals,
    "GET /deals/summary": summarise_deals,
    "GET /deals/{id}": read_deal,
    "PATCH /deals/{id}": update_deal,
}
