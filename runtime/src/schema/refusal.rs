//! Explains why a type's own `Deserialize` rejected a value that matches its schema.
//!
//! Inside `flatten` or a tagged or untagged enum, serde buffers a whole object, so the reader knows only that object.
//! The value at fault is then found by reading the input again with small changes.

use std::cell::Cell;

use serde_json::Value;

use super::derive::{self, Parameter};
use super::document::{Address, Document, Node, Step};
use super::problem::{Problem, invalid, path, shown};
use super::rewrite::{Style, rewritten, unedited};
use super::trace::{ReadError, ReadErrorKind, Trace};
use super::{Exact, Types, format};
use crate::model::Error;

/// How many bytes a search may read. Past that, the error names the object or array that holds the value.
pub const SEARCH_BYTES: usize = 2 << 20;
/// Each reading counts as at least this much, which limits their number.
const LEAST_READING_BYTES: usize = 8 << 10;
/// An object with more members is taken for a map, which is read in the order of the input.
const MAX_STRUCT_MEMBERS: usize = 48;

pub const SCHEMA_ADVICE: &str = "tell schemars what the type reads, as in `#[schemars(with = \"String\")]`";

/// The error for the `text` of one parameter. `field` is its name, or empty if its fields are those of the input.
pub fn refused_by_type(parameter: &Parameter, field: &str, text: &[u8], cause: &ReadError) -> Error {
    invalid(&[problem(parameter, field, text, cause).0], 1)
}

/// The problem with a text if its type reads another JSON type at some place than the schema says.
pub fn mismatch(parameter: &Parameter, field: &str, text: &[u8]) -> Option<Problem> {
    let cause = Trace::of(|| parameter.error_in(text).into_iter().collect()).errors.pop();
    let (problem, has_type) =
        problem(parameter, field, text, &cause.filter(|it| it.kind() == ReadErrorKind::WrongType)?);
    has_type.then_some(problem)
}

/// Also returns whether the schema gives the value at fault a type.
fn problem(parameter: &Parameter, field: &str, text: &[u8], cause: &ReadError) -> (Problem, bool) {
    let document = Document::well_formed(String::from_utf8_lossy(text));
    let search = Search { parameter, input: document.root(), bytes_left: Cell::new(SEARCH_BYTES) };
    let mut value = cause.address().map_or(search.input, |address| search.input.sibling(address));
    let mut message = cause.message().to_owned();
    if let Some(fault) = value.is_container().then(|| search.fault(None)).flatten() {
        while let Some(inner) = search.culprit_in(value, &fault) {
            value = inner;
        }
        message = fault.last_refusal.filter(|_| cause.kind() == ReadErrorKind::NoVariant).unwrap_or(message);
    }
    let steps = search.input.steps_to(value.address);
    let exact = derive::of_input(parameter.schema);
    // In a map, the wrong type may be that of a key, which is the caller's mistake.
    let is_typed = |schema: &&Value| exact.types(schema) != Types::ANY && schema.get("patternProperties").is_none();
    let has_type = value.types() != Types::NULL && exact.schemas_at(&steps).iter().all(is_typed);
    let message = match cause.kind() {
        ReadErrorKind::WrongType if has_type => {
            format!("this fits the schema, but not the Rust type ({message}); {SCHEMA_ADVICE}")
        }
        _ => explained(&exact, &steps, value, message),
    };
    (Problem { path: path(field, &steps), message }, has_type)
}

/// Adds the value, its format and an example. A parser's own message, such as "premature end of input", has none.
pub(super) fn explained(exact: &Exact, steps: &[Step], value: Node, message: String) -> String {
    let schemas = exact.schemas_at(steps);
    let mut formats = schemas.iter().filter_map(|schema| schema.get("format").and_then(Value::as_str));
    match formats.find_map(format::described).filter(|_| value.types() == Types::STRING) {
        Some((expected, example)) => {
            format!("expected {expected}, such as \"{example}\", got {} ({message})", shown(value))
        }
        None => message,
    }
}

/// The error that ended the reading, and the last refusal before it, which an untagged enum would hide.
#[derive(PartialEq)]
struct Fault {
    message: String,
    last_refusal: Option<String>,
}

struct Search<'a> {
    parameter: &'a Parameter,
    input: Node<'a>,
    bytes_left: Cell<usize>,
}

impl<'a> Search<'a> {
    /// A value is at fault if spoiling it changes the error, and spoiling what follows it does not.
    fn culprit_in(&self, container: Node<'a>, fault: &Fault) -> Option<Node<'a>> {
        let changes = |value: Node, text: &str| self.fault(Some((value.address, text))).as_ref() != Some(fault);
        let is_read = |value: Node| self.has_budget() && changes(value, spoiled(value));
        let is_passed = |value: Node, key: &str| {
            let own = rewritten(value, &unedited, Style::Plain);
            changes(value, &format!("{own},{key}{}", spoiled(value)))
        };
        let is_culprit = |key: Option<Node>, value: Node| {
            self.has_budget() && !is_passed(value, &key.map(|key| format!("{}:", key.literal())).unwrap_or_default())
        };
        let children =
            || container.items().map(|item| (None, item)).chain(container.members().map(|(k, v)| (Some(k), v)));
        match (container.types(), children().count()) {
            // An externally tagged enum has one member, and refuses a second before it reads the first.
            (Types::OBJECT, 1) => children().map(|(_, value)| value).find(|&value| is_read(value)),
            (Types::OBJECT, ..=MAX_STRUCT_MEMBERS) => {
                children().find(|&(key, value)| is_read(value) && is_culprit(key, value)).map(|(_, value)| value)
            }
            (_, count) => {
                let (mut read, mut unread) = (0, count);
                while read < unread {
                    let middle = read.midpoint(unread);
                    if is_read(children().nth(middle)?.1) { read = middle + 1 } else { unread = middle }
                }
                children().nth(read.checked_sub(1)?).filter(|&(key, last)| is_culprit(key, last)).map(|(_, last)| last)
            }
        }
    }

    fn has_budget(&self) -> bool {
        self.bytes_left.get() > 0
    }

    /// Reads the input with one value replaced.
    fn fault(&self, replaced: Option<(Address, &str)>) -> Option<Fault> {
        let edit = |address| replaced.filter(|(at, _)| *at == address).map(|(_, text)| text);
        let text = rewritten(self.input, &edit, Style::Plain);
        self.bytes_left.set(self.bytes_left.get().saturating_sub(text.len().max(LEAST_READING_BYTES)));
        let Trace { errors, last_refusal, .. } =
            Trace::of(|| self.parameter.error_in(text.as_bytes()).into_iter().collect());
        Some(Fault { message: errors.first()?.message().into(), last_refusal })
    }
}

/// A value that the type of this one does not take.
pub(super) fn spoiled(value: Node) -> &'static str {
    if value.is_container() { "true" } else { "[{}]" }
}
