"""The JSON Schema of a task file, for editors. `python -m pytest_codebench.tasks.schema` writes the shipped copy."""

import json
from pathlib import Path
from typing import Any

from .model import Task

SCHEMA_FILE = Path(__file__).parents[1] / "task.schema.json"


def _as_people_write(schema: Any) -> Any:
    """The model's shorthands: a number for text, one item for a list, a path for a source."""
    if isinstance(schema, list):
        return [_as_people_write(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {
        key: _as_people_write(value) for key, value in schema.items() if key != "title" or isinstance(value, dict)
    }
    if schema.get("type") == "string" and "enum" not in schema:
        return {key: value for key, value in schema.items() if key != "format"} | {"type": ["string", "number"]}
    if schema.get("type") == "array":
        listed = {key: schema.pop(key) for key in ("type", "items", "minItems") if key in schema}
        return schema | {"anyOf": [listed, listed["items"]]}
    return schema


def schema_text() -> str:
    parts = _as_people_write(Task.model_json_schema())["$defs"]
    task = parts.pop("Task")
    parts["Source"] = {"anyOf": [{"type": "string"}, parts["Source"]]}
    parts["Install"] = {"anyOf": [parts["Install"], parts["Install"]["properties"]["run"]]}
    piece = {"anyOf": [{"type": "string"}, {"type": "object", "required": ["file"], "maxProperties": 1}]}
    task["properties"]["prompt"] = {
        "description": Task.model_fields["prompt"].description,
        "anyOf": [piece, {"type": "array", "items": piece}],
    }
    task["properties"]["requires"]["anyOf"].append({"type": "object"})
    one = {"$ref": "#/$defs/Task"}
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A pytest-codebench task file",
        "anyOf": [one, {"type": "array", "items": one}],
        "$defs": {"Task": task, **parts},
    }
    return json.dumps(whole, indent=1) + "\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text(), encoding="utf-8")
