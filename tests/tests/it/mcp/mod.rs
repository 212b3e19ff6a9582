//! The MCP surface, on the wire.

mod access;
mod content;
mod embedding;
mod fast_path;
mod http;
mod large;
mod notices;
mod portable;
mod questions;
mod stdio;
pub mod wire;
