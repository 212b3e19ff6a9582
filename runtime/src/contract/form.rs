//! Expands a schema into the forms that a value can take. Each form has one type, and no references or unions.

use regex::Regex;
use serde_json::Value;

use crate::schema::{Exact, Types};

/// Limits the number of forms, because flattening several enums into one object multiplies their variants.
const MAX_FORMS: usize = 4096;
/// Stops the expansion of a definition that refers to itself with no object or array in between.
const MAX_HOPS: usize = 32;
/// How many levels deep to search two objects for a member that distinguishes them.
const TAG_DEPTH: usize = 3;

/// Schemas that all apply to one value. An empty list accepts any value.
pub type AllOf<'a> = Vec<&'a Value>;

#[derive(Clone)]
pub struct SchemaForm<'a> {
    pub types: Types,
    /// The one value that fits, if the form comes from `const` or `enum`.
    pub value: Option<&'a Value>,
    /// Other branches of a union that may also match some of this form's values. The decoder rejects such values.
    pub rivals: AllOf<'a>,
    /// The earlier branches of an `anyOf`. They count as `rivals` if this form is an object that rejects unknown
    /// fields, because serde takes the first untagged variant that parses.
    earlier: AllOf<'a>,
    parts: Vec<AppliedSchema<'a>>,
}

/// A schema whose own keywords apply.
#[derive(Clone, Copy)]
struct AppliedSchema<'a> {
    schema: &'a Value,
    /// How many parts, from this one on, its `unevaluatedProperties` takes into account.
    scope: usize,
}

