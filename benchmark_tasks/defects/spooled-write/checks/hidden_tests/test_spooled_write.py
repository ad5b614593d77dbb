"""Values are compared by repr, which an object that equals everything does not match."""

import pytest
from boltons.ioutils import SpooledStringIO


def test_fixed_write_returns_each_length():
    with SpooledStringIO() as spool:
        assert repr([spool.write(text) for text in ("abc", "de\n\n", "")]) == "[3, 4, 0]"


def test_fixed_write_counts_characters_not_bytes():
    with SpooledStringIO() as spool:
        assert repr(spool.write("é東🙂")) == "3"


def test_fixed_write_counts_during_and_after_rollover():
    with SpooledStringIO(max_size=8) as spool:
        assert repr([spool.write(text) for text in ("ab", "0123456789", "é")]) == "[2, 10, 1]"


def test_the_position_counts_characters():
    with SpooledStringIO() as spool:
        spool.write("é東")
        spool.write("abc")
        assert repr(spool.tell()) == "5"


def test_writing_goes_on_at_the_end_after_getvalue():
    with SpooledStringIO() as spool:
        spool.write("one é ")
        spool.getvalue()
        spool.writelines(["two ", "three"])
        assert repr(spool.getvalue()) == "'one é two three'"


def test_rollover_is_decided_in_bytes_and_keeps_the_text():
    with SpooledStringIO(max_size=8) as spool:
        spool.write("東京")
        assert spool._rolled is False
        spool.write("東")
        assert spool._rolled is True
        assert repr(spool.getvalue()) == "'東京東'"


def test_bytes_are_refused():
    with SpooledStringIO() as spool, pytest.raises(TypeError):
        spool.write(b"abc")


def test_a_closed_file_is_refused():
    spool = SpooledStringIO()
    spool.close()
    with pytest.raises(ValueError):
        spool.write("")
