//! Warns about things that make a capability hard to use, or make an MCP client reject its tool.

use serde_json::Value;

use super::CapabilityReport;
use crate::model::{Settings, Surface};
use crate::registry::Entry;
use crate::schema::each_subschema;

/// Roughly 4,000 tokens.
const LARGE_TOOL: usize = 16 << 10;

const STANDARD_FORMATS: &[&str] = &[
    "date-time",
    "date",
    "time",
    "duration",
    "email",
    "idn-email",
    "hostname",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uri-reference",
    "iri",
    "iri-reference",
    "uuid",
    "uri-template",
    "json-pointer",
    "relative-json-pointer",
    "regex",
];

pub fn run(entry: &Entry, settings: &Settings, checked: &mut CapabilityReport) {
    if entry.description().is_empty() {
        checked.warnings.push("has no description; write a doc comment on the function".into());
    }
    let undescribed = entry.shape().fields.iter().filter(|field| field.description.is_empty());
    let undescribed: Vec<_> = undescribed.map(|field| field.name.as_str()).collect();
    if !undescribed.is_empty() {
        checked
            .warnings
            .push(format!("no description for `{}`; write a doc comment on each", undescribed.join("`, `")));
    }
    if ![Surface::Mcp, Surface::Http, Surface::Cli].into_iter().any(|surface| entry.is_on(surface)) {
        checked.warnings.push("is on no surface; add `mcp`, `http = \"..\"` or `cli`".into());
    }
    let Some(tool) = published(entry, settings) else { return };
    let bytes = *checked.tool_bytes.insert(tool.to_string().len());
    if bytes > LARGE_TOOL {
        checked
            .warnings
            .push(format!("its tool takes {bytes} bytes of a model's context; use smaller types, or search mode"));
    }
    let input = &tool["inputSchema"];
    let mut refused = Vec::new();
    refused.extend(
        ["oneOf", "anyOf", "allOf"].iter().any(|union| input.get(union).is_some()).then_some("a union at the root"),
    );
    refusals(input, &mut refused);
    refused.sort_unstable();
    refused.dedup();
    if !refused.is_empty() {
        checked.warnings.push(format!("some MCP clients refuse what its input schema has: {}", refused.join("; ")));
    }
}

#[cfg(feature = "mcp")]
fn published(entry: &Entry, settings: &Settings) -> Option<Value> {
    crate::mcp::tool(entry, settings)
}

#[cfg(not(feature = "mcp"))]
fn published(_: &Entry, _: &Settings) -> Option<Value> {
    None
}

fn refusals(schema: &Value, found: &mut Vec<&'static str>) {
    let mut members = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let rules = [
        (schema.get("$ref").is_some(), "`$ref`, which a recursive type needs"),
        (schema.get("oneOf").is_some(), "`oneOf`"),
        (schema["type"].is_array(), "a list of types"),
        (schema["format"].as_str().is_some_and(|format| !STANDARD_FORMATS.contains(&format)), "a format of its own"),
        (members.any(Value::is_boolean), "a property whose schema is a boolean"),
    ];
    found.extend(rules.into_iter().filter(|(broken, _)| *broken).map(|(_, what)| what));
    each_subschema(schema, &mut |subschema| refusals(subschema, found));
}
