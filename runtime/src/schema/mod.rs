//! Exact schemas, and the one decoder that enforces them.
//!
//! `derive` gets a capability's [`Exact`] schemas from schemars, and `rules` compiles them. The [`Decoder`] first
//! checks the bytes with `scan`. Valid input needs only that scan and the parse into its Rust types. Other input is
//! parsed into a `json` tree, where `walk` finds every problem and repair, with help from `lenient`, `union` and
//! `alias`.

mod alias;
mod decoder;
mod derive;
mod exact;
mod finite;
mod format;
mod json;
mod lenient;
mod number;
#[cfg(feature = "mcp")]
pub mod portable;
mod problem;
mod refusal;
mod report;
mod rules;
mod scan;
mod types;
mod union;
mod walk;

pub use decoder::{Arguments, Decoder, RawInput, Validator};
pub use derive::{Parameter, TypeSchema, output};
pub use exact::{Choice, Exact, Property, each_subschema, each_subschema_mut, reference_name};
pub use finite::first_non_finite;
pub use format::range as number_range;
pub use json::Json;
pub use number::Number;
pub use problem::{did_you_mean, nearest};
pub use refusal::refused_by_type;
pub use types::Types;
