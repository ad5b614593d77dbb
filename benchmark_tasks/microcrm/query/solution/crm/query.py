"""The filters and orders of the contact list, as SQL."""

from .contacts import STATUSES
from .deals import STAGES
from .rules import check, one_of

FILTERS = {
    "status": "instr(',' || :status || ',', ',' || status || ',')",
    "company": "company = :company COLLATE NOCASE",
    "dealStage": "id IN (SELECT contactId FROM deals WHERE stage = :dealStage)",
}
SORTS = ("id", "-id", "name", "-name", "company", "-company")


def conditions(query):
    """One condition for each filter in the query, with a placeholder of the same name."""
    if "status" in query:
        for status in query["status"].split(","):
            check("status", status, one_of(STATUSES))
    if "dealStage" in query:
        check("dealStage", query["dealStage"], one_of(STAGES))
    return [condition for name, condition in FILTERS.items() if name in query]


def order(query):
    sort = check("sort", query.get("sort", "id"), one_of(SORTS))
    column = sort.removeprefix("-")
    direction = "DESC" if sort.startswith("-") else "ASC"
    return f"{column} IS NULL, {column} COLLATE NOCASE {direction}, id"
