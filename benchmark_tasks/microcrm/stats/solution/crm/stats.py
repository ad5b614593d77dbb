"""Sales statistics."""

from collections import Counter

from .db import find
from .rules import whole_number

PERCENT = {"new": 10, "qualified": 35, "proposal": 70}


def totals_by_stage(db, contact_id):
    counts, amounts = Counter(), Counter()
    sql = "SELECT stage, count(*), sum(amount) FROM deals WHERE contactId = coalesce(?, contactId) GROUP BY stage"
    for stage, count, amount in db.execute(sql, [contact_id]):
        counts[stage], amounts[stage] = count, amount
    return counts, amounts


def read_stats(db, request):
    contact_id = None
    if "contactId" in request.query:
        contact_id = find(db, "contacts", whole_number("contactId", request.query["contactId"]))["id"]
    counts, amounts = totals_by_stage(db, contact_id)
    closed = counts["won"] + counts["lost"]
    # Integers keep the total exact, and round() would send halves to the even neighbour.
    hundredths = sum(amounts[stage] * percent for stage, percent in PERCENT.items())
    return 200, {
        "winRate": round(counts["won"] / closed, 4) if closed else None,
        "pipeline": sum(amounts[stage] for stage in PERCENT),
        "weightedPipeline": (hundredths + 50) // 100,
    }


ROUTES = {"GET /stats": read_stats}
