"""Reads the server-sent events of a stream."""

import json
from collections.abc import Iterator

from .errors import connection_lost, from_json


class Events:
    """httpx's `iter_lines` is not used, because it also splits at characters that a JSON string may hold."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._name = b""
        self._has_ended = False

    def items(self, piece: bytes) -> Iterator[bytes]:
        """The JSON of each item that this piece completes. Raises the stream's error."""
        *ends, rest = piece.split(b"\n")
        for end in ends:
            field, _, value = (bytes(self._line) + end).partition(b":")
            self._line.clear()
            if field != b"data":
                self._name = value.strip() if field == b"event" else b""
            elif self._name == b"error":
                raise from_json(json.loads(value))
            elif self._name == b"end":
                self._has_ended = True
            elif not self._name:
                yield value
        self._line += rest

    def check_ended(self, is_command: bool) -> None:
        if not self._has_ended:
            raise connection_lost("the stream ended early", is_command)
