"""Makes calls on an asyncio event loop."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing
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


class AsyncTransport:
    def __init__(
        self,
        url: str,
        token: str | None,
        retries: int,
        timeout: float | None,
        http: httpx.AsyncClient | None,
        app: str,
        jobs: Mapping[str, Operation[Any]],
    ) -> None:
        self._server = Server(url, token, app)
        self._retries = retries
        self._http = http or httpx.AsyncClient(**http_settings(timeout))
        self._jobs = jobs

    async def close(self) -> None:
        await self._http.aclose()

    async def call(self, operation: Operation[T], fields: Fields, options: Options | None) -> T:
        return operation.parse((await self._send(operation, fields, options)).content)

    async def pages(self, operation: Operation[T], fields: Fields, options: Options | None) -> AsyncIterator[T]:
        yield (page := await self.call(operation, fields, options))
        while (cursor := getattr(page, "next_cursor", None)) is not None:
            yield (page := await self.call(operation, {**fields, "cursor": cursor}, options))

    async def stream(self, operation: Operation[T], fields: Fields, options: Options | None) -> AsyncGenerator[T, None]:
        events = Events()
        async with aclosing(await self._send(operation, fields, options)) as response:
            with translated(operation.is_command):
                async for piece in response.aiter_bytes():
                    for item in events.items(piece):
                        yield operation.parse(item)
        events.check_ended(operation.is_command)

    async def download(self, operation: Operation[None], fields: Fields, options: Options | None) -> "AsyncDownload":
        return AsyncDownload(await self._send(operation, fields, options), operation.is_command)

    async def start(self, operation: Operation[T], fields: Fields, options: Options | None) -> "AsyncJobHandle[T]":
        return AsyncJobHandle(id_in((await self._send(operation, fields, options)).content), operation, self)

    async def call_jobs(self, name: str, fields: Fields) -> bytes:
        return (await self._send(self._jobs[name], fields, poll_options(self._http.timeout.read))).content

    async def _send(self, operation: Operation[Any], fields: Fields, options: Options | None) -> httpx.Response:
        call = Call(operation, fields, options, self._retries)
        while True:
            try:
                with translated(operation.is_command):
                    request = call.build(self._http, self._server)
                    response = await self._http.send(request, stream=True, follow_redirects=False)
                    if call.is_streamed(response):
                        return response
                    async with aclosing(response):
                        await response.aread()
                return call.checked(response)
            except ApiError as error:
                await asyncio.sleep(call.pause_after(error))


class AsyncDownload(FileResponse):
    """A file that arrives while it is read. Iterate over it, or use `read` or `save`; or else close it."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async with aclosing(self._response):
            with translated(self._is_command):
                async for piece in self._response.aiter_bytes():
                    yield piece

    async def read(self) -> bytes:
        """Reads all of it into memory."""
        return b"".join([piece async for piece in self])

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file, completely or not at all."""
        async with self:
            with written_whole(path) as file:
                async for piece in self:
                    await asyncio.to_thread(file.write, piece)

    async def close(self) -> None:
        await self._response.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncJobHandle(Generic[T]):
    """A job that the server has stored. It goes on if this program ends."""

    def __init__(self, id: str, operation: Operation[T], transport: AsyncTransport) -> None:
        self.id = id
        self._operation = operation
        self._transport = transport

    async def wait(self, timeout: float | None = None, on_progress: Callable[[Progress], object] | None = None) -> T:
        """Waits for the result.

        Raises:
            ApiError: The job's error, `input_required` if it asks a question, or `timeout`. You can wait again.
        """
        wait = Wait(self.id, timeout, on_progress)
        while (result := wait.result_in(await self._transport.call_jobs("get", wait.next_input()))) is None:
            await asyncio.sleep(0.05)
        return self._operation.parse(result)

    async def answer(self, answers: Mapping[str, object]) -> None:
        """Answers its questions, by key. `None` declines one."""
        await self._transport.call_jobs("answer", {"id": self.id, "answers": answers})

    async def cancel(self) -> None:
        """Signals it to cancel. A job that is running may still succeed."""
        await self._transport.call_jobs("cancel", {"id": self.id})
