"""Sends the messages that wait in an outbox."""

import sqlite3
from contextlib import closing


def connect(path):
    return closing(sqlite3.connect(path, timeout=0.5))


def queue(path, texts):
    with connect(path) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS outbox (id INTEGER PRIMARY KEY, text TEXT, sent INTEGER DEFAULT 0)"
        )
        database.executemany("INSERT INTO outbox (text) VALUES (?)", [(text,) for text in texts])


def waiting(path):
    with connect(path) as database:
        yield from database.execute("SELECT id, text FROM outbox WHERE NOT sent ORDER BY id")


def flush(path, send):
    for number, text in waiting(path):
        send(text)
        with connect(path) as database, database:
            database.execute("UPDATE outbox SET sent = 1 WHERE id = ?", (number,))


if __name__ == "__main__":
    queue("outbox.db", ["one", "two", "three"])
    flush("outbox.db", print)
