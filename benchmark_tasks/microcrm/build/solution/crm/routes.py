"""Every route of the service."""

from . import contacts, deals, search

ROUTES = contacts.ROUTES | deals.ROUTES | search.ROUTES
