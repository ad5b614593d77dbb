import sqlite3
from contextlib import closing

import outbox
import pytest


def unsent(path):
    with closing(sqlite3.connect(path)) as database:
        return [text for (text,) in database.execute("SELECT text FROM outbox WHERE NOT sent ORDER BY id")]


def test_each_message_is_sent_once_and_in_order(tmp_path):
    outbox.queue(path := tmp_path / "a.db", ["a", "b", "c"])
    sent = []
    outbox.flush(path, sent.append)
    outbox.flush(path, sent.append)
    assert (sent, unsent(path)) == (["a", "b", "c"], [])


def test_a_message_is_marked_before_the_next_is_sent_and_a_failed_one_waits(tmp_path):
    outbox.queue(path := tmp_path / "a.db", ["a", "b", "c"])
    seen = []

    def send(text):
        seen.append(unsent(path))
        if text == "b":
            raise ConnectionError

    with pytest.raises(ConnectionError):
        outbox.flush(path, send)
    assert (seen, unsent(path)) == ([["a", "b", "c"], ["b", "c"]], ["b", "c"])
