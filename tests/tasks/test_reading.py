"""YAML, JSON and JSONL as people save them."""

import gzip
import json
import os

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from imported import write

from pytest_codebench.core.errors import FileError
from pytest_codebench.tasks import reading
from pytest_codebench.tasks.reading import read_rows

ROWS = [{"id": "größe/1", "tags": ["a b"]}, {"id": 2, "text": "one\ntwo\u2028three"}]
TEXTS = {
    "yaml": '- id: größe/1\n  tags: [a b]\n\n- id: 2\n  text: "one\\ntwo\\u2028three"\n',
    "yml": '---\nid: größe/1\ntags:\n- a b\n---\n---\nid: 2\ntext: "one\\ntwo\\Lthree"\n...\n',
    "json": json.dumps(ROWS, indent=1, ensure_ascii=False),
    "jsonl": "\n" + "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
}
SAVES = {
    "plain": str.encode,
    "marked": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "unmarked-utf-16": lambda text: text.encode("utf-16-le"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def values(path, text):
    return [row.value for row in read_rows(write(path, text))]


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("suffix", TEXTS)
def test_every_way_to_save_gives_the_same_rows(tmp_path, suffix, save):
    name = f"my tasks.{suffix.upper()}{'.GZ' * (save == 'gzip')}"
    assert values(tmp_path / name, SAVES[save](TEXTS[suffix])) == ROWS


def test_marked_files_can_be_joined_end_to_end(tmp_path):
    assert values(tmp_path / "a.jsonl", '\ufeff{"a": 1}\n\ufeff{"a": 2}\n') == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    "word", ["1.10", "010", "no", "on", "True", "NULL", "1e3", "0x1F", "12:30", "2024-01-02", "1_000"]
)
def test_yaml_keeps_what_only_looks_like_another_type(tmp_path, word):
    assert values(tmp_path / "a.yaml", f"id: {word}") == [{"id": word}]


def test_a_json_number_keeps_its_last_zero(tmp_path):
    assert values(tmp_path / "a.json", '[{"id": 1.10}, {"id": 1.1}]') == [{"id": "1.10"}, {"id": 1.1}]


def test_yaml_merges_do_not_replace_own_keys(tmp_path):
    assert values(tmp_path / "a.yaml", "- &base {a: 1, b: 2}\n- {b: 3, <<: *base}")[1] == {"a": 1, "b": 3}


BOMB = "a0: &a0 [xxxxxxxxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
REFUSED = {
    "duplicate.yaml": ("a: 1\nb: 2\na: 3\n", ":3: the key 'a' appears twice"),
    "duplicate.jsonl": ('{"a": 1}\n{"b": 1, "a": 1, "a": 2}\n', ":2: the key 'a' appears twice"),
    "torn.jsonl": ('{"a": 1}\n{"a": \n{"a": 3}\n', ":2: not valid JSON"),
    "cut.json": ('[{"a": 1},\n{"a": 2}', ":2: not valid JSON"),
    "no-comma.json": ('[{"a": 1}\n{"a": 2}]', ":2: not valid JSON: expected ','"),
    "comment.json": ('[\n// First.\n{"a": 1}]', ":2: not valid JSON: Expecting value; JSON has no comments"),
    "comma.jsonl": ('{"a": 1,}', "a comma too many"),
    "fence.yaml": ("```yaml\na: 1\n```\n", "remove the Markdown fence"),
    "tab.yaml": ("a:\n\t- 1\n", "indent with spaces"),
    "glob.yaml": ("a: 1\nb: *py\n", ":2: the alias *py has no anchor"),
    "include.yaml": ("a: 1\nb: !include other.md\n", ":2: the tag !include is not supported"),
    "object.yaml": ("a: !!python/object/apply:os.getcwd []\n", ":1: the tag"),
    "latin.yaml": ("a: 1\nb: caf\xe9\n".encode("latin-1"), ":2: the text is not UTF-8"),
    "cut.jsonl.gz": (gzip.compress(b'{"a": 1}\n' * 99)[:-9], "cannot read the file"),
    "bomb.yaml": (BOMB, "aliases expand past the limit"),
    "chain.yaml": (CHAIN, "nested deeper than the limit of 100"),
    "deep.yaml": ("[" * 200 + "]" * 200, "nested deeper than the limit of 100"),
    "deep.json": ("[" * 100_000, "nested deeper than the limit of 100"),
    "fairly-deep.json": ("[" * 200 + "]" * 200, "nested deeper than the limit of 100"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_names_file_line_and_cause(tmp_path, name):
    text, cause = REFUSED[name]
    with pytest.raises(FileError) as error:
        values(tmp_path / name, text)
    assert name in str(error.value) and cause in str(error.value)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking(tmp_path, pack):
    assert len(reading.read_text(write(tmp_path / "a", pack(b"x" * (1 << 20))), 1 << 20)) == 1 << 20
    with pytest.raises(FileError, match="larger than the limit of 1 MB"):
        reading.read_text(write(tmp_path / "b", pack(b"x" * ((1 << 20) + 1))), 1 << 20)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_refused_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.json")
    with pytest.raises(FileError, match="regular file"):
        read_rows(tmp_path / "a.json")


words = st.text(st.characters(codec="utf-8"), max_size=12)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(words.filter(lambda key: key != "<<" and key[:1] != "\xa0"), inner, max_size=3)
    ),
    max_leaves=6,
)


@seeded
@given(st.lists(st.fixed_dictionaries({"value": data}), min_size=1, max_size=3), st.sampled_from(list(SAVES)))
def test_what_a_library_writes_is_read_back(tmp_path_factory, rows, save):
    folder = tmp_path_factory.getbasetemp()
    lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    assert values(folder / "any.jsonl", SAVES[save](lines)) == rows
    assert values(folder / "any.json", SAVES[save](json.dumps(rows, indent=2))) == rows
    assert values(folder / "any.yaml", SAVES[save](yaml.safe_dump(rows))) == rows


@settings(seeded, max_examples=200)
@given(
    st.sampled_from(list(TEXTS)),
    st.integers(0, 90),
    st.integers(0, 5),
    st.binary(max_size=3) | st.sampled_from([bytes([each]) for each in b"[]{}:,&*!|>'\"#\n\t-?%"]),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, suffix, at, cut, put):
    text, path = TEXTS[suffix].encode(), tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    try:
        rows = read_rows(write(path, text[:at] + put + text[at + cut :]))
    except FileError as error:
        assert str(error).startswith(str(path))
    else:
        assert [row.line for row in rows] == sorted(row.line for row in rows)
