//! Turns JSON Schemas into [`Type`]s. A type may allow more than its schema, since the server validates every input.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::alternatives::Alternative;
use super::names::{Scope, pascal};
use super::types::{Declaration, Declarations, Definition, Member, Record, Type};
use crate::binding::spelt;
use crate::model::UPLOAD_KEYWORD;
use crate::registry::{Direction, Entry, TypeCatalog};
use crate::schema::{Types, reference_name, unions};

/// What to call a record that is found in a schema.
#[derive(Clone, Copy)]
enum Naming<'a> {
    /// The schema is the definition of this name.
    Own(&'a str),
    /// The schema has no name, and this one is proposed.
    Proposed(&'a str),
    /// The schema is a branch of the union of this name.
    VariantOf(&'a str),
}

impl<'a> Naming<'a> {
    fn stem(self) -> &'a str {
        let (Self::Own(name) | Self::Proposed(name) | Self::VariantOf(name)) = self;
        name
    }
}

/// Lowers the inputs of an app, or its outputs.
pub struct Lowering<'a> {
    direction: Direction,
    catalog: TypeCatalog<'a>,
    scope: Scope,
    /// The identifier for each name in the catalog.
    identifiers: HashMap<String, String>,
    begun: HashSet<String>,
    pub declarations: Declarations,
}

