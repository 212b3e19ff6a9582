"""Where calls go, and what they all carry."""

from typing import Any

import httpx

# A proxy from the environment cannot reach this machine's servers, and must not see their tokens.
_LOOPBACK = ("all://localhost", "all://127.0.0.1", "all://[::1]")


class Server:
    def __init__(self, url: str, token: str | None, app: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("the server's URL must start with http:// or https://")
        self.url = url.rstrip("/")
        self.headers = {"Onefold-App": app}
        if token := (token or "").strip():
            if not (token.isascii() and token.isprintable()):
                raise ValueError("the token must be one line of ASCII text")
            self.headers["Authorization"] = f"Bearer {token}"


def http_settings(timeout: float | None) -> dict[str, Any]:
    """The arguments for httpx's client, unless the caller has brought one."""
    return {
        "timeout": httpx.Timeout(timeout, connect=10.0),
        "mounts": dict.fromkeys(_LOOPBACK),
    }
