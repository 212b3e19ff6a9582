//! MCP over Streamable HTTP.

mod access;
mod endpoint;
mod sessions;

pub(crate) use endpoint::HttpEndpoint;
