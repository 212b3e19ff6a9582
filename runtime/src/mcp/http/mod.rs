//! MCP over Streamable HTTP.

mod endpoint;
mod sessions;

pub(crate) use endpoint::HttpEndpoint;
