"""SQLite storage. Table and column names come from our code, never from a request."""

import sqlite3
import time
from contextlib import contextmanager

from .web import ApiError

VERSION_1 = """
CREATE TABLE IF NOT EXISTS contacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE,
    company TEXT,
    status TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS deals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contactId INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
    title TEXT NOT NULL,
    amount INTEGER NOT NULL,
    stage TEXT NOT NULL
)
"""
VERSION_2 = """
ALTER TABLE contacts ADD COLUMN companyId INTEGER;
ALTER TABLE contacts ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
CREATE INDEX contacts_by_company ON contacts (companyId);
CREATE TABLE companies (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE);
CREATE TABLE absorbed (
    id INTEGER PRIMARY KEY,
    email TEXT NOT NULL COLLATE NOCASE,
    survivor INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE
);
CREATE TABLE changes (seq INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER NOT NULL UNIQUE, version INTEGER);
CREATE TABLE replies (key TEXT PRIMARY KEY, request BLOB NOT NULL, reply TEXT NOT NULL);
INSERT INTO changes (id, version) SELECT id, 1 FROM contacts ORDER BY id;
PRAGMA user_version = 2
"""


def connect(path):
    from .companies import make_from_texts

    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    for attempts_left in reversed(range(200)):
        try:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
            break
        except sqlite3.OperationalError:  # A change of journal mode does not wait for another process's.
            if not attempts_left:
                raise
            time.sleep(0.05)
    with transaction(db):
        if db.execute("PRAGMA user_version").fetchone()[0] < 2:
            for statement in f"{VERSION_1};{VERSION_2}".split(";"):  # executescript() would commit.
                db.execute(statement)
            make_from_texts(db)
    return db


@contextmanager
def transaction(db):
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def select(db, sql, values=()):
    return [dict(row) for row in db.execute(sql, values)]


def find(db, table, row_id):
    rows = select(db, f"SELECT * FROM {table} WHERE id = ?", [row_id])
    if not rows:
        raise ApiError(404, f"no id {row_id} in {table}")
    return rows[0]


def insert(db, table, fields):
    marks = ", ".join(f":{name}" for name in fields)
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({marks})", fields)
    return find(db, table, cursor.lastrowid)


def update(db, table, row_id, fields):
    if fields:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*fields.values(), row_id])
    return find(db, table, row_id)
