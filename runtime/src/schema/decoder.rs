//! The decoder for all input: JSON bodies, MCP arguments, paths, query strings and flags.

use super::derive::{self, Parameter, Takes};
use super::document::Document;
use super::findings::Findings;
use super::problem::{self, Problem};
use super::refusal::{refused_by_type, without_position};
use super::rewrite::{Style, rewritten, unedited};
use super::rules::Rules;
use super::walk::{VariantAliases, Walk};
use super::{Arguments, Exact, Json, RawInput, alias, scan};
use crate::model::{Error, MAX_DEPTH};

/// One alias can hide another, so they are found in rounds.
const MAX_ALIAS_ROUNDS: usize = 64;

pub struct Decoder {
    pub schema: Exact,
    rules: Rules,
    parameters: Vec<(Parameter, Takes)>,
}

impl Decoder {
    pub fn new(parameters: &[Parameter]) -> Result<Self, String> {
        let (mut schema, takes) = derive::input(parameters)?;
        let rules = Rules::compile(&schema)?;
        derive::unmark(&mut schema);
        Ok(Self { schema, rules, parameters: parameters.iter().copied().zip(takes).collect() })
    }

    /// A decoder that has only a schema, and no Rust types.
    pub fn of_schema(schema: Exact) -> Result<Self, String> {
        Ok(Self { rules: Rules::compile(&schema)?, schema, parameters: Vec::new() })
    }

    /// Whether the parameter named `input` is not an object. If so, it is an ordinary field.
    pub fn has_field_named_input(&self) -> bool {
        self.parameters.iter().any(|(_, takes)| *takes == Takes::Member("input"))
    }

    pub fn decode(&self, input: &RawInput, max_depth: usize) -> Result<Arguments, Error> {
        self.scan(input, max_depth).map_or_else(|| self.walk(input, max_depth), Ok)
    }

    /// The quick pass. It accepts most valid input, and gives no verdict on the rest.
    pub fn scan(&self, input: &RawInput, max_depth: usize) -> Option<Arguments> {
        let (RawInput::Strict(json) | RawInput::Lenient(json)) = input else { return None };
        let is_clean = scan::is_clean(&self.rules, str::from_utf8(json).ok()?, max_depth);
        is_clean.then(|| Arguments::split(json.clone(), &self.parameters).ok())?
    }

    /// The slow pass. It finds every problem, and makes the repairs that lose nothing.
    fn walk(&self, input: &RawInput, max_depth: usize) -> Result<Arguments, Error> {
        let lenient = matches!(input, RawInput::Lenient(_));
        let (mut document, mut variants, mut rounds) = (input.document(max_depth)?, VariantAliases::new(), 0);
        let repaired = loop {
            let (count, mut findings) = Walk::new(&self.rules, lenient, max_depth, &variants).run(document.root());
            if findings.repairs.has_overflowed {
                return Err(Error::too_large("an input of more than 4 GiB must match the schema exactly"));
            }
            if count == 0 {
                break rewritten(document.root(), &findings.repairs.all(), Style::Plain);
            }
            rounds += 1;
            let refusal = problem::invalid(&findings.problems, count);
            let mut learned = alias::learn(document.root(), findings, max_depth, &|text| self.serde_errors(text));
            if rounds > MAX_ALIAS_ROUNDS || (learned.edits.len() == 0 && learned.variants.is_empty()) {
                return Err(refusal);
            }
            variants.extend(learned.variants);
            document = Document::well_formed(rewritten(document.root(), &learned.edits.all(), Style::Marked));
        };
        drop(document);
        let mut arguments = Arguments::split(repaired.into(), &self.parameters)?;
        arguments._source = match input {
            RawInput::Strict(body) | RawInput::Lenient(body) | RawInput::WithOuter(body, _) => Some(body.clone()),
            RawInput::Fields(_) => None,
        };

        Ok(arguments)
    }

    /// The input in a normal form, without the differences that its types ignore: white space, escapes and the order of
    /// struct fields. A map may keep its order, so an input that can contain a map is not sorted.
    pub fn normalized(&self, arguments: &Arguments) -> Result<String, Error> {
        let style = if self.rules.allows_maps() { Style::Plain } else { Style::Sorted };
        Document::parse(arguments.whole(), MAX_DEPTH).map(|document| rewritten(document.root(), &unedited, style))
    }

    /// Finds what the parameters' own `Deserialize` would reject, without running the handler.
    pub fn check_types(&self, arguments: &Arguments) -> Result<(), Error> {
        self.parameters.iter().enumerate().try_for_each(|(at, (parameter, _))| {
            let (name, text) = arguments.part(at);
            let cause = Some(text).filter(|text| !text.is_empty()).and_then(parameter.probe);
            cause.map_or(Ok(()), |cause| Err(refused_by_type(parameter, name, text, &cause)))
        })
    }

    /// Parses an input into the parameters' types, and returns their errors.
    fn serde_errors(&self, text: String) -> Vec<String> {
        let Ok(arguments) = Arguments::split(text.into(), &self.parameters) else { return Vec::new() };
        let probe = |(at, (parameter, _)): (usize, &(Parameter, Takes))| {
            Some(arguments.part(at).1).filter(|text| !text.is_empty()).and_then(parameter.probe)
        };
        self.parameters.iter().enumerate().filter_map(probe).map(|error| without_position(&error)).collect()
    }
}

/// Checks values against any schema, without lenient conversions.
pub struct Validator(Rules);

impl Validator {
    pub fn new(schema: &Exact) -> Result<Self, String> {
        Rules::compile(schema).map(Self)
    }

    pub fn problems(&self, value: &Json) -> Vec<Problem> {
        let (document, aliases) = (value.document(), VariantAliases::new());
        let (_, Findings { problems, .. }) = Walk::new(&self.0, false, usize::MAX, &aliases).run(document.root());
        problems
    }
}
