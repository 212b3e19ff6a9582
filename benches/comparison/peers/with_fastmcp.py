"""The operation in FastMCP, with no sessions, JSON replies and no access log."""

import socket
import sys

import uvicorn
from fastmcp import FastMCP
from pydantic import BaseModel

server = FastMCP("records")


class Record(BaseModel):
    """What was found."""

    name: str
    labels: str
    owner: str
    status: str
    region: str
    created: str
    updated: str
    summary: str


@server.tool
async def look_up(name: str, labels: list[str]) -> Record:
    """Look up a record."""
    return Record(
        name=name,
        labels=str(len(labels)),
        owner="platform",
        status="active",
        region="eu-west",
        created="2026-01-05T09:00:00Z",
        updated="2026-03-17T16:30:00Z",
        summary="A record of about the size that a small API returns.",
    )


if sys.argv[1] == "mcp":
    server.run(show_banner=False, log_level="WARNING")
else:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    app = server.http_app(stateless_http=True, json_response=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
