"""Calls a capability's MCP tool, and makes its result look like the response of a route."""

import base64
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from .errors import ApiError, from_json, unexpected
from .operation import Operation, Options
from .routes import Request
from .values import to_json

_VERSION = "2026-07-28"


def to_tool(operation: Operation[Any], fields: Mapping[str, object], options: Options) -> Request:
    arguments = json.loads(to_json(fields))
    meta: dict[str, object] = {
        "io.modelcontextprotocol/protocolVersion": _VERSION,
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
        "dev.onefold/answers": options.get("answers"),
        "dev.onefold/idempotency-key": options.get("idempotency_key"),
    }
    params = {"name": operation.tool, "arguments": arguments, "_meta": {k: v for k, v in meta.items() if v is not None}}
    headers = {
        "Accept": "application/json, text/event-stream, application/problem+json",
        "Content-Type": "application/json",
        "Mcp-Protocol-Version": _VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": operation.tool or "",
    }
    for name, *path in operation.mirrored:
        value = arguments
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            text = value if isinstance(value, str) else to_json(value)
            headers[name] = f"=?base64?{base64.b64encode(text.encode()).decode()}?="
    body = to_json({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return Request("POST", "/mcp", headers, body, is_for_tool=True)


def as_route_response(operation: Operation[Any], response: httpx.Response) -> httpx.Response:
    try:
        message = response.json()
        if "error" in message:
            raise from_json(message["error"]["data"])
        result = message["result"]
        if result.get("isError"):
            raise from_json(json.loads(result["content"][0]["text"]))
        return _converted(operation, result)
    except (ValueError, LookupError, TypeError) as cause:
        raise unexpected(response.text[:500]) from cause


def _converted(operation: Operation[Any], result: Mapping[str, Any]) -> httpx.Response:
    if operation.is_job:
        return httpx.Response(202, json={"id": result["taskId"]})
    structured = result.get("structuredContent", {})
    match operation.returns:
        case "object":
            return httpx.Response(200, content=to_json(structured))
        case "value":
            return httpx.Response(200, content=to_json(structured["result"]))
        case "content":
            return httpx.Response(200, content=to_json(_parts(result)))
        case "items":
            cut = {"code": "too_large", "reason": "output_too_large", "message": structured.get("hint")}
            end = "event: end\ndata: {}" if structured["complete"] else f"event: error\ndata: {to_json(cut)}"
            events = [f"data: {to_json(item)}" for item in structured["items"]] + [end, ""]
            return httpx.Response(200, content="\n\n".join(events))
        case "file":
            file = _parts(result)[0]
            headers = {"Content-Type": file["media_type"]}
            if "name" in file:
                headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(file['name'], safe='')}"
            return httpx.Response(200, headers=headers, content=base64.b64decode(file["data"]))


def _parts(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [_part(block) for block in result["content"] if "dev.onefold/rendered" not in block.get("_meta", {})]


def _part(block: Mapping[str, Any]) -> dict[str, Any]:
    if block["type"] == "resource_link":
        raise ApiError("too_large", f"the file is too large for a tool; get it from {block['uri']}", "output_too_large")
    block = block.get("resource", block)
    known = block.get("_meta", {}).get("dev.onefold/file")
    if known is None:
        return {"type": "text", "text": block["text"]}
    data = (
        base64.b64encode(block["text"].encode()).decode() if "text" in block else block.get("blob", block.get("data"))
    )
    return {"type": "file", "media_type": block["mimeType"], "data": data, **known}
