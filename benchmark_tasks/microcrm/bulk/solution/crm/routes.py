"""Every route of the service."""

from . import bulk, contacts, deals, search

ROUTES = bulk.ROUTES | contacts.ROUTES | deals.ROUTES | search.ROUTES
