"""Deliveries to a stock room, with a journal."""

import sqlite3
from contextlib import closing

SCHEMA = """
CREATE TABLE IF NOT EXISTS stock (item TEXT PRIMARY KEY, count INTEGER NOT NULL CHECK (count > 0));
CREATE TABLE IF NOT EXISTS journal (line TEXT NOT NULL);
"""


def connect(path):
    database = sqlite3.connect(path, timeout=0.5)
    database.executescript(SCHEMA)
    return database


def note(path, line):
    with closing(connect(path)) as database, database:
        database.execute("INSERT INTO journal VALUES (?)", (line,))


def deliver(path, items):
    with closing(connect(path)) as database, database:
        for item, count in items:
            database.execute("INSERT INTO stock VALUES (?, ?)", (item, count))
            note(path, f"{count} x {item}")


if __name__ == "__main__":
    deliver("stock.db", [("bolt", 40), ("nut", 25)])
