//! Puts a schema's constraints into words.

use serde_json::Value;

use super::outline::{elements, only_branch};
use crate::schema::Exact;

/// A phrase and a value, such as `at most` and `100`. The value may be empty.
pub(super) type Limit = (String, String);

/// Ends the description of a list that holds itself.
const MAX_DEPTH: usize = 6;

const PHRASES: [(&str, &str); 28] = [
    ("default", "default"),
    ("format", "format"),
    ("contentEncoding", "encoding"),
    ("contentMediaType", "media type"),
    ("minimum", "at least"),
    ("exclusiveMinimum", "above"),
    ("maximum", "at most"),
    ("exclusiveMaximum", "below"),
    ("multipleOf", "a multiple of"),
    ("minLength", "length at least"),
    ("maxLength", "length at most"),
    ("pattern", "matches"),
    ("minItems", "items at least"),
    ("maxItems", "items at most"),
    ("uniqueItems", "distinct items"),
    ("contains", "has an item that fits"),
    ("minContains", "such items at least"),
    ("maxContains", "such items at most"),
    ("minProperties", "keys at least"),
    ("maxProperties", "keys at most"),
    ("dependentRequired", "fields that need others"),
    ("dependentSchemas", "fields that add rules"),
    ("not", "must not fit"),
    ("if", "if it fits"),
    ("then", "then it must fit"),
    ("else", "otherwise it must fit"),
    ("readOnly", "read-only"),
    ("deprecated", "deprecated"),
];

/// The constraints other than the type, including those of a named type, of a list's items and of a map's entries.
pub(super) fn of(exact: &Exact, schema: &Value) -> Vec<Limit> {
    within(exact, schema, MAX_DEPTH)
}

fn within(exact: &Exact, schema: &Value, depth: usize) -> Vec<Limit> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let each = |subject: &str, inner: Option<&Value>| -> Vec<Limit> {
        let limits = inner.into_iter().flat_map(|inner| within(exact, inner, depth));
        limits.map(|(phrase, value)| (format!("each {subject}: {phrase}"), value)).collect()
    };
    let parts = exact.target(schema).into_iter().chain(only_branch(schema));
    let parts = parts.chain(schema["allOf"].as_array().into_iter().flatten());
    let patterns = schema["patternProperties"].as_object().into_iter().flat_map(|patterns| patterns.keys());
    let all = own(schema)
        .chain(parts.flat_map(|part| within(exact, part, depth)))
        .chain(patterns.map(|pattern| ("each key: matches".into(), pattern.clone())))
        .chain(each("key", schema.get("propertyNames")))
        .chain(each(if schema.get("items").is_some() { "item" } else { "value" }, elements(schema)));
    let mut distinct = Vec::new();
    for limit in all {
        if !distinct.contains(&limit) {
            distinct.push(limit);
        }
    }
    distinct
}

fn own(schema: &Value) -> impl Iterator<Item = Limit> {
    let is_unsigned = schema["format"].as_str().is_some_and(|format| format.starts_with("uint"));
    let limit = move |(keyword, phrase)| match (keyword, schema.get(keyword)?) {
        ("default", Value::Null) => None,
        ("default", value) => Some((phrase, value.to_string())),
        ("minimum", least) if is_unsigned && least == 0 => None,
        ("minItems" | "maxItems", _) if schema.get("prefixItems").is_some() => None,
        (_, Value::Bool(holds)) => holds.then(|| (phrase, String::new())),
        (_, Value::String(text)) => Some((phrase, text.clone())),
        (_, value) => Some((phrase, value.to_string())),
    };
    let examples = schema["examples"].as_array().into_iter().flatten().map(|example| ("such as", example.to_string()));
    PHRASES.into_iter().filter_map(limit).chain(examples).map(|(phrase, value)| (phrase.into(), value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn limits_are_found_wherever_a_schema_keeps_them() {
        let slug = json!({ "$ref": "#/$defs/Slug" });
        let exact = Exact::from_standalone(json!({ "$defs": {
            "Slug": { "type": "string", "pattern": "^a" },
            "Tree": { "type": "array", "items": { "$ref": "#/$defs/Tree" } },
        } }));
        for (schema, expected) in [
            (json!({ "anyOf": [slug, { "type": "null" }], "maxLength": 4 }), "length at most 4; matches ^a"),
            (json!({ "allOf": [slug, { "pattern": "^a" }] }), "matches ^a"),
            (json!({ "items": slug, "maxItems": 2 }), "items at most 2; each item: matches ^a"),
            (json!({ "contains": { "const": 1 } }), r#"has an item that fits {"const":1}"#),
            (json!({ "patternProperties": { "^b": slug } }), "each key: matches ^b; each value: matches ^a"),
            (json!({ "propertyNames": { "minLength": 2 } }), "each key: length at least 2"),
            (json!({ "$ref": "#/$defs/Tree" }), ""),
        ] {
            let limits: Vec<_> =
                of(&exact, &schema).iter().map(|(phrase, value)| format!("{phrase} {value}")).collect();
            assert_eq!(limits.join("; "), expected);
        }
    }
}