impl<'a> Lowering<'a> {
    pub fn new(entries: &[&'a Entry], direction: Direction, reserved: &'static str) -> Self {
        let catalog = TypeCatalog::new(entries.iter().map(|entry| (*entry, direction)), &[]);
        let mut scope = Scope::new(&[reserved]);
        let identifiers = catalog.types.keys().map(|name| (name.clone(), scope.claim(&pascal(name)))).collect();
        Self { direction, catalog, scope, identifiers, begun: HashSet::new(), declarations: Declarations::default() }
    }

    /// Lowers the entry's whole input or output, or a part of it.
    pub fn root(&mut self, entry: &'a Entry, schema: &'a Value) -> Type {
        self.lower(entry, schema, Naming::Proposed(&(pascal(&entry.id) + self.direction.title())))
    }

    fn lower(&mut self, entry: &'a Entry, schema: &'a Value, naming: Naming) -> Type {
        let exact = self.direction.of(entry);
        if exact.target(schema).unwrap_or(schema).get(UPLOAD_KEYWORD).is_some() {
            return Type::Upload;
        }
        let has_own_parts = ["properties", "required", "allOf"].iter().any(|keyword| schema.get(keyword).is_some());
        let variant = Naming::VariantOf(naming.stem());
        let branches = match (has_own_parts, reference_name(schema), &unions(schema).collect::<Vec<_>>()[..]) {
            (false, Some(name), []) => return self.named(entry, &name),
            (false, None, [branches]) => {
                let is_option = branches.iter().filter(|branch| branch["type"] != "null").count() == 1;
                let is_enum = !is_option || schema.get("oneOf").is_some();
                let naming = if is_enum { variant } else { Naming::Proposed(naming.stem()) };
                let types: Vec<_> = branches.iter().map(|branch| self.lower(entry, branch, naming)).collect();
                if !is_enum {
                    return Type::union(types);
                }
                types
            }
            _ => match Alternative::all_of(exact, schema).as_deref() {
                None => return Type::Map(Type::Any.into()),
                Some([only]) => return self.alternative(entry, only, naming),
                Some(all) => all.iter().map(|each| self.alternative(entry, each, variant)).collect::<Vec<_>>(),
            },
        };
        let can_grow = self.is_output() && branches.iter().any(|branch| self.declarations.record(branch).is_some());
        Type::union(branches.into_iter().chain(can_grow.then_some(Type::NewerVariant)))
    }

    fn named(&mut self, entry: &'a Entry, name: &str) -> Type {
        let exact = self.direction.of(entry);
        let identifier = self.catalog.name(entry, self.direction, name).map(|name| self.identifiers[&name].clone());
        let (Some(name), Some(schema)) = (identifier, exact.definitions.get(name)) else { return Type::Any };
        let named = Type::Named(name.clone());
        if !self.begun.insert(name.clone()) {
            return named;
        }
        let type_ = self.lower(entry, schema, Naming::Own(&name));
        if type_ != named {
            let values = unions(schema).flatten().filter_map(|branch| {
                let docs = branch["description"].as_str()?.replace('\n', " ");
                Some(format!("\n- `{}`: {docs}", spelt(branch.get("const")?)))
            });
            let docs = format!("{}\n{}", description(schema), values.collect::<String>()).trim().to_owned();
            self.declarations.0.push(Declaration { name, docs, definition: Definition::Alias(type_) });
        }
        named
    }

    fn alternative(&mut self, entry: &'a Entry, schema: &Alternative<'a>, naming: Naming) -> Type {
        if let Some(values) = schema.first("enum").and_then(Value::as_array) {
            return self.literals(values, true);
        }
        if let Some(value) = schema.first("const") {
            // On its own, a constant is the tag of one variant, and so no server can add to it.
            return self.literals(std::slice::from_ref(value), matches!(naming, Naming::VariantOf(_)));
        }
        let types = schema.types();
        if types == Types::ANY && schema.first("properties").is_none() {
            return Type::Any;
        }
        let types = if types == Types::ANY { Types::OBJECT } else { types };
        let naming = match naming {
            Naming::Own(name) if types != Types::OBJECT => Naming::Proposed(name),
            naming => naming,
        };
        let is_wide = !matches!(schema.first("format").and_then(Value::as_str), Some(format) if is_narrow(format));
        Type::union(types.names().map(|name| match name {
            "null" => Type::Null,
            "boolean" => Type::Bool,
            "integer" if is_wide => Type::WideInteger,
            "integer" => Type::Integer,
            "number" => Type::Float,
            "string" => Type::Text,
            "array" => self.array(entry, schema, naming),
            _ => self.object(entry, schema, naming),
        }))
    }

    fn literals(&self, values: &[Value], can_grow: bool) -> Type {
        let types = values.iter().flat_map(|value| {
            let newer = |base: Type| (can_grow && self.is_output()).then(|| Type::NewerValue(base.into()));
            let literal = Type::Literal(value.clone());
            let (known, newer) = match value {
                Value::Null => (Type::Null, None),
                Value::Bool(_) => (literal, None),
                Value::String(_) => (literal, newer(Type::Text)),
                Value::Number(number) if number.is_f64() => (Type::Float, None),
                Value::Number(_) => (literal, newer(Type::Integer)),
                Value::Array(_) | Value::Object(_) => (Type::Any, None),
            };
            [known].into_iter().chain(newer)
        });
        Type::union(types)
    }

    fn array(&mut self, entry: &'a Entry, schema: &Alternative<'a>, naming: Naming) -> Type {
        let name = format!("{}Item", naming.stem());
        let mut item = |schema| self.lower(entry, schema, Naming::Proposed(&name));
        match schema.first("prefixItems").and_then(Value::as_array) {
            Some(parts) if schema.first("maxItems").is_some_and(|most| most == parts.len()) => {
                Type::Tuple(parts.iter().map(item).collect())
            }
            Some(_) => Type::List(Type::Any.into()),
            None => Type::List(schema.first("items").map_or(Type::Any, &mut item).into()),
        }
    }

    fn object(&mut self, entry: &'a Entry, schema: &Alternative<'a>, naming: Naming) -> Type {
        let (properties, others) = (schema.properties(), schema.other_members());
        let is_open = others.iter().any(|other| *other != false);
        if properties.is_empty() && (is_open || others.is_empty()) {
            let name = format!("{}Value", naming.stem());
            let values = others.iter().map(|other| self.lower(entry, other, Naming::Proposed(&name)));
            return Type::Map(if is_open { Type::union(values) } else { Type::Any }.into());
        }
        let (name, docs) = match naming {
            Naming::Own(name) => (name.to_owned(), schema.first("description")),
            Naming::Proposed(name) => (self.scope.claim(name), None),
            Naming::VariantOf(union) => {
                let name = self.scope.claim(&format!("{union}{}", pascal(&schema.label())));
                (name, schema.all("description").last())
            }
        };
        let members = properties.into_iter().map(|(member, property)| {
            let suffix = Some(pascal(member)).filter(|suffix| !name.ends_with(suffix));
            let proposed = format!("{name}{}", suffix.as_deref().unwrap_or("Fields"));
            Member {
                name: member.into(),
                docs: description(property).into(),
                type_: self.lower(entry, property, Naming::Proposed(&proposed)),
                required: schema.required().any(|required| required == member),
            }
        });
        let record = Record { members: members.filter(|member| member.type_ != Type::Never).collect(), is_open };
        let docs = docs.and_then(Value::as_str).unwrap_or_default().into();
        self.declarations.0.push(Declaration { name: name.clone(), docs, definition: Definition::Record(record) });
        Type::Named(name)
    }

    fn is_output(&self) -> bool {
        self.direction == Direction::Output
    }
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

fn is_narrow(format: &str) -> bool {
    matches!(format.trim_start_matches('u'), "int8" | "int16" | "int32")
}
