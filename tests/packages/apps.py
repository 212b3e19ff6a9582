"""The apps under test, and their servers."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Json = Any


@dataclass(frozen=True)
class App:
    name: str
    program: str
    sample: tuple[str, ...] = ()
    """The flags that give a server the state that the cases expect."""

    @cached_property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "TEST_APP": self.name, "ONEFOLD_LOG_LEVEL": "error"}

    @cached_property
    def capabilities(self) -> dict[str, Json]:
        listing = subprocess.check_output([self.program, "capabilities", "--json"], env=self.environment)
        return {capability["id"]: capability for capability in json.loads(listing)}

    @contextmanager
    def server(self) -> Iterator[str]:
        """Starts a server with state of its own, and gives its URL."""
        command = [self.program, *self.sample, "serve", "--bind", "127.0.0.1:0"]
        with tempfile.TemporaryDirectory() as folder:
            environment = {**self.environment, "XDG_STATE_HOME": folder}
            with subprocess.Popen(command, env=environment, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
                try:
                    assert server.stderr
                    yield next(line.split()[-1] for line in server.stderr if line.startswith("listening on"))
                finally:
                    server.kill()


PLANNER = App("planner", "planner", ("--sample",))
ARCHIVE = App("archive", "archive", ("--sample",))
SHAPES = App("shapes", "test-app")
