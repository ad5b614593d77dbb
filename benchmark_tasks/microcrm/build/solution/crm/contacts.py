"""Creating, reading, changing and deleting one contact."""

from .db import find, insert, select, update
from .rules import EMAIL, OPTIONAL_TEXT, TEXT, all_fields, one_of, sent_fields
from .web import ApiError

STATUSES = ("lead", "customer", "former")
RULES = {"name": TEXT, "email": EMAIL, "company": OPTIONAL_TEXT, "status": one_of(STATUSES)}


def require_free_email(db, email, owner=None):
    if select(db, "SELECT id FROM contacts WHERE email = ? AND id IS NOT ?", [email, owner]):
        raise ApiError(409, "another contact has this email")


def add_contact(db, body):
    fields = all_fields({"status": "lead", **body}, RULES)
    require_free_email(db, fields["email"])
    return insert(db, "contacts", fields)


def create_contact(db, request):
    return 201, add_contact(db, request.json())


def read_contact(db, request):
    return 200, find(db, "contacts", request.id)


def update_contact(db, request):
    find(db, "contacts", request.id)
    fields = sent_fields(request.json(), RULES)
    if "email" in fields:
        require_free_email(db, fields["email"], owner=request.id)
    return 200, update(db, "contacts", request.id, fields)


def delete_contact(db, request):
    find(db, "contacts", request.id)
    db.execute("DELETE FROM contacts WHERE id = ?", [request.id])
    return 204, None


ROUTES = {
    "POST /contacts": create_contact,
    "GET /contacts/{id}": read_contact,
    "PATCH /contacts/{id}": update_contact,
    "DELETE /contacts/{id}": delete_contact,
}
