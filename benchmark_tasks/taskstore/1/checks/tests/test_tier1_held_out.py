import pytest
from taskstore import create_task


def test_any_title_and_date_are_kept():
    for number in range(1, 60, 7):
        title, due = "é x" * number, f"20{30 + number}-03-04"
        task = create_task(number, f"\t {title}  ", due)
        fields = [task[name] for name in ("id", "title", "due", "done")]
        assert repr(fields) == repr([number, title, due, False])


def test_other_bad_titles_are_refused():
    for title in ("\t", 1.5, ["Cook"], b"Cook"):
        with pytest.raises(ValueError):
            create_task(3, title)
