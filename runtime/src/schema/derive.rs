//! Builds a capability's exact schemas from its parameters and its return type.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::exact::edit_schemas;
use super::reader::Probe;
use super::survey::PLAIN_STRUCT;
use super::{Exact, ReadError, Reader, Types, each_subschema, each_subschema_mut, f32_digits};
use crate::model::{PATCH_KEYWORD, prose};

/// Marks an object whose unknown fields Onefold rejects, but serde would ignore. The mark is never published.
pub const STRICTER_THAN_SERDE: &str = "x-onefold-closed";

/// Keywords whose schemas describe the same value as the schema that holds them.
const IN_PLACE: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// A type-erased function that generates the schema of one type.
pub type TypeSchema = fn(&mut SchemaGenerator) -> Schema;

/// A by-value parameter of a handler, with the type erased.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    /// Whether its fields become top-level fields of the input. This applies only if it is an object.
    pub spread: bool,
    pub schema: TypeSchema,
    /// Whether it is a `Patch`. If its member is missing, it then gets no text instead of `null`.
    pub is_patch: bool,
    pub probe: Probe,
}

impl Parameter {
    /// Why the type does not take this text. A `Patch` that was left out has no text.
    pub fn error_in(&self, text: &[u8]) -> Option<ReadError> {
        let mut reader = Reader::new(Some(text).filter(|text| !text.is_empty())?);
        let first = (self.probe)(&mut reader);
        if reader.starts_again(self.probe, first.is_ok()) { (self.probe)(&mut reader) } else { first }.err()
    }
}

/// Which part of the input a parameter takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Member(&'static str),
    /// An object with all the members that no other parameter takes.
    Rest,
    /// `input: ()`, or a unit struct.
    Nothing,
}

pub fn output(schema: TypeSchema) -> Exact {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let root = schema(&mut generator).to_value();
    tidied(Exact { root, definitions: generator.take_definitions(false), ..Exact::default() })
}

/// The schema of one type in an input, as schemars writes it.
pub fn of_input(schema: TypeSchema) -> Exact {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let root = schema(&mut generator).to_value();
    Exact { root, definitions: generator.take_definitions(false), ..Exact::default() }
}

/// Returns the input's schema, still with its [`STRICTER_THAN_SERDE`] marks, and the part that each parameter takes.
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
            if !parameter.is_patch && open.keyword(&schema, PATCH_KEYWORD).is_some() {
                return Err(format!(
                    "`{}` wraps a `Patch`, which hides whether it was left out; take the `Patch` itself",
                    parameter.name
                ));
            }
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
                inline_parts(&mut rest, &open, 32);
                merge(&mut root, rest);
            }
            root
        }
    };

    let mut exact = Exact { root, ..open.clone() };
    for schema in exact.definitions.values_mut().chain([&mut exact.root]) {
        // Only at this level is a bare `type: object` known to mean `struct Empty {}`. Deeper in a schema, it may be
        // hand-written and mean "any object".
        if schema["type"] == "object"
            && IN_PLACE.iter().all(|keyword| schema.get(keyword).is_none())
            && !open.is_open(schema)
        {
            schema["properties"] = schema.get("properties").cloned().unwrap_or_else(|| json!({}));
        }
        check_patches(schema)?;
        deny_unknown_fields(schema, &open);
    }

    Ok((tidied(exact), takes))
}

/// Rejects a `Patch` that cannot be left out.
fn check_patches(schema: &Value) -> Result<(), String> {
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut checked = match required.find(|name| schema["properties"][name].get(PATCH_KEYWORD).is_some()) {
        Some(name) => Err(format!("`{name}` is a `Patch` that cannot be left out; add `#[serde(default)]` to it")),
        None => Ok(()),
    };
    each_subschema(schema, &mut |inner| checked = checked.clone().and_then(|()| check_patches(inner)));
    checked
}

pub fn unmark(exact: &mut Exact) {
    edit_all_schemas(exact, &|schema| {
        schema.retain(|keyword, _| keyword != STRICTER_THAN_SERDE && keyword != PLAIN_STRUCT)
    });
}

/// Makes the schema of every struct reject unknown fields, because the decoder rejects them.
fn deny_unknown_fields(schema: &mut Value, open: &Exact) {
    let has = |schema: &Value, keyword: &str| schema.get(keyword).is_some();
    let parts = IN_PLACE.iter().filter(|keyword| has(schema, keyword)).count() + usize::from(has(schema, "$ref"));
    let has_members = has(schema, "properties") || has(schema, "unevaluatedProperties");
    // With flattening or internal tags, several schemas describe one object. None of them knows all the fields, so none
    // can reject unknown fields by itself.
    let shared = parts > 0 && (has_members || (schema["type"] == "object" && (parts > 1 || has(schema, "allOf"))));
    if shared {
        inline_parts(schema, open, 32);
    }
    let keyword = match IN_PLACE.iter().any(|keyword| has(schema, keyword)) {
        true => "unevaluatedProperties",
        false => "additionalProperties",
    };
    if (shared || has_members) && !has(schema, "additionalProperties") && !has(schema, "unevaluatedProperties") {
        schema[keyword] = false.into();
        schema[STRICTER_THAN_SERDE] = true.into();
    }
    deny_in_subschemas(schema, open, shared);
}

fn deny_in_subschemas(schema: &mut Value, open: &Exact, shared: bool) {
    each_subschema_mut(schema, &mut |keyword, subschema| match keyword {
        "not" | "if" | "then" | "else" | "dependentSchemas" | "contains" => {}
        _ if shared && IN_PLACE.contains(&keyword) => deny_in_subschemas(subschema, open, true),
        _ => deny_unknown_fields(subschema, open),
    });
}

/// Inlines the definitions that describe this same object. Only the outermost schema may then reject unknown fields.
fn inline_parts(schema: &mut Value, open: &Exact, hops: usize) {
    let Some(hops) = hops.checked_sub(1) else { return };
    if let Some(mut target) = open.target(schema).filter(|target| target.is_object()).cloned() {
        schema.as_object_mut().map(|schema| schema.shift_remove("$ref"));
        inline_parts(&mut target, open, hops);
        merge(schema, target);
    }
    each_subschema_mut(schema, &mut |keyword, part| {
        if IN_PLACE.contains(&keyword) {
            inline_parts(part, open, hops);
            if let Some(part) = part.as_object_mut() {
                part.retain(|keyword, value| !(keyword.ends_with("Properties") && *value == false));
            }
        }
    });
}

/// Adds the constraints of `other` to `schema`. Both describe the same object.
fn merge(schema: &mut Value, other: Value) {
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

/// Removes unused definitions, restores the digits of each `f32`, and removes rustdoc-only syntax from the
/// descriptions.
fn tidied(mut exact: Exact) -> Exact {
    let used = exact.reachable(&exact.root);
    exact.definitions.retain(|name, _| used.contains(name));
    exact.sources = exact
        .definitions
        .iter()
        .filter_map(|(name, schema)| Some((name.clone(), schema["description"].as_str()?.to_owned())))
        .collect();
    edit_all_schemas(&mut exact, &|schema| {
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = prose::for_wire(description);
        }
    });
    f32_digits::restore_digits(&mut exact);
    exact
}

fn edit_all_schemas(exact: &mut Exact, edit: &dyn Fn(&mut Map<String, Value>)) {
    exact.definitions.values_mut().chain([&mut exact.root]).for_each(|schema| edit_schemas(schema, edit));
}
