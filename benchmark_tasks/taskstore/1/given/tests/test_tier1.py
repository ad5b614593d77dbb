import pytest
from taskstore import create_task


def test_a_new_task_is_not_done(same):
    task = create_task(7, "Water the plants")
    same(
        [task["id"], task["title"], task["due"], task["done"]],
        [7, "Water the plants", None, False],
    )


def test_a_task_may_have_a_due_date(same):
    same(create_task(1, "Pay the rent", due="2030-02-01")["due"], "2030-02-01")


def test_the_title_is_trimmed(same):
    same(create_task(1, " \tBuy  milk\n")["title"], "Buy  milk")


def test_a_title_must_be_text_that_is_not_blank():
    for title in ("", "  \n", None, 42):
        with pytest.raises(ValueError):
            create_task(1, title)
