//! Converts a call's reply or error to its MCP form.

pub mod content;
mod errors;
pub mod items;
mod tool_result;

pub use errors::{error_result, needs_elicitation, resource_error, rpc_error};
pub use tool_result::{StructuredResult, ToolResult};
