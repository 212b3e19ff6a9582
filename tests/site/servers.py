"""The servers that the browser talks to: apps, a proxy and a token issuer."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

TOKEN = "every-scope-of-the-documents"
PREFIX = "/shop/v1"


@dataclass
class Server:
    url: str
    process: "subprocess.Popen[str]"
    folder: Path


@contextmanager
def app(name: str, *flags: str, port: int = 0, **variables: str) -> Iterator[Server]:
    """Starts an app on state of its own."""
    program = [name, "--sample"] if name in ["planner", "archive"] else ["test-app"]
    command = [*program, "serve", "--bind", f"127.0.0.1:{port}", "--log-level", "error", *flags]
    with tempfile.TemporaryDirectory() as folder:
        folders = dict.fromkeys(["XDG_STATE_HOME", "JOURNAL", "FILES"], folder)
        environment = {**os.environ, "TEST_APP": name, **folders, **variables}
        with subprocess.Popen(command, env=environment, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr
                url = next(line.split()[-1] for line in process.stderr if line.startswith("listening on"))
                yield Server(url, process, Path(folder))
            finally:
                process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def proxy(upstream: str) -> Iterator[str]:
    """Starts nginx with the app under `PREFIX`, and gives the app's URL there."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        Path(folder, "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{port};
                    location {PREFIX}/ {{
                        proxy_pass {upstream}/; proxy_http_version 1.1; proxy_set_header Host $http_host;
                    }}
                }}
            }}""")
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
            try:
                while process.poll() is None and not Path(folder, "nginx.pid").exists():
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}{PREFIX}"
            finally:
                process.kill()


@dataclass
class Issuer:
    url: str
    key: ec.EllipticCurvePrivateKey

    def token(self, scope: str, *, expires_in: int = 600) -> str:
        claims = {"iss": self.url, "aud": "shop", "sub": "ada", "scope": scope, "exp": int(time.time()) + expires_in}
        return jwt.encode(claims, self.key, "ES256", {"kid": "only"})


@contextmanager
def issuer() -> Iterator[Issuer]:
    """Serves an issuer's metadata and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    public = {**jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "only", "alg": "ES256"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            document = {"keys": [public]} if self.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield Issuer(url, key)
        finally:
            server.shutdown()
