"""A check for schemathesis: each answer fits the schema that the document gives it.

Schemathesis 4.32 rewrites a response's `prefixItems` as draft 4's `items` and then refuses the result as draft 2020-12.
So an answer that can hold a tuple is validated by `jsonschema`, and any other by schemathesis's own check.
"""

from typing import Any

import schemathesis
from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
from schemathesis.specs.openapi.checks import response_schema_conformance


def holds_tuple(node: Any, components: dict[str, Any], seen: set[str]) -> bool:
    if isinstance(node, list):
        return any(holds_tuple(item, components, seen) for item in node)
    if not isinstance(node, dict):
        return False
    inner = list(node.values())
    if isinstance(target := node.get("$ref"), str) and target not in seen:
        seen.add(target)
        inner.append(components["schemas"][target.rpartition("/")[2]])
    return "prefixItems" in node or holds_tuple(inner, components, seen)


@schemathesis.check
def answer_fits_its_schema(context: Any, response: Any, case: Any) -> bool | None:
    components = case.operation.schema.raw_schema["components"]
    described = case.operation.definition.raw["responses"].get(str(response.status_code), {})
    schema = described.get("content", {}).get("application/json", {}).get("schema")
    if not holds_tuple(schema, components, set()):
        return response_schema_conformance(context, response, case)
    faults = list(Draft202012Validator({**schema, "components": components}).iter_errors(response.json()))
    assert not faults, faults[0].message
    return None
