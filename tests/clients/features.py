"""The Python client uses a tool, a resource, a prompt, progress, cancellation and a question of the protocol app.

Usage: features.py STATELESS_URL SESSIONS_URL COMMAND...
"""

import asyncio
import sys
from typing import Any

from mcp import Client, StdioServerParameters, types
from targets import LEGACY, MODERN, stdio

ANSWERS: dict[str, Any] = {"wood": "oak", "sure": True}


async def answer(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    assert isinstance(params, types.ElicitRequestFormParams)
    return types.ElicitResult(
        action="accept", content={key: ANSWERS[key] for key in params.requested_schema["properties"]}
    )


async def until_journal_has(client: Client, event: str) -> None:
    async with asyncio.timeout(20):
        while event not in (await client.call_tool("journal")).structured_content["result"]:
            await asyncio.sleep(0.02)


async def exercise(name: str, target: StdioServerParameters | str, mode: str, version: str) -> None:
    async with Client(target, mode=mode, elicitation_callback=answer, read_timeout_seconds=30) as client:
        assert client.protocol_version == version
        assert "add" in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("add", {"a": 2, "b": 3})).structured_content == {"sum": 5}
        assert (await client.call_tool("add", {"a": 2})).is_error
        assert [block.type for block in (await client.call_tool("drawing")).content] == ["image"]

        [saw] = (await client.read_resource("shop://tool/saw")).contents
        assert isinstance(saw, types.TextResourceContents) and saw.text == "The saw hangs on the wall."
        [advice] = (await client.get_prompt("advice", {"wood": "pine", "planks": "3"})).messages
        assert isinstance(advice.content, types.TextContent) and "3 planks" in advice.content.text

        seen: list[tuple[float, float | None]] = []

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            seen.append((progress, total))

        await client.call_tool("count", {"to": 3, "pause_ms": 50}, progress_callback=on_progress)
        assert seen == [(1, 3), (2, 3), (3, 3)], seen

        label = f"python {name} {mode}"
        waiting = asyncio.create_task(client.call_tool("wait", {"label": label}))
        await until_journal_has(client, f"{label} began")
        waiting.cancel()
        await until_journal_has(client, f"{label} ended")

        built = (await client.call_tool("build", {"item": "table"})).structured_content
        assert built == {"result": {"item": "table", "count": None, "wood": "oak", "built": True}}, built
    print(f"ok: python, {name}, {mode}")


async def main(stateless: str, sessions: str, *command: str) -> None:
    await exercise("stdio", stdio(command), "legacy", LEGACY)
    await exercise("stdio", stdio(command), MODERN, MODERN)
    await exercise("http", sessions, "legacy", LEGACY)
    await exercise("http", stateless, MODERN, MODERN)
    await exercise("http", stateless, "auto", MODERN)


asyncio.run(main(*sys.argv[1:]))
