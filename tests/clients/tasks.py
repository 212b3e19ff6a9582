"""FastMCP's client runs the jobs of the durable app as tasks, on stdio and over HTTP.

Usage: tasks.py URL
"""

import asyncio
import os
import sys
from typing import Any

from fastmcp import Client
from fastmcp.client.transports import ClientTransport, StdioTransport, StreamableHttpTransport
from fastmcp_tasks import call_tool_task


async def agree(*_: Any) -> dict[str, bool]:
    return {"sure": True}


async def exercise(name: str, transport: ClientTransport) -> None:
    async with asyncio.timeout(60), Client(transport, elicitation_handler=agree) as client:
        # This tool refuses a client that does not take it as a task.
        result = await client.call_tool("t_brief", {"label": name})
        assert result.data.label == name, result

        task = await call_tool_task(client, "t_wipe", {})
        assert (await task.result()).structured_content == {"result": "wiped"}
        job = await client.call_tool("jobs_get", {"id": task.task_id})
        assert job.structured_content and job.structured_content["status"] == "succeeded", job

        task = await call_tool_task(client, "t_once", {"label": name, "gated": True})
        while (await task.status()).status_message != "1/2 started":
            await asyncio.sleep(0.05)
        await task.cancel()
        assert (await task.wait()).status == "cancelled"
    print(f"FastMCP, {name}: a task, its questions, its progress and its cancellation work")


async def main() -> None:
    await exercise("http", StreamableHttpTransport(sys.argv[1]))
    await exercise("stdio", StdioTransport("test-app", ["mcp"], env=dict(os.environ), keep_alive=False))


asyncio.run(main())
