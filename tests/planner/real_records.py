"""What Majordomus's own records have to give, for .ci/steps/70-planner-real-records."""

import hashlib
import json
import sys
from pathlib import Path

from replicas import call

# Worked out from the rules, with the wave after the colon.
ISSUES = {
    "DONE": "I0101:0 I0102:1 I0103:2 I0104:3 I0201:0 I0701:0 I0702:1 I0703:2 I1900:0 I4292:0",
    "ACTIVE": "I0202:1 I4291:0",
    "READY": "I0704:3",
    "BLOCKED": "I0203:2 I0204:3 I0205:4 I0206:5 I0301:0 I0302:1 I0303:2",
}
MILESTONES = {
    "M001": "DONE",
    "foundation": "DONE",
    "intent-lifecycle": "DONE",
    "M002": "ACTIVE",
    "runtime-adapters": "ACTIVE",
    "execution-telemetry": "BLOCKED",
}


def reads(url: str) -> None:
    for status, expected in ISSUES.items():
        items = call(url, f"issues?status={status}")[1]["items"]
        assert " ".join(f"{item['id']}:{item['wave']}" for item in items) == expected, items
    plan = call(url, "status")[1]
    assert {milestone["id"]: milestone["status"] for milestone in plan["milestones"]} == MILESTONES, plan
    assert (plan["active_milestone"], plan["next_ready"]) == ("M002", "I0704"), plan
    assert call(url, "validate")[1] == {"valid": True, "findings": []}


def moves(url: str, root: Path) -> None:
    def records() -> dict[str, bytes]:
        return {path.stem: path.read_bytes() for path in root.rglob("*.yaml")}

    expected = records()
    status, moved = call(url, "transition", {"issue": "I0704", "transition": "start"})
    assert (status, moved["from"], moved["to"]) == (200, "READY", "ACTIVE"), moved
    at = moved["at"]
    seal = "sha256:" + hashlib.sha256(f"majordomus.plan-event/v1\nplan_start\nI0704\n{at}\n".encode()).hexdigest()
    stamped = f"updated_at: {at}\nstarted_at: {at}\nstarted_event: {seal}\n"
    expected["I0704"] = expected["I0704"].replace(b"updated_at: 2026-09-04\n", stamped.encode())

    for issue, move, named in [("I0704", "done", "docs_build"), ("I0203", "start", "I0202")]:
        status, problem = call(url, "transition", {"issue": issue, "transition": move})
        assert status == 409 and named in problem["detail"], problem
    assert records() == expected
    event = json.loads((root / ".ai/local/state/ledger.jsonl").read_text())
    assert event == {"ts": at, "event": "plan_start", "issue": "I0704", "by": "local", "seal": seal}, event


if __name__ == "__main__":
    reads(sys.argv[1])
    moves(sys.argv[1], Path(sys.argv[2]))
    print("the real records give their statuses, and one move changes three lines")
