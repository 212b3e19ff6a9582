//! Warns about what a known MCP client or model provider would refuse.

use std::collections::BTreeSet;

use serde_json::Value;

use super::CapabilityReport;
use crate::model::Settings;
use crate::registry::Entry;
use crate::schema::each_subschema;
use crate::schema::portable::{is_input_format, is_output_format};

/// Roughly 4,000 tokens.
const LARGE_TOOL: usize = 16 << 10;

pub fn run(entry: &Entry, settings: &Settings, checked: &mut CapabilityReport) {
    let warnings = &mut checked.warnings;
    warnings.extend(entry.resource.and_then(|template| {
        Some(format!("some MCP clients refuse the URI `{}`, since {}", template.0, template.flaw()?))
    }));
    if entry.ui.as_ref().is_some_and(|ui| !ui.options.page.contains('<')) {
        warnings.push("its `ui` is not HTML; for the page in a file, write `ui = include_str!(\"page.html\")`".into());
    }
    let Some(tool) = crate::mcp::tool(entry, settings) else { return };
    let bytes = *checked.tool_bytes.insert(tool.to_string().len());
    if bytes > LARGE_TOOL {
        warnings.push(format!("its tool takes {bytes} bytes of a model's context; use smaller types, or search mode"));
    }
    let [input, output] = ["inputSchema", "outputSchema"].map(|side| all_schemas(&tool[side]));
    let is_union = ["oneOf", "anyOf", "allOf"].iter().any(|union| input[0].get(union).is_some());
    let refused =
        input.iter().flat_map(|schema| refused_keywords(schema)).chain(is_union.then_some("a union at the root"));
    if let Some(refused) = listed(refused, "; ") {
        warnings.push(format!("some MCP clients refuse what its input schema has: {refused}"));
    }
    let formats = output.iter().filter_map(|schema| schema["format"].as_str());
    if let Some(formats) = listed(formats.filter(|it| is_input_format(it) && !is_output_format(it)), "`, `") {
        warnings.push(format!("some MCP clients refuse outputs that the Rust types allow, for the format `{formats}`"));
    }
    let names = input.iter().filter_map(|schema| schema["properties"].as_object()).flat_map(|all| all.keys());
    if let Some(names) = listed(names.map(String::as_str).filter(|name| !is_portable_name(name)), "`, `") {
        warnings.push(format!(
            "model providers refuse every tool if one has a field such as `{names}`; rename it to 1 to 64 letters, \
             digits, `_`, `.` and `-`, and keep the old name with `#[serde(alias = \"..\")]`"
        ));
    }
    let mut headers = HeaderRules::default();
    headers.check(input[0], true);
    warnings.extend(headers.problems.iter().map(|it| format!("MCP clients on HTTP drop this tool, since {it}")));
}

/// The schema itself comes first.
fn all_schemas(schema: &Value) -> Vec<&Value> {
    let mut all = vec![schema];
    each_subschema(schema, &mut |inner| all.extend(all_schemas(inner)));
    all
}

fn listed<'a>(words: impl Iterator<Item = &'a str>, separator: &str) -> Option<String> {
    let words = Vec::from_iter(words.collect::<BTreeSet<_>>());
    (!words.is_empty()).then(|| words.join(separator))
}

fn refused_keywords(schema: &Value) -> impl Iterator<Item = &'static str> {
    let mut members = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let rules = [
        (schema.get("$ref").is_some(), "`$ref`, which a recursive type needs"),
        (schema.get("oneOf").is_some(), "`oneOf`"),
        (schema["type"].is_array(), "a list of types"),
        (schema["format"].as_str().is_some_and(|format| !is_input_format(format)), "a format of its own"),
        (members.any(Value::is_boolean), "a property whose schema is a boolean"),
    ];
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, what)| what)
}

fn is_portable_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// The specification's rules for `x-mcp-header`.
#[derive(Default)]
struct HeaderRules {
    seen: BTreeSet<String>,
    problems: Vec<String>,
}

impl HeaderRules {
    /// `is_direct` says whether only `properties` lead to the schema.
    fn check(&mut self, schema: &Value, is_direct: bool) {
        if let Some(header) = schema.get("x-mcp-header") {
            let name = header.as_str().unwrap_or_default();
            let problem = match schema["type"].as_str() {
                _ if http::HeaderName::try_from(name).is_err() => Some("is not the name of a header"),
                _ if !self.seen.insert(name.to_lowercase()) => Some("is used twice"),
                _ if !is_direct => Some("is inside a list, a map, an enum or a recursive type"),
                Some("string" | "integer" | "boolean") => None,
                _ => Some("is not on a string, an integer or a boolean"),
            };
            self.problems.extend(problem.map(|problem| format!("the `x-mcp-header` {header} {problem}")));
        }
        let properties = || schema["properties"].as_object().into_iter().flat_map(|all| all.values());
        each_subschema(schema, &mut |inner| {
            self.check(inner, is_direct && properties().any(|it| std::ptr::eq(it, inner)))
        });
    }
}
