//! Multiplies out a schema that combines others, as that of a struct with a flattened enum does.

use serde_json::Value;

use crate::schema::{Exact, Types, unions};

/// Flattened enums multiply. A type with more alternatives than this is described as a map.
const MAX_ALTERNATIVES: usize = 256;
const MAX_DEPTH: usize = 32;

/// Schemas that a value must all match, apart from their own `$ref`, `allOf`, `anyOf` and `oneOf`.
#[derive(Clone)]
pub struct Alternative<'a>(Vec<&'a Value>);

impl<'a> Alternative<'a> {
    pub fn all_of(exact: &'a Exact, schema: &'a Value) -> Option<Vec<Self>> {
        let mut all = Self::within(exact, schema, MAX_DEPTH)?;
        all.retain(|alternative| alternative.types() != Types::NONE);
        Some(all)
    }

    fn within(exact: &'a Exact, schema: &'a Value, depth: usize) -> Option<Vec<Self>> {
        let depth = depth.checked_sub(1)?;
        let parts = exact.target(schema).into_iter().chain(schema["allOf"].as_array().into_iter().flatten());
        let factors = parts.map(std::slice::from_ref).chain(unions(schema));
        let mut product = vec![Self(vec![schema])];
        for branches in factors {
            let factor = branches.iter().map(|branch| Self::within(exact, branch, depth));
            let factor = factor.collect::<Option<Vec<_>>>()?.concat();
            if product.len() * factor.len() > MAX_ALTERNATIVES.max(factor.len()) {
                return None;
            }
            let pairs = product.iter().flat_map(|left| factor.iter().map(|right| [&left.0[..], &right.0].concat()));
            product = pairs.map(Self).collect();
        }
        Some(product)
    }

    pub fn types(&self) -> Types {
        let declared = |schema: &Value| if schema == false { Types::NONE } else { Types::declared(schema) };
        self.0.iter().fold(Types::ANY, |types, schema| types & declared(schema))
    }

    /// Each value of a keyword, from the outermost schema inwards.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |schema| schema.get(keyword))
    }

    pub fn first(&self, keyword: &'static str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    /// The name and schema of each member. Where schemas share a member, the first that says anything describes it.
    pub fn properties(&self) -> Vec<(&'a str, &'a Value)> {
        let mut found: Vec<(&str, &Value)> = Vec::new();
        for (name, schema) in self.all("properties").filter_map(Value::as_object).flatten() {
            match found.iter_mut().find(|(known, _)| known == name) {
                Some((_, known)) if **known == true => *known = schema,
                Some(_) => {}
                None => found.push((name, schema)),
            }
        }
        found
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.all("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    /// The schemas of the members that have no fixed name.
    pub fn other_members(&self) -> Vec<&'a Value> {
        let patterns = self.all("patternProperties").filter_map(Value::as_object).flat_map(|map| map.values());
        patterns.chain(self.all("additionalProperties")).chain(self.all("unevaluatedProperties")).collect()
    }

    /// What tells a variant from its siblings: the values of its tags, or else a member that it requires.
    pub fn label(&self) -> String {
        let tags: Vec<_> = self.properties().iter().filter_map(|(_, schema)| schema["const"].as_str()).collect();
        if tags.is_empty() { self.required().last().unwrap_or("variant").into() } else { tags.join(" ") }
    }
}
