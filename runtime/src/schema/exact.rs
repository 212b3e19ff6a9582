//! An exact JSON Schema, with the methods that surfaces and documents use to inspect it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::Types;
use super::document::Step;
use super::format;
use crate::model::PATCH_KEYWORD;

/// Lists the names that serde takes for a property besides its own.
pub const ALIASES_KEYWORD: &str = "x-onefold-aliases";
/// An app sets this on an enum whose callers must expect new values.
pub const OPEN_KEYWORD: &str = "x-onefold-open";

/// Stops endless recursion if a definition refers to itself with no object or array in between.
const MAX_HOPS: usize = 32;

/// A JSON Schema 2020-12, with the named types that it refers to as `#/$defs/<name>`.
#[derive(Clone, Debug, Default)]
pub struct Exact {
    /// A bare `$ref` if the type has a name.
    pub root: Value,
    pub definitions: Map<String, Value>,
    /// Each named type's doc comment as it was written, including its examples.
    pub sources: BTreeMap<String, String>,
}

/// One member of an object. If the object is a union, this covers all of its variants.
#[derive(Clone, Debug)]
pub struct Property<'a> {
    pub name: &'a str,
    /// This is an `anyOf` if the variants have different schemas for the member.
    pub schema: Cow<'a, Value>,
    /// Whether every variant requires it.
    pub required: bool,
}

/// One value of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    pub value: &'a Value,
    pub description: Option<&'a str>,
}

impl Exact {
    /// The inverse of [`Self::standalone`].
    pub fn from_standalone(mut root: Value) -> Self {
        let definitions = match root.as_object_mut().and_then(|root| root.shift_remove("$defs")) {
            Some(Value::Object(definitions)) => definitions,
            _ => Map::new(),
        };
        Self { root, definitions, ..Self::default() }
    }

    /// The type's name, if it has one.
    pub fn name(&self) -> Option<String> {
        reference_name(&self.root)
    }

    /// Returns one self-contained schema: the root is inlined, and `$defs` holds the types that it refers to.
    pub fn standalone(&self) -> Value {
        let mut root = self.target(&self.root).and_then(Value::as_object).cloned().unwrap_or_default();
        let is_reference = self.root.get("$ref").is_some();
        let own = self.root.as_object().into_iter().flatten().filter(|(key, _)| !is_reference || *key != "$ref");
        root.extend(own.map(|(key, value)| (key.clone(), value.clone())));
        if let Some(name) = self.name() {
            root.entry("title").or_insert(name.into());
        }
        let mut root = Value::Object(root);
        let used = self.reachable(&root);
        if !used.is_empty() {
            root["$defs"] = used.into_iter().map(|name| (name.clone(), self.definitions[&name].clone())).collect();
        }
        root
    }

    /// The names of the definitions that `schema` needs, at any depth.
    pub fn reachable(&self, schema: &Value) -> BTreeSet<String> {
        let (mut names, mut pending) = (BTreeSet::new(), vec![schema]);
        while let Some(schema) = pending.pop() {
            each_subschema(schema, &mut |subschema| pending.push(subschema));
            if let Some((name, definition)) =
                reference_name(schema).and_then(|n| self.definitions.get_key_value(n.as_str()))
                && names.insert(name.clone())
            {
                pending.push(definition);
            }
        }
        names
    }

