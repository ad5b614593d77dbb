"""Companies, which exist while they have contacts."""

from collections import Counter, defaultdict

from .changes import revise
from .db import find, insert, select, update
from .rules import TEXT, all_fields

COUNTED = "SELECT *, (SELECT count(*) FROM contacts WHERE companyId = companies.id) AS contacts FROM companies"


def tidy(text):
    return " ".join((text or "").split())


def company_fields(db, text):
    """A contact's two fields for the company of this name."""
    if not (name := tidy(text)):
        return {"company": None, "companyId": None}
    known = select(db, "SELECT * FROM companies WHERE name = ?", [name])
    company = known[0] if known else insert(db, "companies", {"name": name})
    return {"company": company["name"], "companyId": company["id"]}


def drop_empty(db):
    db.execute("DELETE FROM companies WHERE NOT EXISTS (SELECT 1 FROM contacts WHERE companyId = companies.id)")


def make_from_texts(db):
    contacts, spellings = select(db, "SELECT * FROM contacts ORDER BY id"), defaultdict(Counter)
    for name in (tidy(contact["company"]) for contact in contacts):
        spellings[name.encode().lower()][name] += 1
    for counts in spellings.values():
        company_fields(db, max(counts, key=counts.get))
    for contact in contacts:
        update(db, "contacts", contact["id"], company_fields(db, contact["company"]))


def list_companies(db, request):
    return 200, {"items": select(db, f"{COUNTED} ORDER BY id")}


def rename_company(db, request):
    find(db, "companies", request.id)
    name = tidy(all_fields(request.json(), {"name": TEXT})["name"])
    ids = [row["id"] for row in select(db, "SELECT id FROM companies WHERE id = ? OR name = ?", [request.id, name])]
    for contact in select(db, "SELECT * FROM contacts WHERE companyId IN (?, ?) ORDER BY id", [min(ids), max(ids)]):
        revise(db, contact, {"company": name, "companyId": min(ids)})
    drop_empty(db)
    update(db, "companies", min(ids), {"name": name})
    return 200, select(db, f"{COUNTED} WHERE id = ?", [min(ids)])[0]


ROUTES = {"GET /companies": list_companies, "PATCH /companies/{id}": rename_company}
