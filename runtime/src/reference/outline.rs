//! Describes a schema for a reader: its type in words, its limits and its members.

use serde_json::Value;

use crate::model::prose;
use crate::schema::{Exact, Types, reference_name, requires};

/// A piece of a type's description, such as `array of ` or `Issue`.
#[derive(Clone, PartialEq)]
pub(super) enum Word {
    Plain(String),
    /// A named type, which a page links to.
    Named(String),
}

/// A row of a type's table.
pub(super) struct Member<'a> {
    pub name: String,
    pub role: NodeRole,
    pub schema: &'a Value,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeRole {
    Required,
    Optional,
    /// One of the forms that the value can take.
    Variant,
}

/// A schema's type, such as `array of Issue or null`.
pub(super) fn words(schema: &Value) -> Vec<Word> {
    let plain = |text: &str| vec![Word::Plain(text.into())];
    let holder = |opening: &str, inner: &Value| match words(inner) {
        inner if inner.contains(&Word::Plain(" or ".into())) => {
            [plain(opening), plain("("), inner, plain(")")].concat()
        }
        inner => [plain(opening), inner].concat(),
    };
    if let Some(name) = reference_name(schema) {
        return vec![Word::Named(name)];
    }
    if let Some(value) = schema.get("const") {
        return plain(&value.to_string());
    }
    let declared = Types::declared(schema);
    let of_type = |name| match (name, schema["prefixItems"].as_array(), elements(schema)) {
        ("array", Some(items), _) => {
            [plain("["), items.iter().map(words).collect::<Vec<_>>().join(&plain(", ")[..]), plain("]")].concat()
        }
        ("array", _, Some(items)) => holder("array of ", items),
        ("object", _, Some(values)) => holder("map of ", values),
        _ => plain(name),
    };
    let of_branch = |branch: &Value| match branch.get("const") {
        Some(value) => Types::of(value).names().flat_map(plain).collect(),
        None => words(branch),
    };
    let all: Vec<_> = match declared {
        Types::ANY => branches(schema).map(of_branch).collect(),
        Types::NONE => vec![plain("nothing")],
        _ => declared.names().map(of_type).collect(),
    };
    let distinct: Vec<_> =
        all.iter().enumerate().filter(|(at, one)| !all[..*at].contains(one)).map(|(_, one)| &one[..]).collect();
    if distinct.is_empty() { plain("any") } else { distinct.join(&plain(" or ")[..]) }
}

/// A schema's constraints other than its type. Each is a phrase and a value, such as `at most` and `100`.
pub(super) fn limits(schema: &Value) -> Vec<(&'static str, String)> {
    const PHRASES: [(&str, &str); 17] = [
        ("default", "default"),
        ("format", "format"),
        ("contentEncoding", "encoding"),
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
        ("minProperties", "keys at least"),
        ("maxProperties", "keys at most"),
        ("deprecated", "deprecated"),
    ];
    let is_unsigned = schema["format"].as_str().is_some_and(|format| format.starts_with("uint"));
    let limit = |(keyword, phrase)| match (keyword, schema.get(keyword)?) {
        ("default", Value::Null) => None,
        ("default", value) => Some((phrase, value.to_string())),
        ("minimum", least) if is_unsigned && least == 0 => None,
        ("minItems" | "maxItems", _) if schema.get("prefixItems").is_some() => None,
        (_, Value::Bool(holds)) => holds.then(|| (phrase, String::new())),
        (_, Value::String(text)) => Some((phrase, text.clone())),
        (_, value) => Some((phrase, value.to_string())),
    };
    let examples = schema["examples"].as_array().into_iter().flatten().map(|example| ("such as", example.to_string()));
    PHRASES.into_iter().filter_map(limit).chain(examples).collect()
}

/// Returns the schema inside any `Option`s, lists and maps.
pub(super) fn innermost(schema: &Value) -> &Value {
    let only_branch = || match branches(schema).filter(|branch| branch["type"] != "null").collect::<Vec<_>>()[..] {
        [only] if schema.get("properties").is_none() && schema.get("anyOf").is_some() => Some(only),
        _ => None,
    };
    elements(schema).or_else(only_branch).map_or(schema, innermost)
}

