"""The Python client shows which scope a call lacks.

Usage: scopes.py URL TOKEN_THAT_ONLY_READS
"""

import asyncio
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from targets import MODERN


async def main(url: str, token: str) -> None:
    for mode in ["legacy", MODERN]:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"})
        async with http, Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            try:
                shown = str(await client.call_tool("add", {"amount": 1}))
            except MCPError as error:
                shown = str(error)
            assert "agents:write" in shown, shown
            print(f"ok: python, {mode}: {shown}")


asyncio.run(main(*sys.argv[1:]))
