"""Seeded requests to real processes, against a model. A right service passes wherever the kills happen to land."""

import contextlib
import http.client
import json
import random
import re
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from model import Crm

VERSION_1 = """
PRAGMA journal_mode = WAL;
CREATE TABLE contacts (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE, company TEXT, status TEXT NOT NULL);
CREATE TABLE deals (id INTEGER PRIMARY KEY AUTOINCREMENT,
    contactId INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
    title TEXT NOT NULL, amount INTEGER NOT NULL, stage TEXT NOT NULL);
"""
COMPANIES = [None, " ", "Tea Shop", "tea  shop", " TEA\tSHOP", "tea shop ", "Mill", "MILL", "Café", "CAFÉ", "Inn"]
STATUSES = ["lead", "customer", "former"]
LOOKS = ["/contacts?limit=100", "/companies", "/changes"]


class Server:
    def __init__(self, python, database, log):
        self.log, self.port = log, None
        with log.open("wb") as output:
            arguments = "-u", "server.py", "--port", "0", "--db", str(database)
            self.process = python(*arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def ready(self):
        deadline = time.monotonic() + 30
        while not self.port:
            output = self.log.read_text(errors="replace")
            if announced := re.search(r"listening on http://127\.0\.0\.1:(\d+)\D", output):
                self.port = int(announced[1])
            assert self.process.poll() is None and time.monotonic() < deadline, f"no start: {output[-600:]}"
            time.sleep(0.003)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def send(self, method, path, body=None, version=None, key=None):
        headers = {name: str(value) for name, value in {"If-Match": version, "Idempotency-Key": key}.items() if value}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.ready().port, timeout=30)) as connection:
            connection.request(method, path, body and json.dumps(body).encode(), headers)
            response = connection.getresponse()
            reply = json.loads(response.read() or "null")
        if response.status >= 400:
            assert isinstance(reply.pop("error"), str)
        return [response.status, reply]


@pytest.fixture
def start(python, tmp_path):
    servers = []

    def start():
        servers.append(Server(python, tmp_path / "crm.db", tmp_path / f"{len(servers)}.log"))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


def old_file(folder, count):
    """Leaves a file of version 1, whose newest rows were deleted. Returns the model of it."""
    dice = random.Random(count)
    contacts = [
        {"id": n, "name": "Old", "email": f"{n}@example.com", "company": dice.choice(COMPANIES), "status": "lead"}
        for n in range(2, 2 * count, 2)
    ]
    owners = enumerate(dice.choices(contacts[:-1], k=9), 1)
    deals = [{"id": n, "contactId": owner["id"], "title": "Old", "amount": n, "stage": "won"} for n, owner in owners]
    with contextlib.closing(sqlite3.connect(folder / "crm.db")) as db, db:
        db.executescript(VERSION_1)
        db.executemany("INSERT INTO contacts VALUES (:id, :name, :email, :company, :status)", contacts)
        db.executemany("INSERT INTO deals VALUES (:id, :contactId, :title, :amount, :stage)", deals)
        db.execute("DELETE FROM contacts WHERE id = :id", contacts[-1])
        db.execute("DELETE FROM deals WHERE id = :id", deals[-1])
    return Crm(contacts[:-1], deals[:-1], contacts[-1]["id"], deals[-1]["id"])


def request(dice, model, kinds):
    def contact():
        return dice.choice([*model.contacts, *model.absorbed, dice.randint(1, 30)])

    fields = {"name": dice.choice("AB"), "email": f"{dice.choice('aAbBcdefghijkl')}@example.com"}
    fields |= {"company": dice.choice(COMPANIES), "status": dice.choice([*STATUSES * 4, "lost"])}
    version = dice.choice([None, None, None, 1, 2])
    kind, path = dice.choice(kinds), f"/contacts/{contact()}"
    if kind == "batch":
        parts = [request(dice, model, ["create", "change", "deal", "merge"]) for _ in range(dice.randint(1, 3))]
        entries = [{"method": method, "path": path, "body": body} for method, path, body, _ in parts]
        last = {"method": "PATCH", "path": f"/contacts/${dice.randint(0, 1)}", "body": {"company": fields["company"]}}
        return "POST", "/batch", {"requests": [*entries, last | ({"ifMatch": version} if version else {})]}, None
    return {
        "create": ("POST", "/contacts", fields, None),
        "change": ("PATCH", path, dict(dice.sample(list(fields.items()), dice.randint(1, 2))), version),
        "delete": ("DELETE", path, None, version),
        "deal": ("POST", f"{path}/deals", {"title": "New", "amount": 5}, None),
        "deals": ("GET", f"{path}/deals", None, None),
        "merge": ("POST", f"{path}/merge", {"from": dice.choice([*[contact()] * 9, True])}, version),
        "rename": ("PATCH", f"/companies/{dice.choice([*model.companies, 3])}", {"name": fields["company"]}, None),
        "changes": ("GET", f"/changes?after={max(0, model.last['seq'] - 3)}", None, None),
    }[kind]


