//! Adds to an input's schema what serde knows and schemars leaves out, by reading tiny inputs into the Rust types.

use std::any::type_name;
use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::rewrite::quoted;
use super::trace::{ASKS_FOR_FIELDS, ASKS_FOR_TYPE, Trace};
use super::{ALIASES_KEYWORD, Exact, Types, reference_name};
use crate::model::PATCH_KEYWORD;

/// Marks an object that is read as a plain struct, so that it has no flattened part. The mark is never published.
pub const PLAIN_STRUCT: &str = "x-onefold-struct";

pub fn annotate(exact: &mut Exact, trace: &dyn Fn(String) -> Trace) {
    let mut root = exact.root.take();
    Survey { exact, trace, seen: BTreeSet::new() }.schema(&mut root, &|json| json.into());
    exact.root = root;
}

/// Puts a JSON text at the place of a schema, in an input that has nothing else.
type Place<'a> = &'a dyn Fn(&str) -> String;

struct Survey<'a> {
    exact: &'a mut Exact,
    trace: &'a dyn Fn(String) -> Trace,
    seen: BTreeSet<String>,
}

impl Survey<'_> {
    fn schema(&mut self, schema: &mut Value, place: Place) {
        if let Some(name) = reference_name(schema).filter(|name| self.seen.insert(name.clone()))
            && let Some(mut definition) =
                self.exact.definitions.get_mut(&name).map(|it| std::mem::replace(it, true.into()))
        {
            self.schema(&mut definition, place);
            self.exact.definitions[&name] = definition;
        }
        let Value::Object(keywords) = schema else { return };
        let mut is_plain_struct = false;
        for (keyword, value) in keywords.iter_mut() {
            match (keyword.as_str(), value) {
                ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => {
                    parts.iter_mut().for_each(|part| self.schema(part, place));
                }
                ("items", items) => self.schema(items, &|json| place(&format!("[{json}]"))),
                ("additionalProperties", values) => self.schema(values, &|json| place(&format!(r#"{{"0":{json}}}"#))),
                ("properties", Value::Object(properties)) => is_plain_struct = self.properties(properties, place),
                _ => {}
            }
        }
        if is_plain_struct {
            keywords.insert(PLAIN_STRUCT.into(), true.into());
        }
    }

    /// Returns whether they are the fields of a plain struct.
    fn properties(&mut self, properties: &mut Map<String, Value>, place: Place) -> bool {
        let trace = self.trace;
        let member = |name: &str, json: &str| place(&format!("{{{}:{json}}}", quoted(name)));
        let fields = trace(place(ASKS_FOR_FIELDS)).fields;
        let key = |name: &str| trace(member(name, ASKS_FOR_TYPE)).last_key;
        let aliases = fields.into_iter().flatten().filter(|name| !properties.contains_key(**name));
        let aliases: Vec<_> = aliases.map(|alias| (*alias, key(alias))).collect();
        for (name, schema) in properties {
            self.schema(schema, &|json| member(name, json));
            let own =
                aliases.iter().filter(|(_, of)| fields.is_some_and(|all| all.contains(&&**name)) && *of == key(name));
            let own: Vec<_> = own.map(|(alias, _)| *alias).collect();
            let is_patch = is_option(schema) && null_has_meaning(&trace(member(name, ASKS_FOR_TYPE)), schema);
            if schema == true && !own.is_empty() {
                *schema = Map::new().into();
            }
            if let Value::Object(keywords) = schema {
                keywords.extend((!own.is_empty()).then(|| (ALIASES_KEYWORD.into(), own.into())));
                keywords.extend(is_patch.then(|| (PATCH_KEYWORD.into(), true.into())));
            }
        }
        fields.is_some()
    }
}

fn is_option(schema: &Value) -> bool {
    let has_null = |schema: &Value| schema.get("type").is_some() && Types::declared(schema).has(Types::NULL);
    has_null(schema) || schema["anyOf"].as_array().is_some_and(|branches| branches.iter().any(has_null))
}

/// Whether null may differ from leaving the member out. That takes an `Option<Option<T>>` or a `deserialize_with`.
fn null_has_meaning(trace: &Trace, schema: &Value) -> bool {
    let option = type_name::<Option<()>>().trim_end_matches("()>");
    match trace.member_type.filter(|name| !name.starts_with("serde")) {
        Some(name) => name.strip_prefix(option).is_none_or(|inner| inner.starts_with(option)),
        // serde has buffered it. Such a field needs `#[serde(default)]`, which a plain `Option` does not.
        None => schema.get("default").is_some(),
    }
}
