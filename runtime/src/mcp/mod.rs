//! The MCP surface: tools, resources and prompts, on stdio and over Streamable HTTP.
//!
//! ```text
//! stdio, http -> fast_path ------------------> call -> dispatcher -> output
//!             -> wire -> rmcp -> handler ---->
//! ```
//!
//! rmcp speaks the protocol. It reads and writes through `serde_json::Value`, which is slow and rounds large integers.
//! So `wire` carries arguments and results past it as text, and `fast_path` answers the most common requests without
//! it. `server` holds what all connections share.

mod call;
mod fast_path;
mod handler;
#[cfg(feature = "http")]
mod http;
mod output;
mod server;
mod stdio;
mod wire;

pub use handler::McpHandler;
#[cfg(feature = "http")]
pub(crate) use http::HttpEndpoint;
pub(crate) use output::content::{FILE_META, RENDERED_META};
pub(crate) use server::tool::tool;
pub(crate) use stdio::{claim_stdio, serve_streams};
