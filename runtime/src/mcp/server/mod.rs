//! The state that all connections of one MCP server share.

pub mod catalog;
mod search;
mod shared;
mod signing;
pub mod tool;

pub use search::ToolTarget;
pub use shared::{LIST_TTL_MS, McpServer, list_scope};
pub use signing::{SignedCall, principal};
