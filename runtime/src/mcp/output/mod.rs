//! A call's reply or error, in the forms that MCP has for them.

pub mod content;
mod errors;
mod tool_result;

pub use errors::{error_result, resource_error, rpc_error};
pub use tool_result::{StructuredResult, ToolResult};
