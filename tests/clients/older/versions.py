"""The Python client of protocol 2025-06-18, which parses every URI and fails on an event without a message.

Usage: versions.py SHAPES_URL AGENTS_URL GENERATED_CALLS
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import ClientSession, types
from mcp.client.streamable_http import streamablehttp_client
from pydantic import AnyUrl


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[ClientSession]:
    errors: list[Exception] = []

    async def on_message(message: object) -> None:
        if isinstance(message, Exception):
            errors.append(message)

    async with (
        streamablehttp_client(url) as (read, write, _),
        ClientSession(read, write, message_handler=on_message) as session,
    ):
        assert (await session.initialize()).protocolVersion == "2025-06-18"
        yield session
    assert not errors, errors


async def main(shapes: str, agents: str, calls: list[tuple[str, dict[str, object]]]) -> None:
    async with connect(shapes) as session:
        for name, arguments in calls:
            result = await session.call_tool(name, arguments)
            assert not result.isError, f"{name}, {arguments}: {result}"
    async with connect(agents) as session:
        for resource in (await session.list_resources()).resources:
            assert len((await session.read_resource(resource.uri)).contents) == 1
        [dish] = (await session.read_resource(AnyUrl("Https://Example.com/café/crème"))).contents
        assert isinstance(dish, types.TextResourceContents) and dish.text == "crème"
        assert [block.type for block in (await session.call_tool("misplaced")).content] == ["resource"]
    print(f"ok: python, 2025-06-18: {len(calls)} generated calls")


asyncio.run(main(sys.argv[1], sys.argv[2], json.loads(Path(sys.argv[3]).read_text())))
