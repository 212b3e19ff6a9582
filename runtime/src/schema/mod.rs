//! Exact schemas, and the one decoder that enforces them.
//!
//! `derive` asks schemars for a capability's [`Exact`] schemas, and `rules` compiles one. The [`Decoder`] first lets
//! `scan` look over the bytes, which is all that clean input costs beside its typed parse. Anything else is parsed
//! into a `json` tree, where `walk` finds every problem and repair, with help from `lenient`, `union` and `alias`.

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
