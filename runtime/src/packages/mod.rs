//! Writes a client package in Python or TypeScript.
//!
//! The part that is the same for every app is ordinary source code, in `python/_core` and `typescript/core`, and is
//! copied. Only the types and the methods are generated.

mod alternatives;
mod api;
mod layout;
mod lowering;
mod member_names;
mod names;
mod operation;
pub mod python;
mod types;
pub mod typescript;
