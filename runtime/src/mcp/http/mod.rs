//! MCP over Streamable HTTP.

mod access;
mod endpoint;
mod response;
mod sessions;

pub(crate) use endpoint::HttpEndpoint;
pub(crate) use response::with_rpc_error;
