//! The decoder for all input: JSON bodies, MCP arguments, paths, query strings and flags.

use std::sync::OnceLock;

use serde_json::Value;

use super::derive::{self, Parameter, Takes};
use super::document::Document;
use super::dropped::DropFinder;
use super::findings::Findings;
use super::problem::{self, Problem};
use super::refusal::{SCHEMA_ADVICE, mismatch, refused_by_type};
use super::rewrite::{Style, rewritten, unedited};
use super::rules::Rules;
use super::trace::{ReadError, Trace};
use super::walk::{VariantAliases, Walk};
use super::{Arguments, Exact, Json, RawInput, alias, samples, scan, survey};
use crate::model::{Error, MAX_DEPTH};

/// One alias can hide another, so they are found in rounds.
const MAX_ALIAS_ROUNDS: usize = 64;

pub struct Decoder {
    pub schema: Exact,
    rules: Rules,
    parameters: Vec<(Parameter, Takes)>,
    may_drop_members: bool,
    mismatches: OnceLock<Vec<Problem>>,
}

impl Decoder {
    pub fn new(parameters: &[Parameter]) -> Result<Self, String> {
        let (mut schema, takes) = derive::input(parameters)?;
        let parameters: Vec<_> = parameters.iter().copied().zip(takes).collect();
        // A survey asks about one place, which is inside an object or an array. No other parameter is read for it.
        survey::annotate(&mut schema, &|text| trace(&parameters, text, |part| matches!(part, [b'{' | b'[', _, _, ..])));
        if parameters.iter().all(|(_, takes)| *takes != Takes::Rest) {
            schema.root[survey::PLAIN_STRUCT] = true.into();
        }
        let rules = Rules::compile(&schema)?;
        derive::unmark(&mut schema);
        Ok(Self { schema, may_drop_members: rules.has_suspects(), rules, parameters, mismatches: OnceLock::new() })
    }

    /// A decoder that has only a schema, and no Rust types.
    pub fn of_schema(schema: Exact) -> Result<Self, String> {
        let rules = Rules::compile(&schema)?;
        Ok(Self { schema, rules, parameters: Vec::new(), may_drop_members: false, mismatches: OnceLock::new() })
    }

    /// Whether the parameter named `input` is not an object. If so, it is an ordinary field.
    pub fn has_field_named_input(&self) -> bool {
        self.parameters.iter().any(|(_, takes)| *takes == Takes::Member("input"))
    }

    pub fn decode(&self, input: &RawInput, max_depth: usize) -> Result<Arguments, Error> {
        let arguments = self.scanned(input, max_depth).map_or_else(|| self.walk(input, max_depth), Ok)?;
        self.check_for_drops(&arguments).map(|()| arguments)
    }

    /// The quick pass. It accepts most valid input, and gives no verdict on the rest.
    pub fn scan(&self, input: &RawInput, max_depth: usize) -> Option<Arguments> {
        if self.may_drop_members { None } else { self.scanned(input, max_depth) }
    }

    fn scanned(&self, input: &RawInput, max_depth: usize) -> Option<Arguments> {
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
            let (problems, has_wrong_type) = (std::mem::take(&mut findings.problems), findings.has_wrong_type);
            let mut learned = alias::learn(document.root(), findings, max_depth, &|text| self.trace(text));
            if rounds > MAX_ALIAS_ROUNDS || (learned.edits.len() == 0 && learned.variants.is_empty()) {
                return Err(problem::invalid(
                    &if has_wrong_type { self.blaming_the_schema(problems) } else { problems },
                    count,
                ));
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

    /// The caller may have sent what the Rust type reads, and the schema be at fault.
    fn blaming_the_schema(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        let is_same_field = |a: &str, b: &str| {
            let field = |path: &'_ str| {
                path.split(['[', ']']).filter(|part| part.parse::<usize>().is_err()).collect::<String>()
            };
            field(a) == field(b)
        };
        for Problem { path, message } in &mut problems {
            if self.mismatches().iter().any(|mismatch| is_same_field(&mismatch.path, path)) {
                *message +=
                    &format!("; its Rust type does not read what its schema allows, so the app must {SCHEMA_ADVICE}");
            }
        }
        problems
    }

    fn check_for_drops(&self, arguments: &Arguments) -> Result<(), Error> {
        if !self.may_drop_members {
            return Ok(());
        }
        let unchanged = Trace::of(|| errors(&self.parameters, arguments, |_| true));
        // An error that is not dropped is reported when the handler's parameters are read.
        if !unchanged.errors.is_empty() || unchanged.kinds().next().is_none() {
            return Ok(());
        }
        let document = Document::well_formed(String::from_utf8_lossy(arguments.whole()));
        let trace = &|text| self.trace(text);
        let finder = DropFinder { exact: &self.schema, rules: &self.rules, input: document.root(), trace, unchanged };
        match &finder.problems()[..] {
            [] => Ok(()),
            problems => Err(problem::invalid(problems, problems.len())),
        }
    }

    /// The places where the Rust types cannot read what the schema allows.
    pub fn mismatches(&self) -> &[Problem] {
        self.mismatches.get_or_init(|| {
            let mut found = Vec::<Problem>::new();
            for sample in samples::of(&self.schema) {
                let Ok(arguments) = Arguments::split(sample.to_string().into(), &self.parameters) else { continue };
                for (at, (parameter, _)) in self.parameters.iter().enumerate() {
                    let (name, text) = arguments.part(at);
                    found.extend(
                        mismatch(parameter, name, text).filter(|new| found.iter().all(|it| it.path != new.path)),
                    );
                }
            }
            found
        })
    }

    /// The top-level field that has this alias. Unlike the schema's list of aliases, this looks into flattened parts.
    pub fn field_with_alias(&self, alias: &str) -> Option<String> {
        let renames = |sample: &Value| {
            let (name, _) = sample.as_object()?.iter().next()?;
            let renamed =
                sample.to_string().replacen(&Value::from(&**name).to_string(), &Value::from(alias).to_string(), 1);
            let decoded = self.walk(&RawInput::Strict(renamed.into()), MAX_DEPTH).ok()?;
            Document::parse(decoded.whole(), MAX_DEPTH).ok()?.root().get(name).map(|_| name.clone())
        };
        samples::of(&self.schema).iter().find_map(renames).filter(|field| field != alias)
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
            parameter.error_in(text).map_or(Ok(()), |cause| Err(refused_by_type(parameter, name, text, &cause)))
        })
    }

    fn trace(&self, text: String) -> Trace {
        trace(&self.parameters, text, |_| true)
    }
}

/// Whether to read a parameter, by its text.
type IsWanted = fn(&[u8]) -> bool;

/// Reads an input into the parameters' types, whether it is valid or not.
fn trace(parameters: &[(Parameter, Takes)], text: String, is_wanted: IsWanted) -> Trace {
    let arguments = Arguments::split(text.into(), parameters);
    Trace::of(|| arguments.map_or(Vec::new(), |arguments| errors(parameters, &arguments, is_wanted)))
}

fn errors(parameters: &[(Parameter, Takes)], arguments: &Arguments, is_wanted: IsWanted) -> Vec<ReadError> {
    let parts = parameters.iter().enumerate().map(|(at, (parameter, _))| (parameter, arguments.part(at).1));
    parts.filter(|(_, text)| is_wanted(text)).filter_map(|(parameter, text)| parameter.error_in(text)).collect()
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
