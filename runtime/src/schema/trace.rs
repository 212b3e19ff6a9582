//! The error of reading an input into its Rust types, and a record of what those types did.
//!
//! serde drops errors. An untagged enum drops those of its variants, and a flattened `Option` turns any error into
//! `None`. But it creates each one through [`de::Error`], without a deserializer at hand, so the record is
//! thread-local.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::hash::Hasher;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::{self, Expected, Unexpected};

use super::document::Address;
use crate::model::prose::cut;

const MAX_MESSAGE_CHARS: usize = 300;

/// Marks the place in a made-up input where a trace should note the struct's fields.
pub const ASKS_FOR_FIELDS: &str = r#"{"":0}"#;
/// Marks the member of a made-up input whose type a trace should note. Its `Deserialize` does not run.
pub const ASKS_FOR_TYPE: &str = "-0E-0000";

#[derive(Clone, Debug)]
pub struct ReadError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ReadErrorKind,
    message: String,
    address: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadErrorKind {
    Missing(&'static str),
    Duplicate(&'static str),
    UnknownField,
    UnknownVariant,
    /// The type reads another JSON type than it was given.
    WrongType,
    /// No variant of an untagged enum took the value.
    NoVariant,
    /// The type's own check failed.
    Refused,
}

/// What the types did while they read one input.
#[derive(Clone, Default)]
pub struct Trace {
    /// The error of each parameter that has one.
    pub errors: Vec<ReadError>,
    /// How many errors of each kind were created, including the dropped ones.
    counts: HashMap<ReadErrorKind, usize>,
    /// The message of the last [`ReadErrorKind::Refused`].
    pub last_refusal: Option<String>,
    /// The last word that was not a variant, with that enum's variants and their aliases.
    pub unknown_variant: Option<(String, &'static [&'static str])>,
    /// The fields and aliases of the last struct that was given [`ASKS_FOR_FIELDS`].
    pub fields: Option<&'static [&'static str]>,
    /// Is the same for a field and its aliases.
    pub last_key: u64,
    /// The type of the member that was given [`ASKS_FOR_TYPE`].
    pub member_type: Option<&'static str>,
}

thread_local! {
    static TRACE: RefCell<Option<Trace>> = const { RefCell::new(None) };
    /// How many values had the wrong type in this attempt, and whether one was a string of digits.
    static WRONG_TYPES: Cell<(usize, bool)> = const { Cell::new((0, false)) };
}

fn record(change: &mut dyn FnMut(&mut Trace)) {
    TRACE.with_borrow_mut(|trace| trace.iter_mut().for_each(change));
}

impl Trace {
    /// Records what `read` does. It may give a type values that no caller would send, so a panic is only an error.
    pub fn of(read: impl FnOnce() -> Vec<ReadError>) -> Self {
        let outer = TRACE.replace(Some(Self::default()));
        let errors = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| vec![de::Error::custom("it panicked")]);
        Self { errors, ..TRACE.replace(outer).unwrap_or_default() }
    }

    pub fn count(&self, kind: ReadErrorKind) -> usize {
        self.counts.get(&kind).copied().unwrap_or(0)
    }

    pub fn kinds(&self) -> impl Iterator<Item = ReadErrorKind> {
        self.counts.keys().copied()
    }
}

/// Decides between two ways to read one text. The trace keeps only what the better one does.
pub struct Attempts {
    trace_before: Option<Trace>,
    trace_of_first: Option<Trace>,
    wrong_types_of_first: usize,
}

impl Attempts {
    pub fn begin() -> Self {
        WRONG_TYPES.set((0, false));
        Self { trace_before: TRACE.with_borrow(Clone::clone), trace_of_first: None, wrong_types_of_first: 0 }
    }

    /// Returns `None` if no type has refused a string of digits.
    pub fn begin_second(self) -> Option<Self> {
        let (wrong_types_of_first, has_digits) = WRONG_TYPES.take();
        has_digits.then(|| Self { trace_of_first: TRACE.take(), wrong_types_of_first, ..self })
    }

    /// Returns whether the second way is better, and must now be repeated. Of two successes, that one dropped fewer
    /// errors.
    pub fn end(self, succeeded: [bool; 2]) -> bool {
        let wrong_types = WRONG_TYPES.get().0;
        let is_better = match succeeded {
            [true, true] => wrong_types < self.wrong_types_of_first,
            [false, false] => wrong_types <= self.wrong_types_of_first,
            [_, second] => second,
        };
        TRACE.set(if is_better { self.trace_before } else { self.trace_of_first });
        is_better
    }
}

pub fn struct_has(fields: &'static [&'static str]) {
    record(&mut |trace| trace.fields = Some(fields));
}

/// Records a key by the hash of its discriminant. A derived `Deserialize` reads its keys into an enum of its fields.
pub struct KeyRecorder;

impl Hasher for KeyRecorder {
    fn write(&mut self, bytes: &[u8]) {
        record(&mut |trace| trace.last_key = bytes.iter().fold(0, |key, &byte| key << 8 | u64::from(byte)));
    }

    fn finish(&self) -> u64 {
        0
    }
}

/// Returns whether there is a trace.
pub fn member_has(type_name: &'static str) -> bool {
    record(&mut |trace| trace.member_type = Some(type_name));
    TRACE.with_borrow(Option::is_some)
}

impl ReadError {
    fn new(kind: ReadErrorKind, message: impl Display) -> Self {
        let message = cut(&message.to_string(), MAX_MESSAGE_CHARS).into_owned();
        record(&mut |trace| {
            *trace.counts.entry(kind).or_default() += 1;
            if kind == ReadErrorKind::Refused {
                trace.last_refusal = Some(message.clone());
            }
        });
        Self(Box::new(Details { kind, message, address: None }))
    }

    /// The innermost value that was being read wins.
    pub(super) fn at(mut self, address: Address) -> Self {
        self.0.address.get_or_insert(address);
        self
    }

    pub fn kind(&self) -> ReadErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The value or key that was being read, or `None` for the whole text. If serde had buffered that value, the cause
    /// may be anywhere inside it.
    pub fn address(&self) -> Option<Address> {
        self.0.address
    }
}

/// For the messages, which serde_json words in JSON's terms.
type Worded = serde_json::Error;

impl de::Error for ReadError {
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        // serde has no method for this kind. If its words change, only the choice of a message gets worse.
        let is_untagged = message.starts_with("data did not match any variant");
        Self::new(if is_untagged { ReadErrorKind::NoVariant } else { ReadErrorKind::Refused }, message)
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let is_digits = matches!(found, Unexpected::Str(text) if text.parse::<i128>().is_ok());
        WRONG_TYPES.with(|wrong| wrong.update(|(count, has_digits)| (count + 1, has_digits || is_digits)));
        Self::new(ReadErrorKind::WrongType, Worded::invalid_type(found, expected))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        let variant = cut(variant, 64);
        record(&mut |trace| trace.unknown_variant = Some((variant.to_string(), expected)));
        Self::new(ReadErrorKind::UnknownVariant, Worded::unknown_variant(&variant, expected))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::new(ReadErrorKind::UnknownField, Worded::unknown_field(&cut(field, 64), expected))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(ReadErrorKind::Missing(field), Worded::missing_field(field))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(ReadErrorKind::Duplicate(field), Worded::duplicate_field(field))
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for ReadError {}
