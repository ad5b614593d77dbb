"""SQLite storage. Table and column names come from our code, never from a request."""

import sqlite3

from .web import ApiError

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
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
);
"""


def connect(path):
    """A connection that commits each statement as it runs."""
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.executescript(SCHEMA)
    return db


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
