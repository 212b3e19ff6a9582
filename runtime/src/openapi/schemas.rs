//! Puts schemars' schemas into utoipa's document, with the named types as components.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema};

use crate::binding::HttpOutput;
use crate::registry::{Direction, Entry, TypeCatalog};
use crate::schema::{each_subschema, each_subschema_mut, make_patterns_portable, reference_name};

const COMPONENTS: &str = "#/components/schemas/";

/// The name of the component that describes every failure.
pub(super) const PROBLEM: &str = "ProblemDetails";

/// The only key of a placeholder object, which holds a schema until the document has been converted to JSON.
const VERBATIM: &str = "x-onefold-verbatim";

/// Wraps a schema so that utoipa leaves it unchanged. utoipa's schema type drops `const`, `prefixItems` and more.
pub(super) fn verbatim(schema: Value) -> RefOr<Schema> {
    // `true` is a valid schema, but many tools accept only objects.
    let schema = if schema == true { json!({}) } else { schema };
    ObjectBuilder::new()
        .schema_type(SchemaType::AnyValue)
        .extensions(Some([(VERBATIM, schema)].into_iter().collect()))
        .into()
}

pub(super) struct Schemas<'a>(TypeCatalog<'a>);

impl<'a> Schemas<'a> {
    pub fn of(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let schemas = entries.flat_map(|entry| Direction::BOTH.map(|direction| (entry, direction)));
        let is_json = |(entry, direction): &(&Entry, _)| match entry.shape().returns.http() {
            HttpOutput::Empty | HttpOutput::Json | HttpOutput::Items => true,
            HttpOutput::File | HttpOutput::Download => *direction == Direction::Input || entry.job.is_some(),
        };
        Self(TypeCatalog::new(schemas.filter(is_json), &[PROBLEM]))
    }

    /// A part of a capability's schema, with portable patterns, and with its references pointing at the components.
    pub fn publish(&self, entry: &Entry, direction: Direction, mut schema: Value) -> RefOr<Schema> {
        self.adapt(entry, direction, &mut schema);
        verbatim(schema)
    }

    fn adapt(&self, entry: &Entry, direction: Direction, schema: &mut Value) {
        if let Some(name) = reference_name(schema).and_then(|name| self.0.name(entry, direction, &name)) {
            schema["$ref"] = format!("{COMPONENTS}{name}").into();
        }
        schema.as_object_mut().map(make_patterns_portable);
        each_subschema_mut(schema, &mut |_, subschema| self.adapt(entry, direction, subschema));
    }

    /// Unwraps every [`verbatim`] schema, and adds the components that they need.
    pub fn complete(&self, mut document: Value) -> Value {
        let mut needed = Vec::new();
        unwrap(&mut document, &mut needed);
        let mut components = BTreeMap::new();
        while let Some(name) = needed.pop() {
            let Some(same) = self.0.types.get(&name).filter(|_| !components.contains_key(&name)) else { continue };
            let mut definition = json!(self.publish(same[0].entry, same[0].direction, same[0].definition().clone()));
            unwrap(&mut definition, &mut needed);
            components.insert(name, definition);
        }
        for (name, definition) in components {
            document["components"]["schemas"][name] = definition;
        }
        document
    }
}

fn unwrap(node: &mut Value, needed: &mut Vec<String>) {
    match node {
        Value::Object(members) if members.contains_key(VERBATIM) => {
            *node = members[VERBATIM].take();
            components_of(node, needed);
        }
        Value::Object(members) => members.values_mut().for_each(|member| unwrap(member, needed)),
        Value::Array(items) => items.iter_mut().for_each(|item| unwrap(item, needed)),
        _ => {}
    }
}

fn components_of(schema: &Value, needed: &mut Vec<String>) {
    needed.extend(schema["$ref"].as_str().and_then(|target| target.strip_prefix(COMPONENTS)).map(String::from));
    each_subschema(schema, &mut |subschema| components_of(subschema, needed));
}