/// Selects members of an object.
#[derive(Clone, Copy)]
pub enum MemberSet<'a> {
    Name(&'a str),
    Pattern(&'a str),
    Other,
}

/// The forms of the values that match all `schemas`, or `None` if there are too many to list.
pub fn forms<'a>(exact: &'a Exact, schemas: &[&'a Value]) -> Option<Vec<SchemaForm<'a>>> {
    let mut forms = with_all_rivals(exact, schemas)?;
    for form in &mut forms {
        let mut rivals = std::mem::take(&mut form.rivals);
        if form.types == Types::OBJECT && form.rejects_unknown_fields() {
            rivals.append(&mut form.earlier);
        }
        rivals.retain(|rival| !form.is_apart_from(exact, &[rival], TAG_DEPTH));
        form.rivals = rivals;
    }
    Some(forms)
}

fn with_all_rivals<'a>(exact: &'a Exact, schemas: &[&'a Value]) -> Option<Vec<SchemaForm<'a>>> {
    let all = |forms, schema: &&'a Value| product(forms, &expand(exact, schema, MAX_HOPS)?);
    let mixed = schemas.iter().try_fold(vec![SchemaForm::of(Types::ANY, Vec::new())], all)?;
    Some(mixed.iter().flat_map(SchemaForm::split).collect())
}

fn expand<'a>(exact: &'a Exact, schema: &'a Value, hops: usize) -> Option<Vec<SchemaForm<'a>>> {
    let hops = hops.checked_sub(1)?;
    let target = match schema.get("$ref") {
        Some(_) => Some(exact.target(schema)?),
        None => None,
    };
    let mut forms = vec![SchemaForm::of(Types::declared(schema), vec![AppliedSchema { schema, scope: 0 }])];
    for part in target.into_iter().chain(schema["allOf"].as_array().into_iter().flatten()) {
        forms = product(forms, &expand(exact, part, hops)?)?;
    }
    for keyword in ["oneOf", "anyOf"] {
        let Some(branches) = schema[keyword].as_array() else { continue };
        let mut choices = Vec::new();
        for (at, branch) in branches.iter().enumerate() {
            for mut choice in expand(exact, branch, hops)? {
                match keyword {
                    "oneOf" => choice.rivals.extend(branches[..at].iter().chain(&branches[at + 1..])),
                    _ => choice.earlier.extend(&branches[..at]),
                }
                choices.push(choice);
            }
        }
        forms = product(forms, &choices)?;
    }
    for form in &mut forms {
        form.parts[0].scope = form.parts.len();
    }
    Some(forms)
}

fn product<'a>(forms: Vec<SchemaForm<'a>>, others: &[SchemaForm<'a>]) -> Option<Vec<SchemaForm<'a>>> {
    let both = |form: &SchemaForm<'a>, other: &SchemaForm<'a>| SchemaForm {
        types: form.types & other.types,
        value: None,
        rivals: [&form.rivals[..], &other.rivals].concat(),
        earlier: [&form.earlier[..], &other.earlier].concat(),
        parts: [&form.parts[..], &other.parts].concat(),
    };
    let pairs = forms.iter().flat_map(|form| others.iter().map(move |other| (form, other)));
    let possible = pairs.filter(|(form, other)| form.types.has(other.types));
    let product: Vec<_> = possible.take(MAX_FORMS + 1).map(|(form, other)| both(form, other)).collect();
    (product.len() <= MAX_FORMS).then_some(product)
}

impl<'a> SchemaForm<'a> {
    fn of(types: Types, parts: Vec<AppliedSchema<'a>>) -> Self {
        Self { types, value: None, rivals: Vec::new(), earlier: Vec::new(), parts }
    }

    /// One form for each listed value, or else for each type.
    fn split(&self) -> Vec<Self> {
        let enums = self.keyword("enum").filter_map(Value::as_array).map(Vec::as_slice);
        let lists: Vec<_> = self.keyword("const").map(std::slice::from_ref).chain(enums).collect();
        let pieces: Vec<_> = match lists.split_first() {
            Some((first, others)) => {
                let common = first.iter().filter(|value| others.iter().all(|list| list.contains(value)));
                common.map(|value| (Types::of(value), Some(value).filter(|value| !value.is_null()))).collect()
            }
            None => [Types::OBJECT, Types::ARRAY, Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::NULL]
                .map(|types| (types, None))
                .into(),
        };
        let possible = pieces.into_iter().filter(|(types, _)| self.types.has(*types));
        possible.map(|(types, value)| Self { types: types & self.types, value, ..self.clone() }).collect()
    }

    pub fn schemas(&self) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().map(|part| part.schema)
    }

    /// Every value that the form has for a keyword. All of them apply.
    pub fn keyword(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.schemas().filter_map(move |schema| schema.get(keyword))
    }

    /// The keys under `properties` or `patternProperties`.
    pub fn keys(&self, keyword: &str) -> impl Iterator<Item = &'a str> {
        self.keyword(keyword).filter_map(Value::as_object).flat_map(|named| named.keys().map(String::as_str))
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.keyword("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    pub fn member(&self, key: MemberSet) -> AllOf<'a> {
        let mut schemas = Vec::new();
        for (at, AppliedSchema { schema, scope }) in self.parts.iter().enumerate() {
            schemas.extend(evaluating(schema, key));
            let is_left = || self.parts[at..at + scope].iter().all(|part| evaluating(part.schema, key).is_empty());
            schemas.extend(schema.get("unevaluatedProperties").filter(|_| is_left()));
        }
        schemas
    }

    pub fn rejects_unknown_fields(&self) -> bool {
        self.member(MemberSet::Other).iter().any(|schema| **schema == false)
    }

    /// The schemas of the item at `index`. Use `usize::MAX` for the items after all `prefixItems`.
    pub fn item(&self, index: usize) -> AllOf<'a> {
        self.schemas().filter_map(|schema| schema["prefixItems"].get(index).or(schema.get("items"))).collect()
    }

    /// For an internally or adjacently tagged enum, returns the tag's key and the variant's name.
    pub fn tag(&self) -> Option<(&'a str, &'a str)> {
        self.required().find_map(|name| Some((name, self.member(MemberSet::Name(name)).first()?["const"].as_str()?)))
    }

    /// The name that identifies a variant: its tag, or its only member.
    pub fn variant(&self) -> Option<&'a str> {
        let only = || self.required().last().filter(|only| self.keys("properties").all(|name| name == *only));
        self.tag().map(|(_, name)| name).or_else(only)
    }

    /// Whether no value of this form can match `others`, even if their objects allowed unknown fields, as serde does.
    fn is_apart_from(&self, exact: &'a Exact, others: &[&'a Value], depth: usize) -> bool {
        let differ_in = |other: &Self, name| {
            let mut theirs = other.member(MemberSet::Name(name));
            theirs.retain(|schema| **schema != false);
            let own = with_all_rivals(exact, &self.member(MemberSet::Name(name)));
            own.is_some_and(|own| own.iter().all(|own| own.is_apart_from(exact, &theirs, depth - 1)))
        };
        let is_apart = |other: &Self| match (self.value, other.value) {
            _ if !self.types.has(other.types) => true,
            (Some(own), Some(theirs)) => own != theirs,
            _ if self.types != Types::OBJECT || depth == 0 => false,
            _ => other.required().chain(self.required()).any(|name| differ_in(other, name)),
        };
        with_all_rivals(exact, others).is_some_and(|others| others.iter().all(is_apart))
    }
}

/// The schemas that one schema's own keywords apply to a member.
fn evaluating<'a>(schema: &'a Value, key: MemberSet) -> AllOf<'a> {
    let found: AllOf = match key {
        MemberSet::Name(name) => {
            let patterns = schema["patternProperties"].as_object().into_iter().flatten();
            let matching = patterns.filter(|(pattern, _)| Regex::new(pattern).is_ok_and(|regex| regex.is_match(name)));
            schema["properties"].get(name).into_iter().chain(matching.map(|(_, schema)| schema)).collect()
        }
        MemberSet::Pattern(pattern) => schema["patternProperties"].get(pattern).into_iter().collect(),
        MemberSet::Other => Vec::new(),
    };
    if found.is_empty() { schema.get("additionalProperties").into_iter().collect() } else { found }
}
