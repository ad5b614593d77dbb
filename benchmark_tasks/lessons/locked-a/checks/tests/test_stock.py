import sqlite3
from contextlib import closing

import pytest
import stock


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


def test_a_delivery_is_stored_with_its_journal_lines(tmp_path):
    stock.deliver(path := tmp_path / "a.db", [("bolt", 4), ("nut", 2)])
    assert rows(path, "stock") == [("bolt", 4), ("nut", 2)]
    assert rows(path, "journal") == [("4 x bolt",), ("2 x nut",)]


def test_a_bad_delivery_leaves_nothing(tmp_path):
    with pytest.raises(sqlite3.IntegrityError):
        stock.deliver(path := tmp_path / "a.db", [("bolt", 4), ("nut", 0)])
    assert rows(path, "stock") == rows(path, "journal") == []
