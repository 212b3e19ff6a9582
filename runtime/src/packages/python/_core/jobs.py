"""The wait for a job. This does no I/O, so both transports use it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from .errors import ApiError, from_json, unexpected
from .operation import Options
from .values import to_json

_LONGEST_POLL = 20.0


@dataclass(frozen=True)
class Progress:
    """How far a job has come."""

    done: int
    total: int | None
    message: str


def id_in(response: bytes) -> str:
    try:
        return str(json.loads(response)["id"])
    except (ValueError, LookupError, TypeError) as cause:
        raise unexpected("it is not a job") from cause


def poll_options(timeout: float | None) -> Options:
    """The server is silent while it waits for a job, and that must not count as a timeout."""
    return {} if timeout is None else {"timeout": timeout + _LONGEST_POLL}


class Wait:
    def __init__(self, id: str, timeout: float | None, on_progress: Callable[[Progress], object] | None) -> None:
        self._id = id
        self._deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        self._on_progress = on_progress
        self._reported: Progress | None = None

    def next_input(self) -> dict[str, str]:
        """The server answers at once when the job ends, but not when it makes progress."""
        seconds = min(0.5 if self._on_progress else _LONGEST_POLL, max(self._deadline - time.monotonic(), 0.0))
        return {"id": self._id, "wait": f"{round(seconds * 1000)}ms"}

    def result_in(self, response: bytes) -> str | None:
        """The JSON of the result, or `None` if the job goes on. Raises its error or its questions."""
        job = json.loads(response)
        if self._on_progress and (found := job.get("progress")):
            progress = Progress(found["done"], found.get("total"), found.get("message", ""))
            if progress != self._reported:
                self._reported = progress
                self._on_progress(progress)
        if job["status"] == "succeeded":
            return to_json(job.get("result"))
        if "error" in job:
            raise from_json(job["error"])
        if questions := job.get("questions"):
            keys = ", ".join(f"`{question['key']}`" for question in questions)
            raise ApiError("input_required", f"the job waits for an answer to {keys}", data={"questions": questions})
        if time.monotonic() >= self._deadline:
            raise ApiError("timeout", f"the job {self._id} is still running", "still_running", {"job": job})
        return None
