"""Runs the commands app on a real pseudo-terminal: what only a person at one would see.

Each check runs twice: with the command's work done in its own process, and by a server through `--remote`.
"""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

CTRL_C, CTRL_D = "\x03", "\x04"
Run = Callable[..., tuple[int, str]]


def here(line: str, keys: Sequence[tuple[str, str]] = (), columns: int = 80, **env: str) -> tuple[int, str]:
    """Types each of `keys` once its cue has been shown. Gives the exit code and all that was shown."""
    pid, terminal = pty.fork()
    if pid == 0:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        variables = {"PATH": os.environ["PATH"], "TEST_APP": "commands", "TERM": "xterm", **env}
        os.execvpe("test-app", ["test-app", *line.split()], variables)
    shown, seen, pending = b"", 0, list(keys)
    while True:
        assert select.select([terminal], [], [], 30)[0], f"`{line}` hangs after {shown!r}"
        try:
            chunk = os.read(terminal, 4096)
        except OSError:  # Linux's way of saying that the program has ended
            break
        if not chunk:
            break
        shown += chunk
        if pending and pending[0][0].encode() in shown[seen:]:
            os.write(terminal, pending.pop(0)[1].encode())
            seen = len(shown)
    os.close(terminal)
    assert not pending, f"`{line}` never showed {pending[0][0]!r} in {shown!r}"
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), shown.decode().replace("\r\n", "\n")


@contextmanager
def server(env: dict[str, str]) -> Iterator[str]:
    variables = {"PATH": os.environ["PATH"], "TEST_APP": "commands", "ONEFOLD_BIND": "127.0.0.1:0", **env}
    with subprocess.Popen(["test-app", "serve"], env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            process.kill()


def remotely(line: str, keys: Sequence[tuple[str, str]] = (), columns: int = 80, **env: str) -> tuple[int, str]:
    with server(env) as url:
        return here(f"--remote {url} {line}", keys, columns, **env)


def a_table_fits_the_terminal(run: Run) -> None:
    _, shown = run("shop stock", columns=40, NO_COLOR="1")
    assert "…" in shown and max(map(len, shown.splitlines())) == 40, shown


def colour_is_for_terminals_that_want_it(run: Run) -> None:
    for line in ("shop stock", "--help", "fail refused", "sum --stray"):
        assert "\x1b[" in run(line)[1], line
        assert "\x1b" not in run(line, NO_COLOR="1")[1], line
        assert "\x1b" not in run(line, TERM="dumb")[1], line


def a_file_is_not_written_to_the_terminal(run: Run) -> None:
    code, shown = run("logo")
    assert code == 2 and "--output FILE" in shown and "PNG" not in shown, shown


def the_bar_is_drawn_and_taken_away(run: Run) -> None:
    code, shown = run("count 8")
    assert code == 0 and "] 8/8 counting" in shown and shown.endswith(" \r8\n"), repr(shown)


def a_question_is_a_prompt(run: Run) -> None:
    code, shown = run("wipe", [("[y/n]", "y\n"), ("[standard/express]", "slow\n"), ("[standard/express]", "express\n")])
    assert code == 0 and shown.endswith("true\nexpress\n"), shown
    assert run("wipe", [("[y/n]", CTRL_D)])[0] == 4
    assert run("wipe", [("[y/n]", CTRL_C)])[0] == 130


def ctrl_c_stops_a_query_and_twice_a_command(run: Run) -> None:
    assert run("count 1000", [("counting", CTRL_C)])[0] == 130
    again = [("Ctrl-C again", CTRL_C)] if run is here else []
    assert run("ship unused --stubborn", [("started", CTRL_C), *again])[0] == 130


def a_transfer_has_a_bar_and_can_follow_a_question(run: Run) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/a", "w") as file:
            file.write("read twice")
        for line in (f"put b {folder}/a", f"get a -o {folder}/c"):
            code, shown = run(line, TEST_APP="transfers", FILES=folder)
            assert code == 0 and "=] 10 B/10 B a\r " in shown, repr(shown)
        code, shown = run(f"echo --then ask --file {folder}/a", [("[y/n]", "y\n")], TEST_APP="transfers")
        assert code == 0 and "read twice" in shown, repr(shown)


def items_are_shown_as_they_come_and_never_twice(run: Run) -> None:
    assert run("feed --count 2", [("1", CTRL_C)], TEST_APP="transfers")[0] == 130
    code, shown = run("rows 1 --then ask", TEST_APP="transfers")
    assert code == 2 and "--answer" in shown, shown


for check in (
    a_table_fits_the_terminal,
    colour_is_for_terminals_that_want_it,
    a_file_is_not_written_to_the_terminal,
    the_bar_is_drawn_and_taken_away,
    a_question_is_a_prompt,
    ctrl_c_stops_a_query_and_twice_a_command,
    a_transfer_has_a_bar_and_can_follow_a_question,
    items_are_shown_as_they_come_and_never_twice,
):
    for run in (here, remotely):
        check(run)
        print("ok", check.__name__, run.__name__)
