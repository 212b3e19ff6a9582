"""The one error that a call raises."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

_CODE_OF_STATUS = {401: "unauthenticated", 403: "forbidden", 413: "too_large", 429: "rate_limited"}


class ApiError(Exception):
    """A call has failed.

    Attributes:
        code: The kind of failure, such as `not_found`. It is `unavailable` if the server could not be reached.
        message: What went wrong, and what to do about it.
        reason: A stable word for the failure, if it has one.
        data: Details for programs, if it has any.
        status: The HTTP status, if there was one.
    """

    def __init__(
        self, code: str, message: str, reason: str | None = None, data: Any = None, status: int | None = None
    ) -> None:
        super().__init__(code, message, reason, data, status)
        self.code = code
        self.message = message
        self.reason = reason
        self.data = data
        self.status = status

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def from_json(error: Mapping[str, Any]) -> ApiError:
    """Reads a problem document, or the error of a job or a tool."""
    message = error.get("detail", error.get("message", ""))
    return ApiError(error["code"], message, error.get("reason"), error.get("data"), error.get("status"))


def from_response(response: httpx.Response) -> ApiError:
    """Reads a failed response, which may be from a proxy or from another program."""
    status = response.status_code
    try:
        error = from_json(response.json())
    except (ValueError, KeyError, AttributeError):
        message = f"{response.url.host} answered {status} {response.reason_phrase}, which is not from the app"
        reason = "bad_gateway" if status >= 500 else "unexpected_response"
        if response.has_redirect_location:
            message += f"; it redirects to {response.headers['location']}, and a redirect is never followed"
            reason = "redirected"
        return ApiError(_CODE_OF_STATUS.get(status, "unavailable"), message, reason, status=status)
    if error.reason == "no_route":
        # `not_found` would be taken for an answer about the input.
        message = "the server does not have this capability; it is another version, or the URL's path is wrong"
        return ApiError("unavailable", message, "no_capability", status=status)
    return error


def connection_lost(cause: object, is_command: bool) -> ApiError:
    caution = "; it is a command, so it may have run" if is_command else ""
    return ApiError("unavailable", f"the connection to the server broke: {cause}{caution}", "connection_lost")


def unexpected(cause: object) -> ApiError:
    return ApiError("internal", f"the server's answer is not what this client expects: {cause}", "unexpected_response")


@contextmanager
def translated(is_command: bool) -> Iterator[None]:
    """Turns httpx's errors into `ApiError`."""
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as cause:
        raise ApiError("unavailable", f"cannot connect to the server: {cause}", "unreachable") from cause
    except httpx.RequestError as cause:
        raise connection_lost(str(cause) or type(cause).__name__, is_command) from cause
