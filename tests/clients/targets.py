"""What the Python checks connect to."""

import os
from collections.abc import Sequence

from mcp import StdioServerParameters

LEGACY = "2025-11-25"
MODERN = "2026-07-28"


def stdio(command: Sequence[str]) -> StdioServerParameters:
    """The client passes on little of the environment unless told to, and `TEST_APP` is part of it."""
    return StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ))
