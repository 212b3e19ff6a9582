//! Compiles a schema into rules with its references resolved and its patterns built.

use std::collections::HashMap;

use regex::Regex;
use serde_json::{Map, Value};

use super::derive::STRICTER_THAN_SERDE;
use super::format::{self, TextFormat};
use super::number::Number;
use super::survey::PLAIN_STRUCT;
use super::{ALIASES_KEYWORD, Exact, OPEN_KEYWORD, Types, pattern, requires};
use crate::model::PATCH_KEYWORD;

pub type RuleId = usize;

pub struct Rules {
    rules: Vec<Rule>,
    pub root: RuleId,
}

/// One schema, compiled.
pub struct Rule {
    /// The allowed types, taking references and unions into account.
    pub types: Types,
    pub values: Option<Vec<Value>>,
    pub number: NumberRule,
    pub text: TextRule,
    pub array: ArrayRule,
    pub object: ObjectRule,
    pub all_of: Vec<RuleId>,
    pub unions: Vec<Union>,
    pub not: Option<RuleId>,
    pub conditions: Vec<Condition>,
    /// Whether the schema has no constraints other than its unions and `type`.
    pub has_only_unions: bool,
    /// See [`Exact::is_decimal`].
    pub is_decimal: bool,
    pub takes_empty_string: bool,
}

#[derive(Default)]
pub struct NumberRule {
    /// Each bound has a flag that says whether it is inclusive.
    least: Option<(Number, bool)>,
    most: Option<(Number, bool)>,
    step: Option<Number>,
}

#[derive(Default)]
pub struct TextRule {
    length: Count,
    pattern: Option<(Regex, String)>,
    format: Option<TextFormat>,
}

#[derive(Default)]
pub struct ArrayRule {
    pub prefix: Vec<RuleId>,
    pub items: Option<RuleId>,
    pub count: Count,
    pub unique: bool,
    pub contains: Option<(RuleId, Count)>,
}

#[derive(Default)]
pub struct ObjectRule {
    pub properties: Vec<(String, RuleId)>,
    pub required: Vec<String>,
    pub patterns: Vec<(Regex, String, RuleId)>,
    pub additional: Option<RuleId>,
    pub unevaluated: Option<RuleId>,
    pub names: Option<RuleId>,
    pub count: Count,
    pub dependent: Vec<(String, String)>,
    /// Whether serde would ignore an unknown member that the schema rejects.
    pub stricter_than_serde: bool,
    /// The positions of the properties that a flattened `Option` could drop, if they are in one.
    pub suspects: Vec<usize>,
}

pub struct Union {
    pub branches: Vec<RuleId>,
    pub exactly_one: bool,
    /// Whether one branch is `{}`.
    pub is_optional: bool,
}

pub struct Condition {
    pub when: When,
    pub then: Option<RuleId>,
    pub otherwise: Option<RuleId>,
}

pub enum When {
    Fits(RuleId),
    Has(String),
}

#[derive(Clone, Copy, Default)]
pub struct Count {
    least: usize,
    most: Option<usize>,
}

impl Rules {
    /// The rule that accepts every value.
    pub const ANY: RuleId = 0;

    pub fn compile(exact: &Exact) -> Result<Self, String> {
        let mut compiler =
            Compiler { exact, rules: vec![Rule::of(Types::ANY)], compiled: HashMap::new(), is_in_optional_enum: false };
        let root = compiler.compile(&exact.root)?;
        Ok(Self { rules: compiler.rules, root })
    }

    /// Whether a flattened `Option` could drop a member of a valid input.
    pub fn has_suspects(&self) -> bool {
        self.rules.iter().any(|rule| !rule.object.suspects.is_empty())
    }

    /// Whether some object in a valid input can have keys that the schema does not name.
    pub fn allows_maps(&self) -> bool {
        self.rules[Self::ANY + 1..].iter().any(|rule @ Rule { types, array, object, .. }| {
            let others = object.additional.or(object.unevaluated);
            let any_members = types.has(Types::OBJECT) && others.is_none() && object.properties.is_empty();
            let any_items = types.has(Types::ARRAY) && array.items.is_none() && array.prefix.is_empty();
            others.is_some_and(|others| self[others].types != Types::NONE)
                || !object.patterns.is_empty()
                || ((any_members || any_items) && rule.stands_alone())
        })
    }
}

impl std::ops::Index<RuleId> for Rules {
    type Output = Rule;

    fn index(&self, id: RuleId) -> &Rule {
        &self.rules[id]
    }
}

impl Rule {
    /// Whether the rule checks a value by itself, and passes it to no part or branch.
    pub fn stands_alone(&self) -> bool {
        self.all_of.is_empty() && self.unions.is_empty()
    }

    fn of(types: Types) -> Self {
        let (number, text, array, object, all_of, unions, conditions) = Default::default();
        Self {
            types,
            values: None,
            number,
            text,
            array,
            object,
            all_of,
            unions,
            not: None,
            conditions,
            has_only_unions: false,
            is_decimal: false,
            takes_empty_string: true,
        }
    }
}

impl ObjectRule {
    /// The position of a name in `properties`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|(known, _)| known == name)
    }
}

