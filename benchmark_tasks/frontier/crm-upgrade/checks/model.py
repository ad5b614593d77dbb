"""Version 2 of the service, in memory, for the requests that the tests make."""

import copy
import re
from collections import Counter

STATUSES = ["customer", "former", "lead"]


class Refused(Exception):
    """With the status, and for a batch the index."""


def require(condition, status):
    if not condition:
        raise Refused(status)


def tidy(text):
    return " ".join((text or "").split())


def folded(text):
    return tidy(text).encode().lower()


class Crm:
    def __init__(self, contacts=(), deals=(), last_contact=0, last_deal=0):
        self.contacts = {contact["id"]: dict(contact, version=1) for contact in contacts}
        self.deals = {deal["id"]: dict(deal) for deal in deals}
        self.last = Counter(contact=last_contact, deal=last_deal)
        self.companies, self.absorbed, self.changes, self.kept = {}, {}, {}, {}
        spellings = Counter(tidy(contact["company"]) for contact in contacts)
        for contact in self.contacts.values():
            same = (name for name in spellings if folded(name) == folded(contact["company"]))
            self._join(contact, max(same, key=spellings.get))
            self._record(contact["id"], 1)

    def send(self, method, path, body=None, version=None, key=None):
        """The status, and the body without an error's words."""
        key = None if method == "GET" else key
        if key in self.kept:
            request, reply = self.kept[key]
            return reply if request == [method, path, body] else [422, {}]
        before = copy.deepcopy(vars(self)) if path == "/batch" else vars(self)
        try:
            reply = self._batch(body["requests"]) if path == "/batch" else self._one(method, path, body, version)
        except Refused as refusal:
            vars(self).update(before)
            return [refusal.args[0], {"index": refusal.args[1]} if refusal.args[1:] else {}]
        if key:
            self.kept[key] = [method, path, body], reply
        return reply

    def _batch(self, requests):
        require(1 <= len(requests) <= 500, 400)
        replies = []
        for index, request in enumerate(requests):
            ids = {f"${n}": reply["body"]["id"] for n, reply in enumerate(replies) if "id" in (reply["body"] or {})}
            path = "/".join(str(ids.get(part, part)) for part in request["path"].split("/"))
            try:
                require("$" not in path, 400)
                status, body = self._one(request["method"], path, request.get("body"), request.get("ifMatch"))
            except Refused as refusal:
                raise Refused(refusal.args[0], index) from None
            replies.append({"status": status, "body": body})
        return [200, {"replies": replies}]

    def _one(self, method, path, body, version):
        before, self.merged = {number: dict(contact) for number, contact in self.contacts.items()}, None
        kind, number, rest = re.fullmatch(r"/(\w+)(?:/|\?\w+=)?(\d*)/?(\w*)", path).groups()
        if kind == "contacts" and number and "?" not in path:
            contact = self._contact(int(number))
            require(version in (None, contact["version"]) or method == "GET" or rest == "deals", 412)
            status, reply = getattr(self, f"_{method.lower()}_{rest or 'contact'}")(contact, body)
        else:
            status, reply = getattr(self, f"_{method.lower()}_{kind}")(int(number or 0), body)
        for number in sorted(before.keys() | self.contacts.keys()):
            if (contact := self.contacts.get(number)) is None:
                self._record(number, None)
            elif contact != before.get(number) or contact is self.merged:
                contact["version"] += 1
                self._record(number, contact["version"])
        used = {contact["companyId"] for contact in self.contacts.values()}
        self.companies = {number: name for number, name in self.companies.items() if number in used}
        return [status, copy.deepcopy(reply)]

    def _next(self, kind):
        self.last[kind] += 1
        return self.last[kind]

    def _record(self, number, version):
        self.changes.pop(number, None)
        self.changes[number] = {"seq": self._next("seq"), "id": number, "version": version}

    def _contact(self, number):
        while number in self.absorbed:
            number = self.absorbed[number][0]
        require(number in self.contacts, 404)
        return self.contacts[number]

    def _same_company(self, text):
        return next((number for number, name in self.companies.items() if folded(name) == folded(text)), None)

    def _join(self, contact, text):
        number = self._same_company(text)
        if number is None and tidy(text):
            self.companies[number := self._next("company")] = tidy(text)
        contact.update(companyId=number, company=self.companies.get(number))

    def _fill(self, contact, body):
        require(body.get("status", "lead") in STATUSES, 400)
        held = [*self.absorbed.values(), *((each["id"], each["email"]) for each in self.contacts.values())]
        holders = {number for number, email in held if folded(email) == folded(body.get("email"))}
        require(holders <= {contact.get("id")}, 409)
        contact.update(body)
        self._join(contact, contact["company"])
        return contact

    def _post_contacts(self, _, body):
        contact = self._fill({"company": None, "status": "lead", "version": 0}, body)
        contact["id"] = self._next("contact")
        return 201, self.contacts.setdefault(contact["id"], contact)

    def _get_contacts(self, limit, _):
        return 200, {"items": list(self.contacts.values())[:limit], "total": len(self.contacts)}

    def _get_contact(self, contact, _):
        return 200, contact

    def _patch_contact(self, contact, body):
        return 200, self._fill(contact, body)

    def _delete_contact(self, contact, _):
        del self.contacts[contact["id"]]
        self.absorbed = {number: held for number, held in self.absorbed.items() if held[0] != contact["id"]}
        self.deals = {number: deal for number, deal in self.deals.items() if deal["contactId"] != contact["id"]}
        return 204, None

    def _post_merge(self, contact, body):
        require(type(body["from"]) is int, 400)
        other = self._contact(body["from"])
        require(other is not contact, 409)
        for deal in self._get_deals(other, None)[1]["items"]:
            deal["contactId"] = contact["id"]
        self.absorbed[other["id"]] = other["id"], other["email"]
        self.absorbed |= {n: (contact["id"], email) for n, (by, email) in self.absorbed.items() if by == other["id"]}
        self._join(contact, contact["company"] or other["company"])
        contact["status"] = min(contact["status"], other["status"], key=STATUSES.index)
        del self.contacts[other["id"]]
        self.merged = contact
        return 200, contact

    def _post_deals(self, contact, body):
        deal = {"id": self._next("deal"), "contactId": contact["id"], "stage": "new", **body}
        return 201, self.deals.setdefault(deal["id"], deal)

    def _get_deals(self, contact, _):
        return 200, {"items": [deal for deal in self.deals.values() if deal["contactId"] == contact["id"]]}

    def _get_companies(self, *_):
        sizes = Counter(contact["companyId"] for contact in self.contacts.values())
        return 200, {"items": [{"id": n, "name": name, "contacts": sizes[n]} for n, name in self.companies.items()]}

    def _patch_companies(self, number, body):
        require(number in self.companies, 404)
        require(name := tidy(body["name"]), 400)
        numbers = {number, self._same_company(name) or number}
        members = [contact for contact in self.contacts.values() if contact["companyId"] in numbers]
        self.companies[min(numbers)] = name
        for contact in members:
            contact.update(companyId=min(numbers), company=name)
        return 200, {"id": min(numbers), "name": name, "contacts": len(members)}

    def _get_changes(self, after, _):
        return 200, {"items": [change for change in self.changes.values() if change["seq"] > after]}
