"""Creating many contacts at once: all of them or none."""

from .contacts import add_contact
from .rules import check
from .web import ApiError, require_object

BATCH = (lambda value: isinstance(value, list) and 1 <= len(value) <= 100, "a list of 1 to 100 entries")


def add_entry(db, index, entry):
    try:
        return add_contact(db, require_object(entry))
    except ApiError as error:
        error.payload["index"] = index
        raise


def create_contacts(db, request):
    entries = check("contacts", request.json().get("contacts"), BATCH)
    db.execute("BEGIN")
    with db:  # commits, or rolls back on an exception
        return 201, {"items": [add_entry(db, index, entry) for index, entry in enumerate(entries)]}


ROUTES = {"POST /contacts/bulk": create_contacts}
