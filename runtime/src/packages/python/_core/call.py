"""One call, with its retries. This does no I/O, so both transports use it."""

import random
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from .errors import ApiError, from_response
from .operation import Operation, Options
from .routes import Request, to_route
from .server import Server
from .tools import as_route_response, to_tool
from .uploads import Form
from .values import UNSET

# A server that asks for a longer pause is not waited for.
_MAX_PAUSE = 60.0

_WRONG_ADDRESS = ("no_capability", "other_app", "redirected", "unexpected_response")


class Call:
    def __init__(
        self, operation: Operation[Any], fields: Mapping[str, object], options: Options | None, retries: int
    ) -> None:
        self._operation = operation
        self._options = options.copy() if options else Options()
        if operation.takes_key:
            self._options.setdefault("idempotency_key", str(uuid.uuid4()))
        given = {
            field: value
            for field, value in fields.items()
            if value is not UNSET and not (value is None and field in operation.optional)
        }
        self._request = _request(operation, given, self._options)
        self._retries = retries
        self._failures = 0
        self._retry_after: str | None = None

    def build(self, http: httpx.Client | httpx.AsyncClient, server: Server) -> httpx.Request:
        request = self._request
        headers = request.headers | server.headers
        content: Any = request.body
        if isinstance(content, Form):
            content = content.pieces() if isinstance(http, httpx.Client) else content.async_pieces()
        return http.build_request(
            request.method,
            server.url + request.target,
            headers={name.encode(): value.encode() for name, value in headers.items()},
            content=content,
            timeout=self._options.get("timeout", http.timeout),
        )

    def is_streamed(self, response: httpx.Response) -> bool:
        """Whether the body is left for the caller to read."""
        streams = self._operation.returns in ("items", "file") and not self._operation.is_job
        return streams and response.is_success and not self._request.is_for_tool

    def checked(self, response: httpx.Response) -> httpx.Response:
        """Raises the error of a response that has been read."""
        self._retry_after = response.headers.get("retry-after")
        is_json = response.headers.get("content-type") == "application/json"
        if self._request.is_for_tool and is_json:
            return as_route_response(self._operation, response)
        if not response.is_success:
            raise from_response(response)
        return response

    def pause_after(self, error: ApiError) -> float:
        """The seconds until the next try. Raises the error if there must be none."""
        self._failures += 1
        backoff = min(0.25 * 2.0 ** min(self._failures, 5), 8.0) * random.uniform(0.5, 1.0)
        pause = max(backoff, _seconds(self._retry_after))
        self._retry_after = None
        if self._failures > self._retries or pause > _MAX_PAUSE or not self._may_retry(error):
            raise error
        return pause

    def _may_retry(self, error: ApiError) -> bool:
        operation, body = self._operation, self._request.body
        # A server can send this reason too, about a call that it has made in turn.
        if error.reason == "unreachable" and isinstance(error.__cause__, httpx.TransportError):
            return True
        is_safe = not operation.is_command or operation.is_idempotent or operation.takes_key
        may_pass = error.code in ("unavailable", "rate_limited") or (
            operation.takes_key and error.reason == "in_progress"
        )
        can_repeat = body.can_repeat if isinstance(body, Form) else True
        is_wrong_address = error.reason in _WRONG_ADDRESS and error.status != 429
        return is_safe and may_pass and can_repeat and not is_wrong_address


def _request(operation: Operation[Any], fields: Mapping[str, object], options: Options) -> Request:
    if operation.method:
        try:
            return to_route(operation, fields, options)
        except ApiError:
            if not operation.tool:
                raise
    return to_tool(operation, fields, options)


def _seconds(retry_after: str | None) -> float:
    if retry_after and retry_after.isdecimal():
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0.0
