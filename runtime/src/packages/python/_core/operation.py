"""What the client knows about one capability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypedDict, TypeVar

import pydantic

from .errors import unexpected

T = TypeVar("T")


class Options(TypedDict, total=False):
    """What one call may have apart from its input."""

    answers: Mapping[str, object]
    """Answers to the questions that the call will ask, by key. `None` declines one."""
    idempotency_key: str
    """For a call that takes a key. Without this, each call gets a random one for its own retries."""
    timeout: float | None
    """How many seconds the server may be silent."""


@dataclass(frozen=True)
class Operation(Generic[T]):
    output: Any
    """The type of the output, of a stream's item, or of a job's result."""
    returns: Literal["object", "value", "content", "items", "file"]
    is_job: bool = False
    is_command: bool = False
    is_idempotent: bool = False
    takes_key: bool = False
    optional: Sequence[str] = ()
    """The fields for which null is the same as leaving them out."""

    method: str | None = None
    path: str = ""
    takes_json: bool = False
    """If not, the fields are in the query string, and any files are the body."""
    headers: Sequence[Sequence[str]] = ()
    """Each field that goes in a header, and that header."""
    files: Sequence[str] = ()
    lists: Sequence[str] = ()
    """The fields whose key is repeated for each item."""
    quoted: Sequence[str] = ()
    """The fields whose strings keep their quotes, because they can be of other types too."""
    has_null_key: bool = False

    tool: str | None = None
    mirrored: Sequence[Sequence[str]] = ()
    """Each header that repeats an argument of the tool, followed by the path of that argument."""

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[T]:
        return pydantic.TypeAdapter(self.output)

    def parse(self, json: bytes | str) -> T:
        try:
            return self._adapter.validate_json(json or "null", strict=True)
        except pydantic.ValidationError as cause:
            raise unexpected(cause) from cause
