//! Writes a client package in Python or TypeScript.
//!
//! The part that is the same for every app is ordinary source code, in `python/_core` and `typescript/core`, and is
//! copied. Only the types and the methods are generated.

mod alternatives;
mod api;
mod example_call;
mod layout;
mod lowering;
mod member_names;
mod names;
pub mod operation;
pub mod python;
#[cfg(feature = "docs")]
mod snippets;
mod types;
pub mod typescript;

#[cfg(feature = "docs")]
pub use self::{example_call::ExampleServer, snippets::Snippets};
