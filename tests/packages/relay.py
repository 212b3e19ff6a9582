"""A server on loopback that stands between a client and the real server, and changes what comes back."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx


@dataclass
class Exchange:
    number: int
    """Counts from 1."""
    request_headers: httpx.Headers
    status: int
    headers: httpx.Headers
    body: bytes
    missing_bytes: int = 0
    """The connection is closed this many bytes before the length that the response announces."""
    is_answered: bool = True


@dataclass
class Relay:
    url: str
    seen: list[Exchange] = field(default_factory=list)


@contextmanager
def relay(
    upstream: str, change: Callable[[Exchange], None] = lambda _: None, tls: ssl.SSLContext | None = None
) -> Iterator[Relay]:
    """It also serves as an HTTP proxy, which sends every request to `upstream`."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self) -> None:
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = httpx.Headers(
                [it for it in self.headers.items() if it[0].lower() not in ("host", "accept-encoding")]
            )
            target = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
            real = http.request(self.command, upstream + target, headers=headers, content=content)
            exchange = Exchange(len(state.seen) + 1, headers, real.status_code, real.headers, real.content)
            state.seen.append(exchange)
            change(exchange)
            if not exchange.is_answered:
                return
            self.send_response_only(exchange.status)
            for name, value in exchange.headers.items():
                if name not in ("content-length", "content-encoding", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("content-length", str(len(exchange.body)))
            self.end_headers()
            self.wfile.write(exchange.body[: len(exchange.body) - exchange.missing_bytes])

        do_GET = do_POST = do_PUT = do_PATCH = forward

    with httpx.Client(trust_env=False) as http, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        state = Relay(f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield state
        finally:
            server.shutdown()
