"""The Python client lists and calls the planner's transition on the sample plan, in both protocol versions.

Usage: planner.py URL_FOR_LEGACY URL_FOR_MODERN
"""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters, types
from targets import LEGACY, MODERN, stdio

TOOL = "majordomus_plan_transition"
START = {"issue": "I0001", "transition": "start"}


async def start_an_issue(target: StdioServerParameters | str, mode: str, version: str) -> None:
    async with Client(target, mode=mode, read_timeout_seconds=30) as client:
        assert client.protocol_version == version
        assert TOOL in [tool.name for tool in (await client.list_tools()).tools]
        started = await client.call_tool(TOOL, START)
        assert not started.is_error and started.structured_content["to"] == "ACTIVE", started
        again = await client.call_tool(TOOL, START)
        assert again.is_error and isinstance(again.content[0], types.TextContent)
        assert json.loads(again.content[0].text)["code"] == "refused"
    print(f"ok: planner, {'http' if isinstance(target, str) else 'stdio'}, {version}")


async def read_only_moves_nothing() -> None:
    async with Client(stdio(["planner", "--sample", "mcp", "--read-only"])) as client:
        tools = (await client.list_tools()).tools
        assert tools and all(tool.annotations and tool.annotations.read_only_hint for tool in tools)
        before = await client.read_resource("plan://issue/I0001")
        try:
            await client.call_tool(TOOL, START)
        except MCPError as refusal:
            assert refusal.code == -32602
        else:
            raise AssertionError("a read-only server took a transition")
        assert await client.read_resource("plan://issue/I0001") == before
    print("ok: planner, read-only")


async def main(legacy_url: str, modern_url: str) -> None:
    for url, mode, version in [(legacy_url, "legacy", LEGACY), (modern_url, MODERN, MODERN)]:
        await start_an_issue(stdio(["planner", "--sample", "mcp"]), mode, version)
        await start_an_issue(url, mode, version)
    await read_only_moves_nothing()


asyncio.run(main(*sys.argv[1:]))
