"""What holds for every format that is made of rows."""

import gzip
import json

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imported import DOUBLE, HONEST, INSTANCE, LESSON, MITII, jsonl, loaded, tasks, write

from pytest_codebench.core.errors import FileError
from pytest_codebench.tasks import reading

FORMATS = {
    "humaneval": (DOUBLE, "task_id", "prompt"),
    "mitii": (MITII, "id", "prompt"),
    "honest": (HONEST, "id", "input"),
    "lessons": (LESSON, "name", "description"),
    "swebench": (INSTANCE, "instance_id", "problem_statement"),
}
each_format = pytest.mark.parametrize(("row", "id_key", "needed"), FORMATS.values(), ids=FORMATS)


@each_format
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, row, id_key, needed):
    both = [{**row, id_key: "größe 1/a"}, {**row, id_key: 7}]
    clean = tasks(jsonl(tmp_path / "clean.jsonl", *both))
    assert list(clean) == ["größe 1/a", "7"] and row[needed].strip() in clean["7"].prompt
    from_powershell = json.dumps(both, indent=4).replace("\n", "\r\n").encode("utf-16")
    assert tasks(write(tmp_path / "my folder/TASKS.JSON", from_powershell)) == clean
    assert (
        tasks(write(tmp_path / "a.jsonl.gz", gzip.compress(b"\n" + (tmp_path / "clean.jsonl").read_bytes()))) == clean
    )


@each_format
@pytest.mark.parametrize("line", [1, 2])
def test_one_bad_row_names_itself(tmp_path, row, id_key, needed, line):
    both = [{**row, id_key: "a"}, {**row, id_key: "b"}]
    del both[line - 1][needed]
    with pytest.raises(FileError, match=rf"a\.jsonl:{line}: the key '{needed}' is missing"):
        tasks(jsonl(tmp_path / "a.jsonl", *both))


@each_format
def test_an_id_may_be_used_once(tmp_path, row, id_key, needed):
    with pytest.raises(FileError, match=r"a\.jsonl:2: .*duplicate id.*a\.jsonl:1"):
        tasks(jsonl(tmp_path / "a.jsonl", row, row))


@each_format
def test_parquet_reads_like_json(tmp_path, row, id_key, needed):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{**row, "unused": None}]), tmp_path / "a.parquet")
    assert tasks(tmp_path / "a.parquet") == tasks(jsonl(tmp_path / "a.jsonl", row))
    with pytest.raises(FileError, match="not a valid parquet file"):
        tasks(write(tmp_path / "b.parquet", "version 1"))


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("SWE-bench Pro", "instance_id base_commit fail_to_pass"),
        ("SWE-smith", "instance_id FAIL_TO_PASS image_name patch"),
        ("Multi-SWE-bench", "instance_id fix_patch test_patch"),
        ("MultiPL-E", "name prompt tests stop_tokens"),
        ("BigCodeBench", "task_id entry_point test instruct_prompt"),
        ("LiveCodeBench", "question_content"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, keys):
    with pytest.raises(FileError, match=f"format of {name}, which is not supported"):
        tasks(jsonl(tmp_path / "a.jsonl", dict.fromkeys(keys.split(), "x")))


def test_our_own_json_is_no_other_format(tmp_path):
    own = {"id": "a", "tier": 2, "mode": "ask", "prompt": "Do it.", "verify": ["stdout_not_empty"]}
    assert tasks(jsonl(tmp_path / "a.json", own))["a"].verify == ("stdout_not_empty",)


def test_a_file_is_parsed_once_for_all_importers_and_once_by_its_own(tmp_path, monkeypatch):
    read, real = [], reading.read_text
    monkeypatch.setattr(reading, "read_text", lambda path: read.append(path) or real(path))
    assert list(tasks(jsonl(tmp_path / "a.json", MITII))) == ["m"]
    assert read == [tmp_path / "a.json"] * 2


odd = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["..", "/", "[", "\0", "x" * 300]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(st.sampled_from(list(FORMATS)), st.data())
def test_any_value_in_a_row_gives_a_task_or_names_the_row(tmp_path_factory, name, data):
    row, id_key, _ = FORMATS[name]
    key = data.draw(st.sampled_from([*row, "fixture", "timeoutMs", "test_command", "image", "workspace"]))
    path = jsonl(
        tmp_path_factory.getbasetemp() / "odd/rows.jsonl", {**row, id_key: "good"}, {**row, key: data.draw(odd)}
    )
    try:
        assert len(loaded(path)) == 2
    except FileError as error:
        assert "rows.jsonl:2: " in str(error)
