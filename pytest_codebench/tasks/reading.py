"""Reading YAML, JSON and JSONL as people save them. Imports no pydantic, since a plain pytest run uses it too."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..core.errors import FileError
from ..core.slips import json_slip, yaml_slip
from ..core.text import decode

MAX_BYTES = 256 << 20
MAX_YAML_BYTES = 16 << 20
MAX_ALIASED = 10_000_000
"""Characters that a YAML file's aliases may stand for."""
MAX_DEPTH = 100

_KINDS = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
_SAFE_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq")))
_SPACE = re.compile(r"[\s\ufeff]*")  # Files that were joined end to end each bring their mark.


class Row(NamedTuple):
    """One item of a file: a document, an element of a top-level list, or a line of JSONL."""

    value: Any
    line: int

    def line_of(self, place: Sequence[int | str]) -> int:
        """The line of a nested key, as nearly as it is known."""
        value, line = self.value, self.line
        for part in place:
            if isinstance(value, _Map | _List) and part in value.lines:
                value, line = value[part], value.lines[part]  # type: ignore[index]
        return line

    def place(self) -> "Row":
        """With only what `line_of` needs. JSON's values have no lines of their own."""
        return self if isinstance(self.value, _Map | _List) else Row(None, self.line)


class _Map(dict[str, Any]):
    lines: dict[Any, int]


class _List(list[Any]):
    lines: dict[Any, int]


def data_kind(path: Path) -> str:
    """'yaml', 'json', 'jsonl' or 'parquet' by the file's name, whatever its case or compression; else ''."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return _KINDS.get(suffix, "")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """A file's text, gzipped or not."""
    try:
        if path.exists() and not path.is_file():  # A pipe or device may never end.
            raise FileError(path, None, "expected a regular file")
        with path.open("rb") as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            if path.stat().st_size > limit or (zipped and gzip.GzipFile(fileobj=file).seek(limit + 1) > limit):
                raise FileError(path, None, f"the file is larger than the limit of {limit >> 20} MB")
            file.seek(0)
            data = gzip.decompress(file.read()) if zipped else file.read()
        return decode(data)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "the text is not UTF-8; save the file as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(path, None, f"cannot read the file: {getattr(error, 'strerror', None) or error}") from None


def each_row(path: Path, *, floats: bool = False) -> Iterator[Row]:
    """The items of a data file. Raises FileError with the line and cause. With `floats`, JSON's 1.10 is not text."""
    if (kind := data_kind(path)) == "parquet":
        rows = _parquet_rows(path)
    elif kind == "yaml":
        rows = _yaml_rows(read_text(path, MAX_YAML_BYTES), path)
    else:
        rows = _json_rows(read_text(path), path, floats)
    for row in rows:
        if _too_deep(row.value):
            raise FileError(path, row.line, f"nested deeper than the limit of {MAX_DEPTH}")
        yield row


def read_rows(path: Path, *, floats: bool = False) -> list[Row]:
    return list(each_row(path, floats=floats))


def _parquet_rows(path: Path) -> Iterator[Row]:
    """A row's number stands for its line, and a null for a key that it lacks."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise FileError(
            path, None, "reading parquet needs the extra: pip install 'pytest-codebench[parquet]'"
        ) from None
    if not path.is_file():
        raise FileError(path, None, "expected a regular file")
    size = number = 0
    try:
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=64):
            if (size := size + batch.nbytes) > MAX_BYTES:
                raise FileError(path, None, f"the rows are larger than the limit of {MAX_BYTES >> 20} MB")
            for row in batch.to_pylist():
                yield Row({key: value for key, value in row.items() if value is not None}, number := number + 1)
    except (OSError, pyarrow.ArrowException) as error:
        raise FileError(path, None, f"not a valid parquet file; is it a Git LFS pointer? {error}") from None


def _too_deep(value: Any) -> bool:
    """Whatever handles the value later may use recursion."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        if not (level := [item for item in inner if isinstance(item, (dict, list))]):
            return False
    return True


def _number(text: str) -> Any:
    """A number only if it would be written back the same. `1.10` and `010` stay text: an id means just that, and
    where a number is wanted the text is converted later."""
    for kind in (int, float):
        try:
            if str(number := kind(text)) == text and text[-1].isdigit():
                return number
        except ValueError:
            pass
    return text


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"the key '{Counter(key for key, _ in pairs).most_common(1)[0][0]}' appears twice")
    return found


