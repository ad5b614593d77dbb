"""Creating, reading, changing, merging and deleting contacts."""

from .changes import record, revise
from .companies import company_fields, drop_empty
from .db import find, insert, select
from .rules import EMAIL, OPTIONAL_TEXT, TEXT, all_fields, one_of, sent_fields
from .web import ApiError

STATUSES = ("customer", "former", "lead")
RULES = {"name": TEXT, "email": EMAIL, "company": OPTIONAL_TEXT, "status": one_of(STATUSES)}
HOLDERS = "SELECT id, email FROM contacts UNION ALL SELECT survivor, email FROM absorbed"


def survivor_of(db, contact_id):
    rows = select(db, "SELECT survivor FROM absorbed WHERE id = ?", [contact_id])
    return rows[0]["survivor"] if rows else contact_id


def current(db, request):
    contact = find(db, "contacts", request.id)
    if request.headers.get("If-Match") not in (None, str(contact["version"])):
        raise ApiError(412, "the contact has changed")
    return contact


def stored_fields(db, fields, owner=None):
    if select(db, f"SELECT id FROM ({HOLDERS}) WHERE email = ? AND id IS NOT ?", [fields.get("email"), owner]):
        raise ApiError(409, "another contact has this email")
    return fields | company_fields(db, fields["company"]) if "company" in fields else fields


def create_contact(db, request):
    contact = insert(db, "contacts", stored_fields(db, all_fields({"status": "lead", **request.json()}, RULES)))
    record(db, contact["id"], 1)
    return 201, contact


def read_contact(db, request):
    return 200, find(db, "contacts", request.id)


def update_contact(db, request):
    contact = current(db, request)
    contact = revise(db, contact, stored_fields(db, sent_fields(request.json(), RULES), owner=request.id))
    drop_empty(db)
    return 200, contact


def end(db, contact):
    db.execute("DELETE FROM contacts WHERE id = ?", [contact["id"]])
    record(db, contact["id"], None)


def delete_contact(db, request):
    end(db, current(db, request))
    drop_empty(db)
    return 204, None


def merge_contact(db, request):
    contact, other_id = current(db, request), request.json().get("from")
    if type(other_id) is not int:
        raise ApiError(400, "from must be an integer")
    other = find(db, "contacts", survivor_of(db, other_id if abs(other_id) < 2**63 else 0))
    if other == contact:
        raise ApiError(409, "a contact cannot absorb itself")
    db.execute("UPDATE deals SET contactId = ? WHERE contactId = ?", [contact["id"], other["id"]])
    db.execute("UPDATE absorbed SET survivor = ? WHERE survivor = ?", [contact["id"], other["id"]])
    insert(db, "absorbed", {"id": other["id"], "email": other["email"], "survivor": contact["id"]})
    fields = company_fields(db, contact["company"] or other["company"])
    fields["status"] = min(contact["status"], other["status"], key=STATUSES.index)
    if other["id"] < contact["id"]:
        end(db, other)
    contact = revise(db, contact, fields, always=True)
    if other["id"] > contact["id"]:
        end(db, other)
    drop_empty(db)
    return 200, contact


ROUTES = {
    "POST /contacts": create_contact,
    "GET /contacts/{id}": read_contact,
    "PATCH /contacts/{id}": update_contact,
    "DELETE /contacts/{id}": delete_contact,
    "POST /contacts/{id}/merge": merge_contact,
}
