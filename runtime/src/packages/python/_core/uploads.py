"""Files that are sent while they are read."""

import asyncio
import base64
import io
import mimetypes
import os
import re
import uuid
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import IO, TypeAlias

_PIECE_BYTES = 256 << 10

Content: TypeAlias = bytes | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True)
class Upload:
    """A file to send: bytes, a `Path`, or a file that is open for reading bytes.

    The name defaults to the file's own, and the media type is guessed from the name.
    """

    content: Content
    name: str | None = None
    media_type: str | None = None

    def described(self) -> tuple[str | None, str]:
        path = self.content if isinstance(self.content, os.PathLike) else getattr(self.content, "name", None)
        name = self.name or (os.path.basename(path) if isinstance(path, str | os.PathLike) else None)
        guess, compression = mimetypes.guess_type(name or "")
        return name, self.media_type or (None if compression else guess) or "application/octet-stream"

    def pieces(self) -> Iterator[bytes]:
        if isinstance(self.content, bytes):
            yield self.content
        elif isinstance(self.content, os.PathLike):
            with open(self.content, "rb") as file:
                yield from Upload(file).pieces()
        else:
            while piece := self.content.read(_PIECE_BYTES):
                yield piece

    def inline(self) -> dict[str, str]:
        """The form that it has inside JSON."""
        name, media_type = self.described()
        data = base64.b64encode(b"".join(self.pieces())).decode()
        return {"media_type": media_type, "data": data} | ({"name": name} if name else {})


UploadLike: TypeAlias = Upload | Content


def as_upload(value: object) -> Upload:
    if isinstance(value, Upload):
        return value
    if isinstance(value, bytes | os.PathLike) or (hasattr(value, "read") and not isinstance(value, io.TextIOBase)):
        return Upload(value)  # type: ignore[arg-type]
    raise TypeError(f"cannot send a `{type(value).__name__}`; a file is bytes, a `Path`, or is opened with 'rb'")


class Form:
    """A `multipart/form-data` body. httpx's own cannot read a pipe, and would block an event loop."""

    def __init__(self, files: list[tuple[str, Upload]]) -> None:
        self._files = files
        self._boundary = uuid.uuid4().hex
        self.media_type = f"multipart/form-data; boundary={self._boundary}"
        self.can_repeat = all(isinstance(file.content, bytes | os.PathLike) for _, file in files)

    def pieces(self) -> Iterator[bytes]:
        for field, file in self._files:
            name, media_type = file.described()
            parameters = f'name="{_in_quotes(field)}"' + (f'; filename="{_in_quotes(name)}"' if name else "")
            head = f"Content-Disposition: form-data; {parameters}\r\nContent-Type: {_on_one_line(media_type)}"
            yield f"--{self._boundary}\r\n{head}\r\n\r\n".encode(errors="replace")
            yield from file.pieces()
            yield b"\r\n"
        yield f"--{self._boundary}--\r\n".encode()

    async def async_pieces(self) -> AsyncIterator[bytes]:
        pieces = self.pieces()
        while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
            yield piece


def _in_quotes(text: str) -> str:
    return _on_one_line(text).replace('"', "%22")


def _on_one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", "_", text)
