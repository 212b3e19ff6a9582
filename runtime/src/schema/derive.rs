//! Puts a capability's exact schemas together from its parameters and its return type.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::{Exact, Types, each_subschema_mut};
use crate::model::prose;

/// Marks an object that is closed here and not by serde, which would drop its unknown members. Never published.
pub const CLOSED_HERE: &str = "x-onefold-closed";

/// Keywords whose schemas describe the same value as the schema that holds them.
const IN_PLACE: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// A type's part in a schema, with the type erased.
pub type TypeSchema = fn(&mut SchemaGenerator) -> Schema;

/// A by-value parameter of a handler, with the type erased.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    /// Whether its fields are the input's own, should it be an object.
    pub spread: bool,
    pub schema: TypeSchema,
    /// Parses and discards, which tells what serde knows and the schema does not.
    pub probe: fn(&[u8]) -> Option<serde_json::Error>,
}

/// Which part of the input a parameter takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Member(&'static str),
    /// An object of all the members that no other parameter names.
    Rest,
    /// `input: ()`, or a unit struct.
    Nothing,
}

pub fn output(schema: TypeSchema) -> Exact {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let root = schema(&mut generator).to_value();
    tidied(Exact { root, definitions: generator.take_definitions(false), ..Exact::default() })
}

/// The input's schema, still with its [`CLOSED_HERE`] marks, and what each parameter takes of it.
pub fn input(parameters: &[Parameter]) -> Result<(Exact, Vec<Takes>), String> {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let schemas: Vec<_> = parameters.iter().map(|parameter| (parameter.schema)(&mut generator).to_value()).collect();
    let open = Exact { definitions: generator.take_definitions(false), ..Exact::default() };

    let (mut properties, mut required, mut rest, mut takes) = (Map::new(), Vec::new(), None, Vec::new());
    for (parameter, mut schema) in parameters.iter().zip(schemas) {
        let types = open.types(&schema);
        if parameter.spread && types == Types::NULL {
            takes.push(Takes::Nothing);
        } else if parameter.spread && types == Types::OBJECT {
            takes.push(Takes::Rest);
            rest = Some(schema);
        } else {
            takes.push(Takes::Member(parameter.name));
            if !parameter.docs.is_empty() {
                schema = if schema.is_object() { schema } else { json!({}) };
                schema["description"] = prose::join(parameter.docs).into();
            }
            required.extend((!types.has(Types::NULL)).then_some(parameter.name));
            properties.insert(parameter.name.into(), schema);
        }
    }
    let inherited = rest.iter().flat_map(|rest| open.properties(rest));
    if let Some(name) = inherited.map(|property| property.name).find(|name| properties.contains_key(*name)) {
        return Err(format!("`{name}` is both a parameter and a field of `input`; rename one"));
    }
    let root = match rest {
        Some(rest) if properties.is_empty() => rest,
        rest => {
            let mut root = json!({ "type": "object", "properties": properties });
            if !required.is_empty() {
                root["required"] = required.into();
            }
            if let Some(mut rest) = rest {
                loosen(&mut rest, &open, 32);
                absorb(&mut root, rest);
            }
            root
        }
    };

    let mut exact = Exact { root, ..open.clone() };
    for schema in exact.definitions.values_mut().chain([&mut exact.root]) {
        // Only here is a bare `type: object` known to be `struct Empty {}`, and not a hand-written "any object".
        if schema["type"] == "object"
            && IN_PLACE.iter().all(|keyword| schema.get(keyword).is_none())
            && !open.is_open(schema)
        {
            schema["properties"] = schema.get("properties").cloned().unwrap_or_else(|| json!({}));
        }
        close(schema, &open);
    }
    Ok((tidied(exact), takes))
}

pub fn unmark(exact: &mut Exact) {
    everywhere(exact, &|schema| drop(schema.shift_remove(CLOSED_HERE)));
}

