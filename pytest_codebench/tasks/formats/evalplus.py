"""EvalPlus: a function must give the canonical solution's result for each of a row's inputs."""

import json
from typing import Any

from pydantic import Field

from .functions import check_script, classes_in
from .rows import Foreign, template

_SHAPES = {
    "t": "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 744 809",
    "lt": "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780",
    "tt": "259 401 445",
    "T": "580 615 791",
    "lt,": "75 413 444 753",
    "t,": "250 307 405 446 617 720 763 808",
    ",t": "106 750",
    "t?": "278",
    "ls": "115",
    "dt,": "722",
    "f,c": "124",
    "c": "252",
}
"""What MBPP+'s arguments were before they became JSON, by task. The last shape stands for all further arguments.

t is a tuple, l a list, d a dict and s a set. T is tuples all the way down, and ? a tuple if it is a list.
f is a float and c a complex number.
"""
_MBPP_ORACLES = {
    "set": "similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum intersection_array "
    "find_dissimilar Diff",
    "found": "check_str text_match_three text_starta_endb",
    "anything": "are_equivalent",
    "or zero": "sum_div",
    "pyramid": "surface_Area",
    "padded digits": "digit_distance_nums",
}
"""The functions for which EvalPlus takes more than one answer."""


class Inputs(Foreign, frozen=True):
    task_id: str = ""
    entry_point: str
    base_input: list[list[Any]] = []
    plus_input: list[list[Any]] | dict[str, Any] | None = None
    """Some rows have {} for none."""
    atol: float | None = Field(None, ge=0)


def has_inputs(row: dict[str, Any]) -> bool:
    return bool(row.get("base_input") or row.get("plus_input"))


def grading(row: Inputs, reference: str) -> dict[str, Any]:
    """The keys of its task that grade it."""
    data_set, _, number = row.task_id.partition("/")
    if data_set.lower() == "mbpp":
        oracle, shapes = _key_of(row.entry_point, _MBPP_ORACLES), _key_of(number, _SHAPES)
    else:
        oracle, shapes = "root" if row.entry_point == "find_zero" else "", ""
    arguments = (row.entry_point, reference, row.atol or 0, oracle, shapes.split(","), classes_in(reference))
    inputs = json.dumps({"base": row.base_input, "plus": row.plus_input or []})
    return {
        "checks": {"files": {".codebench-inputs.json": inputs}},
        "verify": {"python": check_script(template("evalplus-check.txt"), f"_compare_with_reference{arguments!r}")},
        "limits": {"verify_seconds": 180},
    }


def _key_of(word: str, table: dict[str, str]) -> str:
    return next((key for key, words in table.items() if word in words.split()), "")
