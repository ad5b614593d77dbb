"""Every route of the service."""

from . import contacts, deals, search, stats

ROUTES = contacts.ROUTES | deals.ROUTES | search.ROUTES | stats.ROUTES