/// Closes every struct, since the decoder refuses unknown fields and the schema should say so.
fn close(schema: &mut Value, open: &Exact) {
    let has = |schema: &Value, keyword: &str| schema.get(keyword).is_some();
    let parts = IN_PLACE.iter().filter(|keyword| has(schema, keyword)).count() + usize::from(has(schema, "$ref"));
    let has_members = has(schema, "properties") || has(schema, "unevaluatedProperties");
    // Flattening and internal tags share one object among several schemas, none of which may close it alone.
    let shared = parts > 0 && (has_members || (schema["type"] == "object" && (parts > 1 || has(schema, "allOf"))));
    if shared {
        loosen(schema, open, 32);
    }
    let keyword = match IN_PLACE.iter().any(|keyword| has(schema, keyword)) {
        true => "unevaluatedProperties",
        false => "additionalProperties",
    };
    if (shared || has_members) && !has(schema, "additionalProperties") && !has(schema, "unevaluatedProperties") {
        schema[keyword] = false.into();
        schema[CLOSED_HERE] = true.into();
    }
    close_members(schema, open, shared);
}

fn close_members(schema: &mut Value, open: &Exact, shared: bool) {
    each_subschema_mut(schema, &mut |keyword, subschema| match keyword {
        "not" | "if" | "then" | "else" | "dependentSchemas" | "contains" => {}
        _ if shared && IN_PLACE.contains(&keyword) => close_members(subschema, open, true),
        _ => close(subschema, open),
    });
}

/// Writes out the definitions that describe this same object, and leaves its closing to the outermost schema.
fn loosen(schema: &mut Value, open: &Exact, hops: usize) {
    let Some(hops) = hops.checked_sub(1) else { return };
    if let Some(mut target) = open.target(schema).filter(|target| target.is_object()).cloned() {
        schema.as_object_mut().map(|schema| schema.shift_remove("$ref"));
        loosen(&mut target, open, hops);
        absorb(schema, target);
    }
    each_subschema_mut(schema, &mut |keyword, part| {
        if IN_PLACE.contains(&keyword) {
            loosen(part, open, hops);
            if let Some(part) = part.as_object_mut() {
                part.retain(|keyword, value| !(keyword.ends_with("Properties") && *value == false));
            }
        }
    });
}

/// Makes `schema` demand all that `other` does of the same object.
fn absorb(schema: &mut Value, other: Value) {
    let (Value::Object(schema), Value::Object(other)) = (schema, other) else { return };
    for (keyword, value) in other {
        match (schema.get_mut(&keyword), value) {
            (None, value) => drop(schema.insert(keyword, value)),
            (Some(Value::Object(own)), Value::Object(more)) if keyword == "properties" => own.extend(more),
            (Some(Value::Array(own)), Value::Array(more)) if keyword == "required" || keyword == "allOf" => {
                own.extend(more)
            }
            (Some(_), value) if IN_PLACE.contains(&keyword.as_str()) => {
                if let Value::Array(parts) = schema.entry("allOf").or_insert(json!([])) {
                    parts.push(json!({ keyword: value }));
                }
            }
            (Some(_), _) => {}
        }
    }
}

/// Drops the definitions that nothing refers to, and what only rustdoc reads.
fn tidied(mut exact: Exact) -> Exact {
    let used = exact.reachable(&exact.root);
    exact.definitions.retain(|name, _| used.contains(name));
    exact.sources = exact
        .definitions
        .iter()
        .filter_map(|(name, schema)| Some((name.clone(), schema["description"].as_str()?.to_owned())))
        .collect();
    everywhere(&mut exact, &|schema| {
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = prose::for_wire(description);
        }
    });
    exact
}

fn everywhere(exact: &mut Exact, edit: &dyn Fn(&mut Map<String, Value>)) {
    fn within(schema: &mut Value, edit: &dyn Fn(&mut Map<String, Value>)) {
        if let Value::Object(schema) = schema {
            edit(schema);
        }
        each_subschema_mut(schema, &mut |_, subschema| within(subschema, edit));
    }
    exact.definitions.values_mut().chain([&mut exact.root]).for_each(|schema| within(schema, edit));
}
