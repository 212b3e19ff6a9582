//! The MCP surface: tools, resources and prompts, on stdio and over Streamable HTTP.
//!
//! ```text
//! stdio, http -> lane ------------------------> server -> exchange -> dispatcher
//!             -> envelope -> rmcp -> handler -> server
//! ```
//!
//! rmcp speaks the protocol. It reads and writes through `serde_json::Value`, which is slow and rounds large integers,
//! so arguments go around it (`envelope`), results go through it as text (`verbatim`), and the commonest requests do not
//! meet it at all (`lane`). Both ways end in the same `server`.

mod catalog;
mod content;
mod delivery;
mod envelope;
mod exchange;
mod form;
mod handler;
#[cfg(feature = "http")]
mod http;
mod lane;
mod lines;
mod outbox;
mod outcome;
mod reports;
mod seal;
mod search;
mod server;
#[cfg(feature = "http")]
mod sessions;
mod stdio;
mod streams;
mod subscriptions;
mod tool;
mod verbatim;

pub(crate) use content::{FILE_META, RENDERED_META};
pub use handler::McpHandler;
#[cfg(feature = "http")]
pub(crate) use http::HttpEndpoint;
pub(crate) use stdio::serve_streams;
pub(crate) use streams::claim_stdio;
pub(crate) use tool::{ResultForm, tool};
