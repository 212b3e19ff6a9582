"""Type-checks and runs the Python and TypeScript examples of the reference.

Usage: snippets.py NODE_PROJECT
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from apps import ARCHIVE, PLANNER, SHAPES, App

EXAMPLE = re.compile(
    r"^\*\*(?:Python|TypeScript)\*\*\n\n(?P<fence>`{3,})(?P<language>\w+)\n(?P<code>.*?)\n(?P=fence)\n\n"
    r"(?:Succeeds|Fails with the code `(?P<failure>\w+)`|(?P<sample>The values are made up))",
    re.DOTALL | re.MULTILINE,
)
PROJECT = Path(sys.argv[1])


@dataclass
class Snippet:
    path: Path
    is_command: bool
    is_sample: bool
    failure: str | None


def snippets_of(app: App) -> Iterator[Snippet]:
    """Writes each example to a file in the project. It takes the server's URL as its argument."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([app.program, "docs", "--out", folder], env=app.environment, check=True, capture_output=True)
        for id, capability in app.capabilities.items():
            for example in EXAMPLE.finditer(Path(folder, f"{id}.md").read_text()):
                is_python = example["language"] == "python"
                path = PROJECT / f"snippet_{app.name}_{id.replace('.', '_')}.{'py' if is_python else 'ts'}"
                url = '__import__("sys").argv[1]' if is_python else "process.argv[2]"
                path.write_text(example["code"].replace('"http://127.0.0.1:8080"', url, 1))
                yield Snippet(path, capability["kind"] == "command", bool(example["sample"]), example["failure"])


def problem_of(snippet: Snippet, url: str) -> str | None:
    program = "python" if snippet.path.suffix == ".py" else "node"
    done = subprocess.run([program, snippet.path, url], cwd=PROJECT, capture_output=True, text=True, check=False)
    is_right = snippet.failure in done.stderr and done.returncode != 0 if snippet.failure else done.returncode == 0
    return None if is_right else f"{snippet.path.read_text()}\n{done.stderr}"


apps = {app: list(snippets_of(app)) for app in (PLANNER, ARCHIVE, SHAPES, App("transfers", "test-app"))}
subprocess.run(["tsc", "--project", PROJECT], check=True)
subprocess.run(["mypy", "--strict", *PROJECT.glob("snippet_*.py")], cwd=PROJECT, check=True)
problems: list[str | None] = []
for app, snippets in apps.items():
    # A sample claims no result.
    runnable = [snippet for snippet in snippets if not snippet.is_sample]
    assert len(runnable) >= len(app.capabilities), f"{app.name} lacks examples"
    with app.server() as shared:
        for snippet in runnable:
            with app.server() if snippet.is_command else nullcontext(shared) as url:
                problems.append(problem_of(snippet, url))
    print(f"{app.name}: {len(snippets)} examples have the right types, and {len(runnable)} were run")
sys.exit("\n".join(filter(None, problems)) or 0)
