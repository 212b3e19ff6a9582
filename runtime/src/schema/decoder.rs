//! The decoder for all input: JSON bodies, MCP arguments, paths, query strings and flags.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use bytes::Bytes;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::derive::{self, Parameter, Takes};
use super::json::quoted;
use super::problem::{self, Problem};
use super::report::Report;
use super::rules::Rules;
use super::walk::Walk;
use super::{Exact, Json, alias, scan};
use crate::model::{Error, MAX_DEPTH};

/// The value under an alias may contain more aliases, so each round resolves one level.
const MAX_ALIAS_ROUNDS: usize = 16;

/// An input as it comes from a surface, not yet decoded.
#[derive(Clone, Debug)]
pub enum RawInput {
    /// JSON text that must match the schema as it is: an HTTP body, or `--input`.
    Strict(Bytes),
    /// JSON text from a model. A string may hold a value of another type, and null may mean "not set".
    Lenient(Bytes),
    /// A tree that is read strictly, except for its [`Json::Text`] values from a path, a query string or a flag.
    Fields(Json),
}

pub struct Decoder {
    pub schema: Exact,
    rules: Rules,
    parameters: Vec<(Parameter, Takes)>,
}

/// A valid input, as JSON text that each parameter's type can parse.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    whole: Bytes,
    /// Empty if there is no parameter, or if one parameter takes the whole input.
    parts: Vec<(&'static str, Bytes)>,
}

impl Arguments {
    pub fn whole(&self) -> &Bytes {
        &self.whole
    }

    /// The name and text of a by-value parameter. The name is empty if its fields are top-level fields of the input.
    pub fn part(&self, index: usize) -> (&'static str, &[u8]) {
        self.parts.get(index).map_or(("", &self.whole), |(name, text)| (name, text))
    }
}

impl Decoder {
    pub fn new(parameters: &[Parameter]) -> Result<Self, String> {
        let (mut schema, takes) = derive::input(parameters)?;
        let rules = Rules::compile(&schema)?;
        derive::unmark(&mut schema);
        Ok(Self { schema, rules, parameters: parameters.iter().copied().zip(takes).collect() })
    }

    /// Whether the parameter named `input` is not an object. If so, it is an ordinary field.
    pub fn has_field_named_input(&self) -> bool {
        self.parameters.iter().any(|(_, takes)| *takes == Takes::Member("input"))
    }

    pub fn decode(&self, input: RawInput, max_depth: usize) -> Result<Arguments, Error> {
        let lenient = matches!(input, RawInput::Lenient(_));
        let mut tree = match input {
            RawInput::Strict(bytes) | RawInput::Lenient(bytes) => match str::from_utf8(&bytes) {
                Ok(text) if scan::is_clean(&self.rules, text, max_depth) => return self.split(bytes),
                _ => Json::parse(&bytes, max_depth)?,
            },
            RawInput::Fields(tree) => tree,
        };
        let (mut variant_aliases, mut rounds) = (HashSet::new(), 0);
        loop {
            let mut report = Report::default();
            Walk::new(&self.rules, lenient, max_depth, &variant_aliases).visit(
                self.rules.root,
                &tree,
                &mut report,
                &mut Default::default(),
            );
            if report.count == 0 {
                return self.split(tree.repaired(&report.repairs).into());
            }
            rounds += 1;
            let learned = alias::learn(&tree, &report, max_depth, &|text| self.serde_error(text))
                .map_err(|path| problem::invalid(&[Problem { path, message: "given more than once".into() }], 1))?;
            if rounds > MAX_ALIAS_ROUNDS || !learned.apply(&mut tree, &mut variant_aliases) {
                return Err(problem::invalid(&report.problems, report.count));
            }
        }
    }

    /// The input in a normal form, without the differences that its types ignore: white space, escapes and the order of
    /// struct fields. A map may keep its order, so an input that can contain a map is not sorted.
    pub fn normalized(&self, arguments: &Arguments) -> Result<String, Error> {
        let mut tree = Json::parse(arguments.whole(), MAX_DEPTH)?;
        if !self.rules.allows_maps() {
            tree.sort_members();
        }
        Ok(tree.to_string())
    }

    /// Returns serde's error for an input, if it is about a duplicate field or the test variant that `alias` sends.
    /// Other errors are skipped, so that a missing parameter does not hide the error of a later one.
    fn serde_error(&self, text: String) -> Option<String> {
        let arguments = self.split(text.into()).ok()?;
        let probes =
            self.parameters.iter().enumerate().map(|(at, (parameter, _))| (parameter.probe)(arguments.part(at).1));
        let mut errors = probes.flatten().map(|error| error.to_string());
        errors.find(|error| error.starts_with("duplicate field") || error.starts_with("unknown variant `\0"))
    }

    fn split(&self, whole: Bytes) -> Result<Arguments, Error> {
        if matches!(self.parameters[..], [] | [(_, Takes::Rest)]) {
            return Ok(Arguments { whole, parts: Vec::new() });
        }
        let members = serde_json::Deserializer::from_slice(&whole).deserialize_map(RawMembers)?;
        let is_named =
            |key: &str| self.parameters.iter().any(|(_, takes)| matches!(takes, Takes::Member(name) if *name == key));
        let null = || Bytes::from_static(b"null");
        let part = |(_, takes): &(Parameter, Takes)| match *takes {
            Takes::Nothing => ("", null()),
            Takes::Member(name) => {
                let found = members.iter().find(|(key, _)| key == name);
                (name, found.map_or_else(null, |(_, value)| whole.slice_ref(value.get().as_bytes())))
            }
            Takes::Rest => {
                let rest = members.iter().filter(|(key, _)| !is_named(key));
                let rest: Vec<_> = rest.map(|(key, value)| format!("{}:{}", quoted(key), value.get())).collect();
                ("", format!("{{{}}}", rest.join(",")).into())
            }
        };
        Ok(Arguments { parts: self.parameters.iter().map(part).collect(), whole: whole.clone() })
    }
}

/// An object's members, with their values still as text.
struct RawMembers;

impl<'de> Visitor<'de> for RawMembers {
    type Value = Vec<(Cow<'de, str>, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        #[derive(serde::Deserialize)]
        struct MemberName<'a>(#[serde(borrow)] Cow<'a, str>);
        std::iter::from_fn(|| access.next_entry().transpose())
            .map(|entry| entry.map(|(MemberName(key), value)| (key, value)))
            .collect()
    }
}

/// Checks values against any schema, without lenient conversions.
pub struct Validator(Rules);

impl Validator {
    pub fn new(schema: &Exact) -> Result<Self, String> {
        Rules::compile(schema).map(Self)
    }

    pub fn problems(&self, value: &Json) -> Vec<Problem> {
        Walk::new(&self.0, false, usize::MAX, &HashSet::new()).trial(self.0.root, value).0.problems
    }
}
