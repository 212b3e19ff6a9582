"""Writes the request for a capability's route."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from .errors import ApiError
from .operation import Operation, Options
from .uploads import Form, as_upload
from .values import to_json

_PLACEHOLDER = re.compile(r"\{\*?([^}]+)\}")
_SAFE_IN_TAG = "!#$&'()*+,/:;<=>?@[\\]^`{|}"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: str | Form | None = None
    is_for_tool: bool = False


def to_route(operation: Operation[Any], fields: Mapping[str, object], options: Options) -> Request:
    """Raises `invalid_input` if the route cannot carry this input."""
    rest = dict(fields)
    path = _PLACEHOLDER.sub(lambda found: _segment(operation, found[1], rest.pop(found[1], None)), operation.path)
    headers = {
        name: _header(operation, field, name, rest.pop(field)) for field, name in operation.headers if field in rest
    }
    headers["Accept"] = "text/event-stream" if operation.returns == "items" else "application/json, */*"
    if "answers" in options:
        headers["Onefold-Answers"] = to_json(options["answers"])
    if "idempotency_key" in options:
        headers["Idempotency-Key"] = to_json(options["idempotency_key"])
    method = operation.method or "GET"
    if operation.takes_json:
        return Request(method, path, headers | {"Content-Type": "application/json"}, to_json(rest))

    files = [(field, as_upload(file)) for field in operation.files for file in _each(rest.pop(field, []))]
    query = urlencode([pair for field, value in rest.items() for pair in _pairs(operation, field, value)])
    target = f"{path}?{query}" if query else path
    if not operation.files:
        return Request(method, target, headers)
    form = Form(files)
    return Request(method, target, headers | {"Content-Type": form.media_type}, form)


def _each(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple | set | frozenset | range) else [value]


def _text(operation: Operation[Any], field: str, value: object) -> str:
    return value if isinstance(value, str) and field not in operation.quoted else to_json(value)


def _segment(operation: Operation[Any], field: str, value: object) -> str:
    text = _text(operation, field, value)
    if value is None or text in ("", ".", ".."):
        raise _cannot_say("a path", field, value)
    return quote(text, safe="")


def _header(operation: Operation[Any], field: str, name: str, value: object) -> str:
    text = _text(operation, field, value)
    if name == "If-Match" and value is not None:
        return f'"{quote(text, safe=_SAFE_IN_TAG)}"'
    if value is None or not text or text != text.strip() or not text.isprintable():
        raise _cannot_say("a header", field, value)
    return text


def _pairs(operation: Operation[Any], field: str, value: object) -> list[tuple[str, str]]:
    if value is None and operation.has_null_key:
        return [("null", field)]
    if field not in operation.lists:
        return [(field, _text(operation, field, value))]
    texts = [_text(operation, field, item) for item in _each(value)]
    if value is None or texts == ["[]"]:
        raise _cannot_say("a query", field, value)
    return [(field, text) for text in texts or ["[]"]]


def _cannot_say(place: str, field: str, value: object) -> ApiError:
    return ApiError("invalid_input", f"`{field}`: {place} has no way to say {to_json(value)}")
