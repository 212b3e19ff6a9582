"""Makes calls that block."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from typing import Any, Generic, Self, TypeVar

import httpx

from .call import Call
from .downloads import FileResponse, written_whole
from .errors import ApiError, translated
from .events import Events
from .jobs import Progress, Wait, id_in, poll_options
from .operation import Operation, Options
from .server import Server, http_settings

T = TypeVar("T")
Fields = Mapping[str, object]


class Transport:
    def __init__(
        self,
        url: str,
        token: str | None,
        retries: int,
        timeout: float | None,
        http: httpx.Client | None,
        app: str,
        jobs: Mapping[str, Operation[Any]],
    ) -> None:
        self._server = Server(url, token, app)
        self._retries = retries
        self._http = http or httpx.Client(**http_settings(timeout))
        self._jobs = jobs

    def close(self) -> None:
        self._http.close()

    def call(self, operation: Operation[T], fields: Fields, options: Options | None) -> T:
        return operation.parse(self._send(operation, fields, options).content)

    def pages(self, operation: Operation[T], fields: Fields, options: Options | None) -> Iterator[T]:
        yield (page := self.call(operation, fields, options))
        while (cursor := getattr(page, "next_cursor", None)) is not None:
            yield (page := self.call(operation, {**fields, "cursor": cursor}, options))

    def stream(self, operation: Operation[T], fields: Fields, options: Options | None) -> Generator[T, None, None]:
        events = Events()
        with closing(self._send(operation, fields, options)) as response, translated(operation.is_command):
            for piece in response.iter_bytes():
                yield from map(operation.parse, events.items(piece))
        events.check_ended(operation.is_command)

    def download(self, operation: Operation[None], fields: Fields, options: Options | None) -> "Download":
        return Download(self._send(operation, fields, options), operation.is_command)

    def start(self, operation: Operation[T], fields: Fields, options: Options | None) -> "JobHandle[T]":
        return JobHandle(id_in(self._send(operation, fields, options).content), operation, self)

    def call_jobs(self, name: str, fields: Fields) -> bytes:
        return self._send(self._jobs[name], fields, poll_options(self._http.timeout.read)).content

    def _send(self, operation: Operation[Any], fields: Fields, options: Options | None) -> httpx.Response:
        call = Call(operation, fields, options, self._retries)
        while True:
            try:
                with translated(operation.is_command):
                    request = call.build(self._http, self._server)
                    response = self._http.send(request, stream=True, follow_redirects=False)
                    if call.is_streamed(response):
                        return response
                    with closing(response):
                        response.read()
                return call.checked(response)
            except ApiError as error:
                time.sleep(call.pause_after(error))


class Download(FileResponse):
    """A file that arrives while it is read. Iterate over it, or use `read` or `save`; or else close it."""

    def __iter__(self) -> Iterator[bytes]:
        with closing(self._response), translated(self._is_command):
            yield from self._response.iter_bytes()

    def read(self) -> bytes:
        """Reads all of it into memory."""
        return b"".join(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file, completely or not at all."""
        with self, written_whole(path) as file:
            file.writelines(self)

    def close(self) -> None:
        self._response.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class JobHandle(Generic[T]):
    """A job that the server has stored. It goes on if this program ends."""

    def __init__(self, id: str, operation: Operation[T], transport: Transport) -> None:
        self.id = id
        self._operation = operation
        self._transport = transport

    def wait(self, timeout: float | None = None, on_progress: Callable[[Progress], object] | None = None) -> T:
        """Waits for the result.

        Raises:
            ApiError: The job's error, `input_required` if it asks a question, or `timeout`. You can wait again.
        """
        wait = Wait(self.id, timeout, on_progress)
        while (result := wait.result_in(self._transport.call_jobs("get", wait.next_input()))) is None:
            time.sleep(0.05)
        return self._operation.parse(result)

    def answer(self, answers: Mapping[str, object]) -> None:
        """Answers its questions, by key. `None` declines one."""
        self._transport.call_jobs("answer", {"id": self.id, "answers": answers})

    def cancel(self) -> None:
        """Signals it to cancel. A job that is running may still succeed."""
        self._transport.call_jobs("cancel", {"id": self.id})
