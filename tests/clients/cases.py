"""The Python client lists an app's tools and calls each with its cases, and with generated values. It checks each
result against the schema.

Usage: cases.py URL PROGRAM GENERATED_CALLS
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, types
from targets import MODERN, stdio


def holds(actual: Any, expected: Any) -> bool:
    """Whether `expected` is a subset of `actual`, as a case's `returns` is of the output."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return bool(actual == expected)


def judge(result: types.CallToolResult, expected: dict[str, Any], capability: dict[str, Any]) -> bool:
    if expected["outcome"] == "failure":
        [block] = result.content
        return (
            result.is_error
            and isinstance(block, types.TextContent)
            and json.loads(block.text)["code"] == expected["code"]
        )
    output = result.structured_content
    if output is None or "returns" not in expected:
        return not result.is_error and bool(result.content)
    is_wrapped = list(output) == ["result"] and "result" not in capability["output_schema"].get("properties", {})
    return holds(output["result"] if is_wrapped else output, expected["returns"])


async def call_all(client: Client, capabilities: list[dict[str, Any]]) -> int:
    tools = [tool.name for tool in (await client.list_tools()).tools]
    assert tools == [capability["surfaces"]["mcp"] for capability in capabilities]
    for name, capability in zip(tools, capabilities, strict=True):
        assert capability["cases"], f"{name} has no case to call it with"
        for case in capability["cases"]:
            meta: Any = {"dev.onefold/answers": case["answers"]} if "answers" in case else None
            result = await client.call_tool(name, case["input"], meta=meta)
            assert judge(result, case["expected"], capability), f"{name}, {case}: {result}"
    for name, arguments in json.loads(Path(generated).read_text()):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, f"{name}, {arguments}: {result}"
    return len(tools)


async def main(url: str, program: str, capabilities: list[dict[str, Any]]) -> None:
    for name, mode in [("stdio", "legacy"), ("http", MODERN)]:
        async with Client(
            url if name == "http" else stdio([program, "mcp"]), mode=mode, read_timeout_seconds=30
        ) as client:
            print(f"ok: python, {name}, {mode}: the cases of {await call_all(client, capabilities)} tools")


url, program, generated = sys.argv[1:]
listing = json.loads(subprocess.check_output([program, "capabilities", "--json"]))
asyncio.run(main(url, program, [capability for capability in listing if capability["surfaces"]["mcp"]]))
