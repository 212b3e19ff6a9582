//! Makes small inputs from a schema, which together use each of its fields and variants.
//!
//! They have the right JSON types, but may break a constraint such as a pattern.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Exact, Types, format, reference_name, requires};
use crate::model::UPLOAD_KEYWORD;

/// Ends a type that requires itself.
const MAX_DEPTH: usize = 16;

/// The text for a string that has no format. It can also be read as a number.
pub const ANY_TEXT: &str = "1";

/// The smallest comes first, and there is always one.
pub fn of(exact: &Exact) -> Vec<Value> {
    Sampler { exact, expanded: BTreeSet::new() }.samples(&exact.root, MAX_DEPTH, true)
}

struct Sampler<'a> {
    exact: &'a Exact,
    /// A named type gets all of its samples only once, so that their number stays linear in the size of the schema.
    expanded: BTreeSet<String>,
}

impl Sampler<'_> {
    /// The smallest sample comes first. There is always one.
    fn samples(&mut self, schema: &Value, depth: usize, wants_all: bool) -> Vec<Value> {
        let Some(depth) = depth.checked_sub(1) else { return vec![Value::Null] };
        if schema.get(UPLOAD_KEYWORD).is_some() {
            return vec!["data:text/plain,content".into()];
        }
        let mut parts = Vec::new();
        if let (Some(name), Some(target)) = (reference_name(schema), self.exact.target(schema)) {
            let wants_all = wants_all && self.expanded.insert(name);
            parts.push(self.samples(target, depth, wants_all));
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            parts.push(self.samples(part, depth, wants_all));
        }
        for branches in ["oneOf", "anyOf"].iter().filter_map(|union| schema[union].as_array()) {
            let branches = branches.iter().take(if wants_all { usize::MAX } else { 1 });
            parts.push(branches.flat_map(|branch| self.samples(branch, depth, wants_all)).collect());
        }
        parts.retain(|samples| !samples.is_empty());
        let types = self.exact.types(schema);
        if parts.is_empty() || schema.get("properties").is_some() {
            parts.insert(0, self.own(schema, types, depth, wants_all));
        }
        combined(&parts)
    }

    fn own(&mut self, schema: &Value, types: Types, depth: usize, wants_all: bool) -> Vec<Value> {
        let listed = schema.get("const").or(schema["enum"].get(0)).or(schema["examples"].get(0));
        match types.without(Types::NULL) {
            _ if let Some(value) = listed => vec![value.clone()],
            types if types.has(Types::STRING) => {
                vec![
                    schema["format"]
                        .as_str()
                        .and_then(format::described)
                        .map_or(ANY_TEXT, |(_, example)| example)
                        .into(),
                ]
            }
            types if types.has(Types::NUMBER) => vec![schema["minimum"].as_u64().unwrap_or(0).max(1).into()],
            Types::BOOLEAN => vec![true.into()],
            Types::ARRAY => {
                match (schema["prefixItems"].as_array(), schema["minItems"].as_u64().unwrap_or(0).min(64)) {
                    (Some(items), _) => {
                        vec![items.iter().map(|item| self.samples(item, depth, false).remove(0)).collect()]
                    }
                    (None, 0) if !wants_all => vec![json!([])],
                    (None, least) => {
                        let items = self.samples(&schema["items"], depth, wants_all).into_iter();
                        items.map(|item| vec![item; least.max(1) as usize].into()).collect()
                    }
                }
            }
            Types::OBJECT => self.objects(schema, depth, wants_all),
            _ => vec![Value::Null],
        }
    }

    fn objects(&mut self, schema: &Value, depth: usize, wants_all: bool) -> Vec<Value> {
        let named = schema["properties"].as_object().into_iter().flatten().map(|(name, schema)| (&**name, schema));
        let keyed = schema["patternProperties"].as_object().into_iter().flat_map(Map::values);
        let keyed = keyed.chain(schema.get("additionalProperties").filter(|it| it.is_object()));
        let members = named.chain(keyed.map(|schema| ("1", schema)));
        let mut parts = vec![vec![json!({})]];
        for (name, member) in members.filter(|(name, _)| wants_all || requires(schema, name)) {
            let samples = self.samples(member, depth, wants_all).into_iter().map(|value| json!({ name: value }));
            parts.push((!requires(schema, name)).then(|| json!({})).into_iter().chain(samples).collect());
        }
        combined(&parts)
    }
}

/// Merges the parts of one object. Each sample of each part is used once, with the first sample of all the others.
fn combined(parts: &[Vec<Value>]) -> Vec<Value> {
    let with = |chosen: &Value, at: usize| {
        // The chosen part comes first, so that it is read even if a type refuses one of the others.
        let mut whole = chosen.clone();
        let others = parts.iter().enumerate().filter(|(other, _)| *other != at);
        if let Value::Object(members) = &mut whole {
            members.extend(others.filter_map(|(_, samples)| samples[0].as_object().cloned()).flatten());
        }
        whole
    };
    let each = parts.iter().enumerate().flat_map(|(at, samples)| {
        let is_repeat = at > 0 && samples[0] == json!({});
        samples.iter().skip(is_repeat.into()).map(move |sample| (sample, at))
    });
    each.map(|(sample, at)| with(sample, at)).collect()
}
