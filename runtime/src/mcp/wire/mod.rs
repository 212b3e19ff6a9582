//! JSON-RPC messages as text, before rmcp reads them and after it has written them.

pub mod batch;
pub mod envelope;
mod json;
pub mod trim;
pub mod verbatim;

pub use json::{Object, present, without_bom};