def _json_rows(text: str, path: Path, floats: bool) -> Iterator[Row]:
    """Values one after another, or in one array: so JSONL may be pretty-printed, and .json may hold lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique, parse_float=float if floats else _number)
    line, counted = 1, 0

    def skip(start: int) -> int:
        return _SPACE.match(text, start).end()  # type: ignore[union-attr]

    at = skip(0)
    array = text.startswith("[", at)
    at = skip(at + array)
    while at < len(text) and not (array and text[at] == "]"):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            whole_line = not array and data_kind(path) == "jsonl"
            line = line if whole_line else error.lineno
            raise FileError(path, line, f"not valid JSON: {error.msg}{json_slip(text, line)}") from None
        except RecursionError:
            raise FileError(path, line, f"nested deeper than the limit of {MAX_DEPTH}") from None
        except ValueError as error:
            raise FileError(path, line, str(error)) from None
        yield Row(value, line)
        at = skip(at)
        if array and text[at : at + 1] not in (",", "]"):
            raise FileError(path, text.count("\n", 0, at) + 1, "not valid JSON: expected ',' or ']'")
        at = skip(at + 1) if text.startswith(",", at) else at
    if array and text[at:].strip() != "]":
        raise FileError(path, text.count("\n", 0, at) + 1, "not valid JSON: expected ']' to end the file")


def _yaml_rows(text: str, path: Path) -> Iterator[Row]:
    try:
        yield from _Loader(text, path).rows()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "end of stream" in str(error.problem) else error.problem_mark
        line = mark.line + 1 if mark else None
        cause = f"{error.problem} {error.context or ''}".strip() + yaml_slip(text, line or 1)
        raise FileError(path, line, f"not valid YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        raise FileError(path, text.count("\n", 0, error.position) + 1, f"not valid YAML: {error.reason}") from None


class _Loader(_SAFE_LOADER):  # type: ignore[misc,valid-type]
    """PyYAML's parser with our own values. Its constructor reads `no` as false and `1.10` as 1.1, keeps the last of two
    equal keys, forgets the lines, and holds a whole file in memory."""

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self.path = path
        self.named: dict[str, tuple[Any, int]] = {}
        self.size = self.aliased = 0

    def rows(self) -> Iterator[Row]:
        """Each document, or each item of one that is a list."""
        while self.check_event():
            if not isinstance(self.get_event(), yaml.DocumentStartEvent):
                continue
            if self.check_event(yaml.SequenceStartEvent):
                self.get_event()
                yield from self._items(1)
            elif (row := self._next(1)).value is not None:
                yield row

    def _items(self, depth: int, *, keys: bool = False) -> Iterator[Row]:
        """Up to the end of a collection. With `keys`, every other item is one."""
        is_key = keys
        while not self.check_event(yaml.SequenceEndEvent, yaml.MappingEndEvent):
            yield self._next(depth + 1, is_key=is_key)
            is_key = keys and not is_key
        self.get_event()

    def _next(self, depth: int, *, is_key: bool = False) -> Row:
        event, size_before = self.get_event(), self.size
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return Row(self._alias(str(event.anchor), line), line)
        if event.tag not in _TAGS:
            raise FileError(self.path, line, f"the tag {event.tag} is not supported; if it is text, put it in quotes")
        self.size += 1
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            # `True` stays text: an answer may mean just that, and where a flag is wanted it is converted later.
            plain = not (event.style or event.tag or is_key)
            value = _WORDS.get(event.value, _number(event.value)) if plain else event.value
        elif depth > MAX_DEPTH:
            raise FileError(self.path, line, f"nested deeper than the limit of {MAX_DEPTH}")
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(list(self._items(depth, keys=True)))
        else:
            items = list(self._items(depth))
            value = _List(item.value for item in items)
            value.lines = {index: item.line for index, item in enumerate(items)}
        self.named[event.anchor or ""] = value, self.size - size_before
        return Row(value, line)

    def _alias(self, name: str, line: int) -> Any:
        if name not in self.named:
            raise FileError(self.path, line, f"the alias *{name} has no anchor before it; put a glob in quotes")
        value, size = self.named[name]
        self.size += size
        self.aliased += size
        if self.aliased > MAX_ALIASED:
            raise FileError(self.path, line, f"aliases expand past the limit of {MAX_ALIASED:,} characters")
        return value

    def _mapping(self, items: list[Row]) -> _Map:
        mapping = _Map()
        mapping.lines = {}
        for (key, line), (value, _) in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, str):
                raise FileError(self.path, line, "a key must be text; put text with brackets or braces in quotes")
            if key in mapping:
                raise FileError(self.path, line, f"the key '{key}' appears twice")
            mapping[key], mapping.lines[key] = value, line
        merged = mapping.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise FileError(self.path, mapping.lines["<<"], "'<<' merges mappings only")
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping
