//! The state that all connections of one MCP server share.

pub mod catalog;
pub mod documents;
mod message;
mod search;
mod shared;
mod signing;
mod skills;
pub mod tool;
mod watch_list;

pub use message::{Payload, TrimmedMessage};
pub use search::ToolTarget;
pub use shared::{LIST_TTL_MS, McpServer, list_scope};
pub use signing::SignedCall;
pub use skills::problems as skill_problems;
pub use watch_list::{MAX_WATCHED, WatchList, may_watch, reserve};