def check(server, model, *arguments):
    reply = server.send(*arguments)
    if reply != model.send(*arguments):
        pytest.fail(f"{str(arguments)[:500]} wrongly gave {str(reply)[:500]}", pytrace=False)


def look(server, model):
    for path in LOOKS:
        check(server, model, "GET", path)


def wander(servers, model, kinds, count, keys=False):
    dice, sent = random.Random(kinds), []
    for _ in range(count):
        sent.append((*request(dice, model, kinds.split()), f"key-{dice.randrange(3 * count)}" if keys else None))
        check(dice.choice(servers), model, *(dice.choice(sent) if keys and dice.random() < 0.3 else sent[-1]))
    look(servers[0], model)


@pytest.mark.parametrize(
    "kinds",
    ["create change delete rename changes", "create create change change merge deal deals delete", "batch delete"],
    ids=["companies", "merges", "batches"],
)
def test_goal_requests(start, kinds):
    wander([start()], Crm(), kinds, 200)


def test_goal_upgrade(start, tmp_path):
    model, server = old_file(tmp_path, 25), start()
    look(server, model)
    wander([server], model, "create change deal deals", 30)
    server.kill()
    look(start(), model)


def test_goal_everything_on_two_processes(start, tmp_path):
    model = old_file(tmp_path, 12)
    wander([start(), start()], model, "create change change delete deal deals merge rename changes batch", 300, True)


def test_goal_kills_during_the_upgrade(start, tmp_path):
    model, log = old_file(tmp_path, 2500), tmp_path / "crm.db-wal"
    for delay in (0, 0.01, 0.03):
        server, deadline = start(), time.monotonic() + 2
        while not log.exists() and time.monotonic() < deadline:
            time.sleep(0.001)
        time.sleep(delay)
        server.kill()
    for server in [start(), start()]:
        look(server, model)


def test_goal_retries_at_the_same_moment(start):
    servers, model = [start(), start()], Crm()
    with ThreadPoolExecutor(4) as pool:
        for number in range(10):
            create = "POST", "/contacts", {"name": "A", "email": f"{number}@example.com"}, None, f"key-{number}"
            replies = [pool.submit(server.send, *create) for server in servers * 2]
            assert [reply.result() for reply in replies] == [model.send(*create)] * 4
            path = f"/contacts/{number + 1}"
            replies = [pool.submit(servers[n % 2].send, "PATCH", path, {"name": f"N{n}"}, 1) for n in range(4)]
            statuses = [reply.result()[0] for reply in replies]
            assert sorted(statuses) == [200, 412, 412, 412]
            model.send("PATCH", path, {"name": f"N{statuses.index(200)}"})
    look(servers[1], model)


def test_goal_kills_during_a_batch(start):
    survivor, model, size = start(), Crm(), 80
    for number, delay in enumerate([0.002, 0.01, 0.03]):
        bodies = [{"name": "A", "email": f"{number}-{n}@example.com", "company": f"C{n % 7}"} for n in range(size)]
        entries = [{"method": "POST", "path": "/contacts", "body": body} for body in bodies]
        batch, victim = ("POST", "/batch", {"requests": entries}, None, f"key-{number}"), start().ready()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(victim.send, *batch)
            time.sleep(delay)
            victim.kill()
        assert survivor.send("GET", "/contacts")[1]["total"] in (number * size, (number + 1) * size)
        check(survivor, model, *batch)
    look(survivor, model)


def test_version_1_still_works(start):
    server = start()
    _, contact = server.send("POST", "/contacts", {"name": "100%", "email": "a@example.com"})
    assert server.send("POST", "/contacts", {"name": "B", "email": "A@example.com"})[0] == 409
    assert server.send("POST", "/contacts", {"name": " ", "email": "b@example.com"})[0] == 400
    assert server.send("GET", "/contacts?q=0%25") == [200, {"items": [contact], "total": 1}]
    _, deal = server.send("POST", "/contacts/1/deals", {"title": "T", "amount": 7})
    assert server.send("PATCH", "/deals/1", {"stage": "won"}) == [200, deal | {"stage": "won"}]
    assert server.send("GET", "/deals/summary")[1]["stages"]["won"] == {"count": 1, "amount": 7}
    assert [server.send(method, "/contacts/1")[0] for method in ("PUT", "DELETE", "GET")] == [404, 204, 404]
    assert server.send("GET", "/deals/1")[0] == 404