impl NumberRule {
    /// Checks a number. The error says what was expected.
    pub fn check(&self, number: Number) -> Result<(), String> {
        match (self.least, self.most, self.step) {
            (Some((least, true)), ..) if number < least => Err(format!("at least {least}")),
            (Some((least, false)), ..) if number <= least => Err(format!("more than {least}")),
            (_, Some((most, true)), _) if number > most => Err(format!("at most {most}")),
            (_, Some((most, false)), _) if number >= most => Err(format!("less than {most}")),
            (.., Some(step)) if !number.is_multiple_of(step) => Err(format!("a multiple of {step}")),
            _ => Ok(()),
        }
    }

    fn compile(schema: &Value) -> Self {
        let range = schema["format"].as_str().and_then(format::range);
        let bound = |keyword: &str, allowed| Number::of(&schema[keyword]).map(|bound| (bound, allowed));
        let least = [range.map(|range| (range.0, true)), bound("minimum", true), bound("exclusiveMinimum", false)];
        let most = [range.map(|range| (range.1, true)), bound("maximum", true), bound("exclusiveMaximum", false)];
        Self {
            least: least.into_iter().flatten().reduce(|a, b| if b.0 >= a.0 { b } else { a }),
            most: most.into_iter().flatten().reduce(|a, b| if b.0 <= a.0 { b } else { a }),
            step: Number::of(&schema["multipleOf"]),
        }
    }
}

impl TextRule {
    pub fn allows_any(&self) -> bool {
        self.length.least == 0 && self.length.most.is_none() && self.pattern.is_none() && self.format.is_none()
    }

    /// Checks a string. The error says what was expected.
    pub fn check(&self, text: &str) -> Result<(), String> {
        if self.length.least > 0 || self.length.most.is_some() {
            self.length.check(text.chars().count(), "character")?;
        }
        match (&self.pattern, self.format) {
            (Some((pattern, source)), _) if !pattern.is_match(text) => Err(format!("text that matches `{source}`")),
            (_, Some(format)) if !(format.fits)(text) => Err(format.expected.into()),
            _ => Ok(()),
        }
    }
}

impl Count {
    /// Checks a count. The error says what was expected, with `thing` as the unit.
    pub fn check(self, count: usize, thing: &str) -> Result<(), String> {
        let (relation, bound) = match self.most {
            Some(most) if most == self.least && count != most => ("exactly", most),
            Some(most) if count > most => ("at most", most),
            _ if count < self.least => ("at least", self.least),
            _ => return Ok(()),
        };
        Err(format!("{relation} {bound} {thing}{}", if bound == 1 { "" } else { "s" }))
    }

    fn compile(schema: &Value, of: &str, least: usize) -> Self {
        let read = |end: &str| schema[format!("{end}{of}")].as_u64().and_then(|count| count.try_into().ok());
        Self { least: read("min").unwrap_or(least), most: read("max") }
    }
}

struct Compiler<'a> {
    exact: &'a Exact,
    rules: Vec<Rule>,
    compiled: HashMap<*const Value, RuleId>,
    /// Whether the schema is a variant of a flattened `Option<Enum>`, which schemars writes as a union with `{}`.
    is_in_optional_enum: bool,
}