    /// What the `$ref` of `schema` points at.
    pub fn target<'a>(&'a self, schema: &Value) -> Option<&'a Value> {
        match schema.get("$ref")?.as_str()?.strip_prefix('#')? {
            "" => Some(&self.root),
            anchor if !anchor.starts_with('/') => self.definitions.values().find(|named| named["$anchor"] == anchor),
            _ => self.definitions.get(&reference_name(schema)?),
        }
    }

    /// Looks up a keyword in `schema`. If it is not there, follows the `$ref` or the only non-null branch.
    pub fn keyword<'a>(&'a self, schema: &'a Value, keyword: &str) -> Option<&'a Value> {
        let inner = |schema: &&'a Value| {
            self.target(schema).or_else(|| {
                match branches(schema).filter(|b| b["type"] != "null").collect::<Vec<_>>()[..] {
                    [only] => Some(only),
                    _ => None,
                }
            })
        };
        std::iter::successors(Some(schema), inner).take(MAX_HOPS).find_map(|schema| schema.get(keyword))
    }

    /// Whether null means something else than leaving the member out, in any variant that has the member.
    pub fn is_patch(&self, schema: &Value) -> bool {
        let variants = schema["anyOf"].as_array().into_iter().flatten();
        variants.chain([schema]).any(|schema| self.keyword(schema, PATCH_KEYWORD).is_some())
    }

    /// The aliases of a property, in any variant that has it.
    pub fn aliases<'a>(&self, schema: &'a Value) -> impl Iterator<Item = &'a str> + use<'a> {
        let variants = schema["anyOf"].as_array().into_iter().flatten().chain([schema]);
        variants.filter_map(|schema| schema[ALIASES_KEYWORD].as_array()).flatten().filter_map(Value::as_str)
    }

    /// The description of `schema`, or else of its type.
    pub fn description<'a>(&'a self, schema: &'a Value) -> &'a str {
        self.keyword(schema, "description").and_then(Value::as_str).unwrap_or("")
    }

    /// The JSON types that `schema` allows.
    pub fn types(&self, schema: &Value) -> Types {
        self.types_within(schema, MAX_HOPS)
    }

    fn types_within(&self, schema: &Value, hops: usize) -> Types {
        let Some(hops) = hops.checked_sub(1) else { return Types::NONE };
        let mut types = Types::declared(schema);
        if let Some(values) = listed(schema) {
            types = types & values.iter().fold(Types::NONE, |types, value| types | Types::of(value));
        }
        for part in self.parts(schema) {
            types = types & self.types_within(part, hops);
        }
        for union in unions(schema) {
            types = types & union.iter().fold(Types::NONE, |types, branch| types | self.types_within(branch, hops));
        }
        types
    }

    /// The allowed values other than null, if `schema` lists them all.
    pub fn choices<'a>(&'a self, schema: &'a Value) -> Option<Vec<Choice<'a>>> {
        self.choices_within(schema, false, MAX_HOPS).filter(|choices| !choices.is_empty())
    }

    fn choices_within<'a>(&'a self, schema: &'a Value, in_union: bool, hops: usize) -> Option<Vec<Choice<'a>>> {
        let hops = hops.checked_sub(1)?;
        if let Some(values) = listed(schema) {
            let description = schema["description"].as_str().filter(|_| in_union && values.len() == 1);
            return Some(values.iter().filter(|v| !v.is_null()).map(|value| Choice { value, description }).collect());
        }
        if let Some(target) = self.target(schema) {
            return self.choices_within(target, false, hops);
        }
        let branches = unions(schema).next()?.iter().filter(|branch| branch["type"] != "null");
        branches
            .map(|branch| self.choices_within(branch, true, hops))
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat())
    }

    /// The members of an object, in the order of their declaration.
    pub fn properties<'a>(&'a self, schema: &'a Value) -> Vec<Property<'a>> {
        self.properties_within(schema, MAX_HOPS)
    }

    fn properties_within<'a>(&'a self, schema: &'a Value, hops: usize) -> Vec<Property<'a>> {
        let Some(hops) = hops.checked_sub(1) else { return Vec::new() };
        let own = schema["properties"].as_object().into_iter().flatten();
        let mut all: Vec<_> = own
            .map(|(name, member)| Property { name, schema: Cow::Borrowed(member), required: requires(schema, name) })
            .collect();
        let mut add = |property: Property<'a>| match all.iter_mut().find(|known| known.name == property.name) {
            Some(known) => known.required |= property.required,
            None => all.push(property),
        };
        self.parts(schema).flat_map(|part| self.properties_within(part, hops)).for_each(&mut add);
        for union in unions(schema) {
            let objects = union.iter().filter(|branch| self.types(branch).has(Types::OBJECT));
            let variants: Vec<_> = objects.map(|branch| self.properties_within(branch, hops)).collect();
            let mut names = BTreeSet::new();
            for name in variants.iter().flatten().map(|property| property.name).filter(|name| names.insert(*name)) {
                add(merge_property(name, &variants));
            }
        }
        all
    }

    /// Whether an object accepts members other than its [`Self::properties`], as a map does.
    pub fn is_open(&self, schema: &Value) -> bool {
        let mut pending = vec![schema];
        for _ in 0..MAX_HOPS * MAX_HOPS {
            let Some(schema) = pending.pop() else { break };
            let takes = |keyword| schema.get(keyword).is_some_and(|others| *others != false);
            if ["additionalProperties", "unevaluatedProperties", "patternProperties"].into_iter().any(takes) {
                return true;
            }
            pending.extend(self.parts(schema).chain(branches(schema)));
        }
        false
    }

    /// Whether `schema` is that of a decimal type. It reads a number and a string alike, but a number only as an `f64`.
    pub fn is_decimal(&self, schema: &Value) -> bool {
        self.types(schema).is_only(Types::STRING | Types::NUMBER) && self.keyword(schema, "pattern").is_some()
    }

    /// Whether the empty string can be a value of this type. A length limit is not a part of the type.
    pub fn takes_empty_string(&self, schema: &Value) -> bool {
        self.types(schema).has(Types::STRING)
            && !self.is_decimal(schema)
            && self.keyword(schema, "format").and_then(Value::as_str).and_then(format::described).is_none()
            && self.choices(schema).is_none_or(|choices| choices.iter().any(|choice| choice.value == ""))
    }

    /// The schemas that may apply to the value at a path, from all variants.
    pub(super) fn schemas_at(&self, steps: &[Step]) -> Vec<&Value> {
        steps.iter().fold(self.in_place(vec![&self.root]), |schemas, step| {
            let inner = schemas.into_iter().filter_map(|schema| match step {
                Step::Index(index) => schema["prefixItems"].get(index).or(schema.get("items")),
                Step::Key(key) => schema["properties"]
                    .get(&**key)
                    .or_else(|| schema["patternProperties"].as_object()?.values().next())
                    .or(schema.get("additionalProperties")),
            });
            self.in_place(inner.collect())
        })
    }

    /// Adds the parts and branches of these schemas.
    fn in_place<'a>(&'a self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut at = 0;
        while let Some(&schema) = schemas.get(at) {
            let is_new = |inner: &&Value| !schemas.iter().any(|known| std::ptr::eq(*known, *inner));
            let new: Vec<_> = self.parts(schema).chain(branches(schema)).filter(is_new).collect();
            schemas.extend(new);
            at += 1;
        }
        schemas
    }

    /// The schemas that apply along with this one.
    fn parts<'a>(&'a self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        self.target(schema).into_iter().chain(schema["allOf"].as_array().into_iter().flatten())
    }
}

