"""A small CRM: contacts and their deals, over HTTP."""
