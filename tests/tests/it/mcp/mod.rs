//! The MCP surface, on the wire.

mod access;
mod agents;
mod content;
mod embedding;
mod fast_path;
mod http;
mod large;
mod notices;
mod portable;
mod questions;
mod stdio;
mod versions;
pub mod wire;
