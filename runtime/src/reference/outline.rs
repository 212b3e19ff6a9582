//! Describes a schema for a reader: its type in words, its members and its docs.

use serde_json::{Map, Value};

use crate::model::prose;
use crate::schema::{Exact, Types, branches, reference_name, requires, unions};

/// A piece of a type's description, such as `array of ` or `Issue`.
#[derive(Clone, PartialEq)]
pub(super) enum Word {
    Plain(String),
    /// A named type, which a page links to.
    Named(String),
}

/// The rows of a type's table.
#[derive(Default)]
pub(super) struct Members<'a> {
    /// Its properties or items.
    pub fixed: Vec<Member<'a>>,
    /// A value has one variant of each. A struct has several if it flattens several enums.
    pub unions: Vec<Union<'a>>,
}

pub(super) struct Union<'a> {
    pub variants: Vec<Member<'a>>,
    /// Whether a value may have none of them.
    pub is_optional: bool,
}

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

/// Returns the schema inside any `Option`s, lists and maps.
pub(super) fn innermost(schema: &Value) -> &Value {
    elements(schema).or_else(|| only_branch(schema)).map_or(schema, innermost)
}

/// The schema inside an `Option`.
pub(super) fn only_branch(schema: &Value) -> Option<&Value> {
    match branches(schema).filter(|branch| branch["type"] != "null").collect::<Vec<_>>()[..] {
        [only] if schema.get("properties").is_none() && schema.get("anyOf").is_some() => Some(only),
        _ => None,
    }
}

impl<'a> Members<'a> {
    /// What a schema defines inline. An enum of plain values has no members.
    pub fn of(exact: &'a Exact, schema: &'a Value) -> Self {
        let mut members = Self::default();
        members.add(exact, schema);
        members
    }

    pub fn add(&mut self, exact: &'a Exact, schema: &'a Value) {
        if exact.choices(schema).is_some() {
            return;
        }
        let role = |name| if requires(schema, name) { NodeRole::Required } else { NodeRole::Optional };
        let properties = schema["properties"].as_object().into_iter().flatten();
        self.fixed.extend(properties.map(|(name, schema)| Member { name: name.clone(), role: role(name), schema }));
        let items = schema["prefixItems"].as_array().into_iter().flatten().enumerate();
        self.fixed.extend(items.map(|(at, schema)| Member {
            name: format!("[{at}]"),
            role: NodeRole::Required,
            schema,
        }));
        let others = other_keys(schema).filter(|_| elements(schema).is_none());
        self.fixed.extend(others.map(|schema| Member { name: "*".into(), role: NodeRole::Optional, schema }));
        schema["allOf"].as_array().into_iter().flatten().for_each(|part| self.add(exact, part));
        self.unions.extend(unions(schema).map(Union::of));
    }

    pub fn len(&self) -> usize {
        self.fixed.len() + self.unions.iter().map(|union| union.variants.len()).sum::<usize>()
    }
}

impl<'a> Union<'a> {
    fn of(all: &'a [Value]) -> Self {
        // This is how schemars writes an `Option` of an enum that is flattened.
        if let [inner, nothing] = all
            && nothing.as_object().is_some_and(Map::is_empty)
            && let Some(variants) = unions(inner).next()
        {
            return Self { is_optional: true, ..Self::of(variants) };
        }
        let variants = all.iter().filter(|branch| branch["type"] != "null").enumerate().map(|(at, schema)| Member {
            name: variant_name(schema).unwrap_or_else(|| format!("#{}", at + 1)),
            role: NodeRole::Variant,
            schema,
        });
        Self { variants: variants.collect(), is_optional: false }
    }
}

/// A doc comment. A page shows its fields first, and then its Rust examples.
#[derive(Default)]
pub(super) struct Docs {
    pub lead: String,
    /// The whole comment, if it has Rust examples. Otherwise it is empty.
    pub with_examples: String,
}

impl Docs {
    pub const EXAMPLES_TITLE: &str = "The doc comment, with its Rust examples";

    pub fn of(source: &str) -> Self {
        let (lead, whole) = (prose::for_wire(source), prose::for_page(source));
        Self { with_examples: if whole == lead { String::new() } else { whole }, lead }
    }

    /// Those of a named type, or else the description of the root.
    pub fn of_type(exact: &Exact, name: Option<&str>) -> Self {
        match name {
            Some(name) => exact.sources.get(name).map(|source| Self::of(source)).unwrap_or_default(),
            None => Self { lead: exact.description(&exact.root).into(), ..Self::default() },
        }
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
pub(super) fn elements(schema: &Value) -> Option<&Value> {
    let is_plain =
        ["properties", "prefixItems", "oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none());
    schema.get("items").or_else(|| other_keys(schema)).filter(|_| is_plain)
}

fn other_keys(schema: &Value) -> Option<&Value> {
    let by_pattern = schema["patternProperties"].as_object().and_then(|patterns| patterns.values().next());
    let rest = ["additionalProperties", "unevaluatedProperties"].into_iter().find_map(|keyword| schema.get(keyword));
    by_pattern.or(rest.filter(|rest| **rest != false))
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