/// Merges the definitions of one property from all the variants of a union.
fn merge_property<'a>(name: &'a str, variants: &[Vec<Property<'a>>]) -> Property<'a> {
    let found: Vec<_> = variants.iter().flatten().filter(|property| property.name == name).collect();
    let required = found.len() == variants.len() && found.iter().all(|property| property.required);
    let mut schemas: Vec<&Value> = Vec::new();
    for property in &found {
        if !schemas.contains(&&*property.schema) {
            schemas.push(&property.schema);
        }
    }
    let schema = match schemas.len() {
        1 => found[0].schema.clone(),
        _ => Cow::Owned(serde_json::json!({ "anyOf": schemas })),
    };
    Property { name, schema, required }
}

fn listed(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}

/// The branches of `oneOf`, and those of `anyOf`.
pub fn unions(schema: &Value) -> impl Iterator<Item = &[Value]> {
    ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array().map(Vec::as_slice))
}

pub fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    unions(schema).flatten()
}

/// The name of the definition that the `$ref` of `schema` points at.
pub fn reference_name(schema: &Value) -> Option<String> {
    let encoded = schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")?;
    Some(percent_decode_str(encoded).decode_utf8_lossy().replace("~1", "/").replace("~0", "~"))
}

enum KeywordValue {
    Schema,
    Schemas,
    Data,
}

fn value_kind(keyword: &str) -> KeywordValue {
    match keyword {
        "items"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "unevaluatedItems"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contentSchema" => KeywordValue::Schema,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" | "properties" | "patternProperties" | "dependentSchemas"
        | "$defs" => KeywordValue::Schemas,
        _ => KeywordValue::Data,
    }
}

/// Whether `schema` itself lists the property as required.
pub fn requires(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name))
}

/// Whether `schema`, or a schema at any depth within it, passes the test. References are not followed.
pub fn any_schema(schema: &Value, test: fn(&Value) -> bool) -> bool {
    let mut found = test(schema);
    each_subschema(schema, &mut |inner| found = found || any_schema(inner, test));
    found
}

/// Edits `schema`, and then the schemas at any depth within it.
pub(super) fn edit_schemas(schema: &mut Value, edit: &dyn Fn(&mut Map<String, Value>)) {
    if let Value::Object(schema) = schema {
        edit(schema);
    }
    each_subschema_mut(schema, &mut |_, inner| edit_schemas(inner, edit));
}

/// Visits the direct subschemas of `schema`. It skips data that only looks like a schema, such as a `default`.
pub fn each_subschema<'a>(schema: &'a Value, visit: &mut dyn FnMut(&'a Value)) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (value_kind(keyword), value) {
            (KeywordValue::Schema, value) => visit(value),
            (KeywordValue::Schemas, Value::Array(list)) => list.iter().for_each(&mut *visit),
            (KeywordValue::Schemas, Value::Object(named)) => named.values().for_each(&mut *visit),
            _ => {}
        }
    }
}

/// Like [`each_subschema`], but mutable, and also passes the keyword that holds each subschema.
pub fn each_subschema_mut(schema: &mut Value, visit: &mut dyn FnMut(&str, &mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (value_kind(keyword), value) {
            (KeywordValue::Schema, value) => visit(keyword, value),
            (KeywordValue::Schemas, Value::Array(list)) => list.iter_mut().for_each(|value| visit(keyword, value)),
            (KeywordValue::Schemas, Value::Object(named)) => named.values_mut().for_each(|value| visit(keyword, value)),
            _ => {}
        }
    }
}