impl Compiler<'_> {
    fn compile(&mut self, schema: &Value) -> Result<RuleId, String> {
        let target = self.exact.target(schema);
        if let (Some(reference), None) = (schema.get("$ref"), target) {
            return Err(format!("the schema refers to {reference}, which is not one of its definitions"));
        }
        if let Some(target) = target.filter(|target| asserts_only(schema, &["$ref"]) && target.get("$ref").is_none()) {
            return self.compile(target);
        }
        if let Some(&id) = self.compiled.get(&std::ptr::from_ref(schema)) {
            return Ok(id);
        }
        // Reserve the id first, so that a recursive type can refer to its own rule.
        let id = self.rules.len();
        self.rules.push(Rule::of(Types::ANY));
        self.compiled.insert(schema, id);
        self.rules[id] = self.rule(schema, target)?;
        Ok(id)
    }

    fn rule(&mut self, schema: &Value, target: Option<&Value>) -> Result<Rule, String> {
        let mut rule = Rule::of(self.exact.types(schema));
        rule.values = schema.get("const").map(|value| vec![value.clone()]).or(schema["enum"].as_array().cloned());
        rule.number = NumberRule::compile(schema);
        rule.text = TextRule {
            length: Count::compile(schema, "Length", 0),
            pattern: schema["pattern"]
                .as_str()
                .map(|text| pattern::compile(text).map(|regex| (regex, text.into())))
                .transpose()?,
            format: schema["format"].as_str().and_then(format::of_text),
        };
        rule.array = ArrayRule {
            prefix: self.list(&schema["prefixItems"])?,
            items: self.optional(schema.get("items").or(schema.get("unevaluatedItems")))?,
            count: Count::compile(schema, "Items", 0),
            unique: schema["uniqueItems"] == true,
            contains: self.optional(schema.get("contains"))?.map(|id| (id, Count::compile(schema, "Contains", 1))),
        };
        rule.object = self.object(schema)?;
        rule.all_of = self.optional(target)?.into_iter().chain(self.list(&schema["allOf"])?).collect();
        for (keyword, exactly_one) in [("oneOf", true), ("anyOf", false)] {
            let Some(branches) = schema[keyword].as_array() else { continue };
            let listed = |branch: &Value| {
                branch.get("const").map(|value| vec![value.clone()]).or(branch["enum"].as_array().cloned())
            };
            match branches.iter().map(listed).collect::<Option<Vec<_>>>() {
                // schemars writes an enum with documented variants as a union, but it is only a list of values.
                Some(values) if rule.values.is_none() => rule.values = Some(values.concat()),
                _ => {
                    let is_optional = branches.iter().any(|branch| branch.as_object().is_some_and(Map::is_empty));
                    let outer = self.is_in_optional_enum;
                    self.is_in_optional_enum |= is_optional;
                    rule.unions.push(Union { branches: self.list(&schema[keyword])?, exactly_one, is_optional });
                    self.is_in_optional_enum = outer;
                }
            }
        }
        rule.has_only_unions = asserts_only(schema, &["anyOf", "oneOf", "type"]);
        rule.is_decimal = self.exact.is_decimal(schema);
        rule.takes_empty_string = self.exact.takes_empty_string(schema);
        rule.not = self.optional(schema.get("not"))?;
        if let Some(when) = self.optional(schema.get("if"))? {
            let (then, otherwise) = (self.optional(schema.get("then"))?, self.optional(schema.get("else"))?);
            rule.conditions.push(Condition { when: When::Fits(when), then, otherwise });
        }
        for (name, then) in self.named(&schema["dependentSchemas"])? {
            rule.conditions.push(Condition { when: When::Has(name), then: Some(then), otherwise: None });
        }
        Ok(rule)
    }

    fn object(&mut self, schema: &Value) -> Result<ObjectRule, String> {
        let names = |list: &Value| -> Vec<String> {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
        };
        let dependent = schema["dependentRequired"].as_object().into_iter().flatten();
        let patterns = self.named(&schema["patternProperties"])?.into_iter();
        Ok(ObjectRule {
            properties: self.named(&schema["properties"])?,
            required: names(&schema["required"]),
            patterns: patterns
                .map(|(text, id)| Ok((pattern::compile(&text)?, text, id)))
                .collect::<Result<_, String>>()?,
            additional: self.optional(schema.get("additionalProperties"))?,
            unevaluated: self.optional(schema.get("unevaluatedProperties"))?,
            names: self.optional(schema.get("propertyNames"))?,
            count: Count::compile(schema, "Properties", 0),
            dependent: dependent.flat_map(|(key, needs)| names(needs).into_iter().map(|n| (key.clone(), n))).collect(),
            stricter_than_serde: schema[STRICTER_THAN_SERDE] == true,
            suspects: self.suspects(schema),
        })
    }

    /// A flattened `Option` fails if a member that it requires is missing, or if a type refuses a value. Where no
    /// property could do either, none is a suspect.
    fn suspects(&self, schema: &Value) -> Vec<usize> {
        let properties = schema["properties"].as_object().filter(|_| schema.get(PLAIN_STRUCT).is_none());
        let all = properties.into_iter().flatten().enumerate();
        let optional: Vec<_> =
            all.filter(|(_, (name, _))| self.is_in_optional_enum || !requires(schema, name)).collect();
        let may_fail = |member: &Value| {
            let types = self.exact.types(member);
            let is_needed = (!types.has(Types::NULL) || types == Types::ANY) && member.get("default").is_none();
            let has = |keyword| self.exact.keyword(member, keyword).is_some();
            is_needed || has("$ref") || has("items") || (types.has(Types::STRING) && has("format"))
        };
        let is_at_risk = optional.iter().any(|(_, (_, member))| may_fail(member));
        optional.into_iter().filter(|_| is_at_risk).map(|(position, _)| position).collect()
    }

    fn optional(&mut self, schema: Option<&Value>) -> Result<Option<RuleId>, String> {
        schema.map(|schema| self.compile(schema)).transpose()
    }

    fn list(&mut self, schemas: &Value) -> Result<Vec<RuleId>, String> {
        schemas.as_array().into_iter().flatten().map(|schema| self.compile(schema)).collect()
    }

    fn named(&mut self, schemas: &Value) -> Result<Vec<(String, RuleId)>, String> {
        let named = schemas.as_object().into_iter().flatten();
        named.map(|(name, schema)| Ok((name.clone(), self.compile(schema)?))).collect()
    }
}

fn asserts_only(schema: &Value, keywords: &[&str]) -> bool {
    let annotations = [
        "description",
        "title",
        "default",
        "examples",
        "deprecated",
        "readOnly",
        "writeOnly",
        ALIASES_KEYWORD,
        OPEN_KEYWORD,
        PATCH_KEYWORD,
    ];
    let is_expected =
        |keyword: &String| keywords.contains(&keyword.as_str()) || annotations.contains(&keyword.as_str());
    schema.as_object().is_some_and(|schema| schema.keys().all(is_expected))
}
