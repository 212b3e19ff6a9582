"""Runs every shell example of a Markdown reference, and compares the answer with the one shown.

Usage: examples.py FOLDER NAME COMMAND...

COMMAND runs the app that the examples call NAME, on state that is fresh each time it starts.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

EXAMPLE = re.compile(
    r"^(?P<fence>`{3,})sh\n(?P<call>(?:(?!\n```).)*)\n(?P=fence)\n\n(?P<verb>Answers|Exits) (?P<number>\d+)"
    r"(?:(?: and gives a line for each item)?\.|[^\n]*:\n\n(?P<second>`{3,})json\n(?P<holds>.*?)\n(?P=second))$",
    re.DOTALL | re.MULTILINE,
)
# A sample claims no result.
SAMPLE = re.compile(r"^```sh\n(?:(?!```).*\n)*```\n\nThe values are made up", re.MULTILINE)


def holds(whole: object, part: object) -> bool:
    """Whether `whole` is `part`, but for further members of its objects."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def shell(script: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            ["sh", "-c", script],
            check=False,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )


def over_http(call: str, command: list[str]) -> tuple[int, str]:
    serve = [*command, "serve", "--bind", "127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = server.stderr.readline().removeprefix("listening on ").strip()
            options = "--silent --noproxy '*' --write-out '%{stderr}%{http_code}'"
            if "| head" in call:
                # On a quiet feed, curl never learns that `head` has gone.
                options += " --max-time 5"
            done = shell(f'curl() {{ command curl {options} "$@"; }}\n' + call.replace("http://127.0.0.1:8080", url, 1))
            return int(done.stderr), done.stdout
        finally:
            server.terminate()


def as_command(call: str, name: str, command: list[str]) -> tuple[int, str]:
    done = shell(f'{name}() {{ command {shlex.join(command)} "$@"; }}\n{call}')
    return done.returncode, done.stdout or done.stderr


def main(folder: str, name: str, *command: str) -> None:
    ran: Counter[str] = Counter()
    wrong: list[str] = []
    for page in sorted(Path(folder).glob("*.md")):
        text = page.read_text()
        examples = list(EXAMPLE.finditer(text))
        samples = len(SAMPLE.findall(text))
        shown = text.count("**curl**") + text.count("**Command**")
        assert len(examples) + samples == shown, f"{page} has an unread example"
        for example in examples:
            call, is_http = example["call"], example["verb"] == "Answers"
            number, answer = over_http(call, list(command)) if is_http else as_command(call, name, list(command))
            if "a line for each item" in example[0]:
                answer = f"[{','.join(answer.splitlines())}]"
            is_right = number == int(example["number"]) and (
                example["holds"] is None or holds(json.loads(answer), json.loads(example["holds"]))
            )
            if not is_right:
                wrong.append(f"{page}:\n{example[0]}\n\ngave {number}: {answer}")
            ran[example["verb"]] += 1
    assert not wrong, "\n\n".join(wrong)
    assert ran["Answers"] and ran["Exits"], f"{folder} lacks examples"
    print(f"{name}: {ran['Answers']} curl and {ran['Exits']} command examples answer as shown")


if __name__ == "__main__":
    main(*sys.argv[1:])
