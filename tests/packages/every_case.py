"""Runs every case through each client. The answers must be what the case expects, and all the same.

Usage: every_case.py NODE_PROJECT
"""

import json
import re
import sys
from contextlib import nullcontext

from apps import ARCHIVE, PLANNER, SHAPES, App, Json
from callers import CALLERS, Answer, Call, Unwritable

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def holds(actual: Json, expected: Json) -> bool:
    """Whether `expected` is a subset of `actual`, as a case's `returns` is of the output."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return bool(actual == expected)


def is_expected(answer: Answer, expected: Json) -> bool:
    if expected["outcome"] == "failure":
        return bool(answer.get("error", {}).get("code") == expected["code"])
    if "file" in answer:
        return bool(answer["file"] == expected.get("returns", {}).get("data", answer["file"]))
    return "output" in answer and holds(answer["output"], expected.get("returns", answer["output"]))


def comparable(answer: Answer, capability: Json) -> Answer:
    """Each server stamps its own times. Only a type with a flattened map may have fields that Python does not know."""
    text = TIME.sub("<time>", json.dumps(answer))
    is_open = re.search(r'"(additional|unevaluated)Properties": [{t]', json.dumps(capability["output_schema"]))
    return dict(json.loads(re.sub(r'"\+([^"]*":)', r'"\1', text) if is_open else text))


def problems_of(app: App) -> list[str]:
    problems, count, unwritable = [], 0, set()
    with app.server() as shared:
        for id, capability in app.capabilities.items():
            if not (capability["surfaces"]["http"] or capability["surfaces"]["mcp"]):
                print(f"{app.name}: no server offers {id}")
                continue
            for case in capability["cases"]:
                call = Call(app, id, case["input"], case.get("answers", {}), case.get("take"))
                answers = {}
                for caller in CALLERS:
                    with app.server() if capability["kind"] == "command" else nullcontext(shared) as url:
                        try:
                            answers[caller.__name__] = comparable(caller(url, call), capability)
                        except Unwritable:
                            unwritable.add(f"{id}/{case['name']}")
                            assert case["expected"].get("code") == "invalid_input", f"Python cannot write {call}"
                if "python" not in answers:
                    # TypeScript's types refuse this input too. If it is forced, the client may be the one to say so.
                    answers = {it: {"error": {"code": answers[it]["error"]["code"]}} for it in answers}
                first, count = answers["command_line"], count + 1
                expected = json.loads(TIME.sub("<time>", json.dumps(case["expected"])))
                if not is_expected(first, expected) or any(answer != first for answer in answers.values()):
                    problems.append(f"{id}, {case}:" + "".join(f"\n  {it}: {answers[it]}" for it in answers))
    print(f"{app.name}: {count - len(problems)} of {count} cases agree; Python's signatures refuse {len(unwritable)}")
    assert count > 0
    return problems


sys.exit("\n".join(problem for app in (SHAPES, ARCHIVE, PLANNER) for problem in problems_of(app)) or 0)
