"""Every route of the service."""

from . import contacts, deals, search
from .idempotency import idempotent

ROUTES = contacts.ROUTES | deals.ROUTES | search.ROUTES
ROUTES |= {pattern: idempotent(ROUTES[pattern]) for pattern in ("POST /contacts", "POST /contacts/{id}/deals")}
