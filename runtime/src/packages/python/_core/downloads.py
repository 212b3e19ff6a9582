"""What both kinds of download share."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import httpx


class FileResponse:
    """A file that the server is sending.

    Attributes:
        name: The name that the server suggests. It is the server's text, so do not use it as a path.
        media_type: Its media type.
        size: Its size in bytes, if that is known.
    """

    def __init__(self, response: httpx.Response, is_command: bool) -> None:
        self._response = response
        self._is_command = is_command
        _, has_name, name = response.headers.get("content-disposition", "").partition("UTF-8''")
        size = None if "content-encoding" in response.headers else response.headers.get("content-length")
        self.name: str | None = unquote(name) if has_name else None
        self.media_type: str = response.headers.get("content-type", "application/octet-stream")
        self.size: int | None = int(size) if size else None


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Opens a file that replaces `path` only if the block succeeds. A device or a pipe is written directly."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
