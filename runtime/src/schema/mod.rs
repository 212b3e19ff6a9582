//! Exact schemas, and the one decoder that enforces them.
//!
//! `derive` gets a capability's [`Exact`] schemas from schemars, and `rules` compiles them. The [`Decoder`] first
//! checks the bytes with `scan`. Valid input needs only that scan and the parse into its Rust types. Other input is
//! read in place as a `document`, where `walk` finds every problem and repair, with help from `object`, `lenient`,
//! `union` and `alias`. Then `rewrite` makes the repairs.
//!
//! The `reader` parses a valid input into its Rust types. A `trace` of that shows what the schema does not: `survey`
//! and `alias` find aliases with it, `refusal` finds the value that a type rejected, and `dropped` finds lost members.

mod alias;
mod arguments;
mod decoder;
mod derive;
mod document;
mod dropped;
mod exact;
mod f32_digits;
mod findings;
mod finite;
mod format;
mod input;
mod json;
mod lenient;
mod number;
mod object;
mod pattern;
#[cfg(feature = "mcp")]
pub mod portable;
mod problem;
mod reader;
mod refusal;
mod rewrite;
mod rules;
pub mod samples;
mod scan;
mod survey;
mod syntax;
mod trace;
mod types;
mod union;
mod verdicts;
mod walk;

pub use arguments::Arguments;
pub use decoder::{Decoder, Validator};
pub use derive::{Parameter, TypeSchema, output};
pub use exact::{
    ALIASES_KEYWORD, Choice, Exact, OPEN_KEYWORD, Property, any_schema, branches, each_subschema, each_subschema_mut,
    reference_name, requires, unions,
};
pub use f32_digits::restore_digits;
pub use finite::first_non_finite;
pub use format::{is_uri_scheme, range as number_range};
pub use input::{OuterField, RawInput};
pub use json::Json;
pub use number::Number;
pub use pattern::make_portable as make_patterns_portable;
pub use problem::{did_you_mean, nearest};
pub use reader::Reader;
pub use refusal::refused_by_type;
pub use trace::ReadError;
pub use types::Types;
