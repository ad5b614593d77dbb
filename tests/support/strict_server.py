"""A scripted model that refuses what the vendors would: what their SDKs' types forbid, and what their docs rule out.

It needs the packages openai, anthropic and google-genai.
"""

import re
import types
from collections import abc
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import typing_extensions
from model_server import ModelServer, error
from pydantic import BaseModel, ValidationError

_UNDOCUMENTED = re.compile(r"client_metadata|input\.\d+\.(id|status)")
"""OpenAI's own Codex sends these, so its API takes them although its SDK does not know them."""
_MAY_BE_LEFT_OUT = re.compile(r"tools\.\d+\.strict|input\.\d+\.(id|status|type|content\.\d+\.annotations)")
"""The SDK requires these, but Codex leaves them out, and so do the examples in OpenAI's docs."""
_SCALARS = {float: (int, float), type(None): type(None)}


class StrictServer(ModelServer):
    def __init__(self, script):
        super().__init__(script, models=())
        self.refusals = []
        """What was wrong with each request that it refused. Those are not in `requests`."""

    def step_for(self, request):
        if complaint := _against_docs(request) or _against_types(request):
            self.refusals.append(complaint)
            return error(400, complaint, type="invalid_request_error"), 0
        return super().step_for(request)


def _against_docs(request):
    body, model = request.body, request.model
    if re.match(r"gpt-(5\.[6-9]|[6-9])", model):
        if request.wire == "chat" and body.get("tools") and body.get("reasoning_effort") != "none":
            return (
                f"Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        if request.wire == "chat" and "max_tokens" in body:
            return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    if re.match(r"gpt-[5-9]|claude-\w+-[5-9]", model):
        for name in ("temperature", "top_p", "top_k"):
            if body.get(name) not in (None, 1):
                return f"Unsupported parameter: '{name}' is not supported with this model."
    if re.match(r"claude-\w+-[5-9]", model):
        if body.get("thinking", {}).get("type") == "enabled":
            return "thinking.type: 'enabled' is not supported for this model. Use 'adaptive'."
        if request.history[-1].get("role") == "assistant":
            return "This model does not support assistant message prefill."
    if re.match(r"gemini-[3-9]", model) and request.wire == "gemini":
        for entry in request.history:
            calls = [part for part in entry["parts"] if "functionCall" in part]
            if calls and not calls[0].get("thoughtSignature"):
                return "Function call is missing a thought_signature in functionCall parts."
    return None


def _against_types(request):
    if request.wire == "gemini":
        return _against_gemini_types(request.body)
    return _mismatch(request.body, _parameters(request.wire), "")


def _against_gemini_types(body):
    from google.genai import types as sdk

    config = {name: value for name, value in body.items() if name not in ("contents", "generationConfig")}
    try:
        sdk.GenerateContentConfig.model_validate(config)
        sdk.GenerationConfig.model_validate(body.get("generationConfig", {}))
        for entry in body["contents"]:
            sdk.Content.model_validate(entry)
    except ValidationError as refusal:
        return f"Invalid JSON payload received. {refusal}"
    return None


def _parameters(wire):
    from anthropic.types.beta import message_create_params as messages
    from openai.types.chat import completion_create_params as chat
    from openai.types.responses import response_create_params as responses

    return {
        "chat": chat.CompletionCreateParams,
        "responses": responses.ResponseCreateParams,
        "messages": messages.MessageCreateParams,
    }[wire]


def _mismatch(value, kind, path):
    """What is wrong with a JSON value as one of the SDKs' types, or None. pydantic would not look into an Iterable."""
    origin, arguments = get_origin(kind), get_args(kind)
    if hasattr(kind, "__value__"):
        return _mismatch(value, kind.__value__, path)
    if origin in (Required, NotRequired, Annotated):
        return _mismatch(value, arguments[0], path)
    if origin in (Union, types.UnionType):
        problems = [_mismatch(value, option, path) for option in arguments if _has_tag(value, option)]
        return None if None in problems else max(problems, key=len, default=f"{path}: no such kind of object")
    if origin is Literal:
        return None if value in arguments else f"{path}: invalid value {value!r}"
    if typing_extensions.is_typeddict(kind):
        return _object_mismatch(value, kind, path)
    if origin in (dict, abc.Mapping):
        return None if isinstance(value, dict) else f"{path}: expected an object"
    if origin:
        if not isinstance(value, list):
            return f"{path}: expected an array"
        return next(
            filter(None, (_mismatch(each, arguments[0], f"{path}.{at}") for at, each in enumerate(value))), None
        )
    if kind in (object, Any):
        return None
    if issubclass(kind, BaseModel) or not isinstance(value, _SCALARS.get(kind, kind)):
        return f"{path}: invalid type"
    return None


def _object_mismatch(value, kind, path):
    if not isinstance(value, dict):
        return f"{path}: expected an object"
    fields = _fields(kind)
    for name, field in fields.items():
        place = f"{path}.{name}".lstrip(".")
        if get_origin(field) is Required and name not in value and not _MAY_BE_LEFT_OUT.fullmatch(place):
            return f"Missing required parameter: '{place}'."
    for name, given in value.items():
        place = f"{path}.{name}".lstrip(".")
        if given is None or _UNDOCUMENTED.fullmatch(place):
            continue
        if name not in fields:
            return f"Unknown parameter: '{place}'."
        if problem := _mismatch(given, fields[name], place):
            return problem
    return None


def _has_tag(value, kind):
    """Of a union's objects, only those with the right `type` and `role` are worth a complaint."""
    if not (isinstance(value, dict) and typing_extensions.is_typeddict(kind)):
        return True
    tags = [name for name in ("type", "role") if name in value and name in _fields(kind)]
    return not any(_mismatch(value[name], _fields(kind)[name], "") for name in tags)


@cache
def _fields(kind):
    return typing_extensions.get_type_hints(kind, include_extras=True)
