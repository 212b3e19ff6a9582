"""Runs jobs on PostgreSQL while workers, servers and the database are killed, and then while the disk fills.

The arguments are the command that starts the database. ONEFOLD_JOBS_URL names it.
"""

import contextlib
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

JOBS = 1000
DEADLINE = time.monotonic() + 600
JOURNAL = Path("chaos").resolve()
ENVIRONMENT = os.environ | {"TEST_APP": "durable", "JOURNAL": str(JOURNAL), "ONEFOLD_JOB_LEASE": "2s"}
RANDOM = random.Random(17)


class Process:
    """A program that can be ended and started again."""

    def __init__(self, *command: str) -> None:
        self.command = command
        self.start()

    def start(self) -> None:
        with open("chaos.log", "a") as log:
            self.child = subprocess.Popen(self.command, env=ENVIRONMENT, stderr=log)

    def end(self, how: signal.Signals) -> None:
        self.child.send_signal(how)
        self.child.wait()

    def revive(self) -> None:
        """A program refuses to start while the database is down."""
        if self.child.poll() is not None:
            self.start()


def pause(seconds: float) -> None:
    assert time.monotonic() < DEADLINE, Path("chaos.log").read_text()[-5000:]
    time.sleep(seconds)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def send(port: int, path: str, body: object = None, key: str = "") -> tuple[int, Any]:
    """The status is 0 if no response came."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            headers = {"content-type": "application/json"} | ({"idempotency-key": key} if key else {})
            connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            return response.status, json.load(response)
        except (OSError, http.client.HTTPException):
            return 0, None


def until(wanted: int, ports: list[int], path: str, body: object = None, key: str = "") -> Any:
    """Retries as a client would, on any replica."""
    while True:
        status, answer = send(RANDOM.choice(ports), path, body, key)
        if status == wanted:
            return answer
        assert status in (0, 503), (path, status, answer)
        pause(0.1)


def ended(ports: list[int], job: str) -> Any:
    while (found := until(200, ports, f"/jobs/{job}?wait=5s"))["status"] in ("queued", "running"):
        pause(0)
    return found


@contextlib.contextmanager
def deployment(database_command: list[str], workers: int) -> Iterator[tuple[Process, list[Process], list[int]]]:
    ports = [free_port(), free_port()]
    database = Process(*database_command)
    apps = [Process("test-app", "serve", "--workers", "0", "--bind", f"127.0.0.1:{port}") for port in ports]
    apps += [Process("test-app", "worker") for _ in range(workers)]
    try:
        while any(send(port, "/jobs")[0] != 200 for port in ports) or any(app.child.poll() for app in apps):
            for app in apps:
                app.revive()
            pause(0.5)
        yield database, apps, ports
    finally:
        for app in apps:
            app.end(signal.SIGKILL)
        database.end(signal.SIGINT)


def survives_kills() -> None:
    with deployment(sys.argv[1:], workers=3) as (database, apps, ports), ThreadPoolExecutor(8) as clients:

        def start(number: int) -> Any:
            pause(0.15)
            # The key makes it safe to retry a job that must not run twice.
            kind = "once" if number % 2 else "again"
            body = {"label": f"{kind}-{number}", "millis": RANDOM.randrange(400)}
            return until(202, ports, f"/{kind}", body, key=str(number))["id"]

        acknowledged = [clients.submit(start, number) for number in range(JOBS)]
        outcomes = [clients.submit(lambda started: ended(ports, started.result()), job) for job in acknowledged]
        events: Counter[str] = Counter()
        while not all(outcome.done() for outcome in outcomes):
            pause(RANDOM.uniform(0.2, 1.5))
            victim = RANDOM.choice(apps)
            if events.total() % 12 == 5:
                # This skips the checkpoint, so the database has to recover from its log.
                database.end(signal.SIGQUIT)
                database.start()
                events["database restarts"] += 1
            elif events.total() % 12 == 9:
                apps[-1].child.send_signal(signal.SIGSTOP)
                pause(4)
                apps[-1].child.send_signal(signal.SIGCONT)
                events["pauses"] += 1
            else:
                victim.end(signal.SIGKILL)
                events[f"kills of `{victim.command[1]}`"] += 1
            for app in apps:
                app.revive()
        jobs = [outcome.result() for outcome in outcomes]
        for app in apps:
            app.revive()
        assert [until(200, ports, f"/jobs/{job['id']}") for job in jobs] == jobs, "a final status has changed"

    journal = Counter((JOURNAL / "journal").read_text().splitlines())
    tally: Counter[str] = Counter()
    for number, job in enumerate(jobs):
        label = f"{job['capability'].removeprefix('t.')}-{number}"
        starts = journal[f"start {label}"]
        if job["status"] == "succeeded":
            assert job["result"]["label"] == label and journal[f"end {label}"] > 0, job
        else:
            assert label.startswith("once") and job["error"]["reason"] == "outcome_unknown", job
        assert label.startswith("again") or starts <= 1, f"{label} has run {starts} times"
        tally[f"{job['capability']} {job['status']}{', run again' if starts > 1 else ''}"] += 1
    print(dict(events), dict(tally), sep="\n")
    assert len(events) == 4 and tally["t.once failed"] and tally["t.again succeeded, run again"], (
        "too little went wrong"
    )


def survives_a_full_disk() -> None:
    """A limit on the size of a file stands in for the disk. It leaves room for a segment of the log, of 16 MiB."""
    with deployment(["prlimit", f"--fsize={20 << 20}", *sys.argv[1:]], workers=0) as (_, _, ports):
        body = {"label": "large", "_padding": RANDOM.randbytes(1 << 19).hex()}
        responses = [send(ports[0], "/again", body) for _ in range(30)]
    accepted = [job["id"] for status, job in responses if status == 202]
    refusals = {(status, problem["reason"]) for status, problem in responses if status != 202}
    assert accepted and refusals == {(503, "store_unavailable")}, refusals
    assert "File too large" in Path("chaos.log").read_text()

    with deployment(sys.argv[1:], workers=1) as (_, _, ports):
        assert all(ended(ports, job)["status"] == "succeeded" for job in accepted)
    assert (JOURNAL / "journal").read_text().count("start large") == len(accepted)
    print(f"a full disk took {len(accepted)} of {len(responses)} jobs, and all of those ran")


JOURNAL.mkdir()
survives_kills()
survives_a_full_disk()