/// The properties, items and variants that a schema defines inline. An enum of plain values has none.
pub(super) fn members<'a>(exact: &'a Exact, schema: &'a Value) -> Vec<Member<'a>> {
    if exact.choices(schema).is_some() {
        return Vec::new();
    }
    let member = |name: String, role, schema| Member { name, role, schema };
    let properties = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        member(name.clone(), if requires(schema, name) { NodeRole::Required } else { NodeRole::Optional }, property)
    });
    let items = schema["prefixItems"].as_array().into_iter().flatten().enumerate();
    let items = items.map(|(at, item)| member(format!("[{at}]"), NodeRole::Required, item));
    let others = other_keys(schema)
        .filter(|_| elements(schema).is_none())
        .map(|others| member("*".into(), NodeRole::Optional, others));
    let parts = schema["allOf"].as_array().into_iter().flatten().flat_map(|part| members(exact, part));
    let variants = branches(schema).filter(|branch| branch["type"] != "null").enumerate();
    let variants = variants.map(|(at, branch)| {
        member(variant_name(branch).unwrap_or_else(|| format!("#{}", at + 1)), NodeRole::Variant, branch)
    });
    properties.chain(items).chain(others).chain(parts).chain(variants).collect()
}

/// A named type's doc comment with its examples, or else the schema's description.
pub(super) fn docs(exact: &Exact, name: Option<&str>) -> String {
    match name {
        Some(name) => exact.sources.get(name).map(|source| prose::for_page(source)).unwrap_or_default(),
        None => exact.description(&exact.root).into(),
    }
}

/// A variant's name in serde: its value, its tag or its only key.
fn variant_name(variant: &Value) -> Option<String> {
    let properties = variant["properties"].as_object();
    let tag = properties.into_iter().flatten().find_map(|(_, property)| property["const"].as_str());
    let only_key = properties.filter(|properties| properties.len() == 1).and_then(|only| only.keys().next());
    let values = variant["enum"].as_array().filter(|values| values.len() == 1).and_then(|only| only[0].as_str());
    variant["const"]
        .as_str()
        .or(values)
        .or(tag)
        .or(only_key.map(String::as_str))
        .or(variant["title"].as_str())
        .map(String::from)
}

/// The items of a list, or the values of a map.
fn elements(schema: &Value) -> Option<&Value> {
    let is_plain =
        ["properties", "prefixItems", "oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none());
    schema.get("items").or_else(|| other_keys(schema)).filter(|_| is_plain)
}

fn other_keys(schema: &Value) -> Option<&Value> {
    let by_pattern = schema["patternProperties"].as_object().and_then(|patterns| patterns.values().next());
    let rest = ["additionalProperties", "unevaluatedProperties"].into_iter().find_map(|keyword| schema.get(keyword));
    by_pattern.or(rest.filter(|rest| **rest != false))
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn types_read_as_words() {
        let (issue, nothing) = (json!({ "$ref": "#/$defs/Issue" }), json!({ "type": "null" }));
        for (schema, expected) in [
            (json!(true), "any"),
            (json!({ "type": ["integer", "null"] }), "integer or null"),
            (json!({ "type": ["array", "null"], "items": issue }), "array of Issue or null"),
            (json!({ "type": "array", "items": { "anyOf": [issue, nothing] } }), "array of (Issue or null)"),
            (json!({ "type": "array", "prefixItems": [issue, { "type": "number" }] }), "[Issue, number]"),
            (
                json!({ "type": "object", "patternProperties": { "^\\d+$": issue }, "additionalProperties": false }),
                "map of Issue",
            ),
            (json!({ "oneOf": [{ "const": "a" }, { "const": "b" }, { "type": "object" }] }), "string or object"),
        ] {
            let text: String = words(&schema).into_iter().map(|(Word::Plain(text) | Word::Named(text))| text).collect();
            assert_eq!(text, expected);
        }
    }
}
