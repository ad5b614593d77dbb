import csv
import io

import pytest
from sample_runs import record, run_of

from pytest_codebench.reports import sheet


def rows(*records):
    return list(csv.DictReader(io.StringIO(sheet.render(run_of(records)))))


def test_a_row_has_scores_and_tokens_and_unknown_is_empty():
    known, unknown = rows(record('a,"b"\nc', "fail", tests=(1, 4), cost=0.5), record("b", "error", usage={}))
    columns = ("task", "score", "tests_passed", "tests_total", "input_tokens", "output_tokens", "cost")
    assert [known[name] for name in columns] == ['a,"b"\nc', "0.25", "1", "4", "900", "100", "0.5"]
    assert [unknown[name] for name in columns] == ["b", "", "0", "0", "", "", ""]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "\x1b[0m=1"])
def test_no_cell_is_a_formula(text):
    (row,) = rows(record(text, model=text, tags=(text,)))
    assert {row[name][0] for name in ("task", "model", "tags")} == {"'"}
