//! One listener for routes, MCP and documents.
//!
//! Every path is an `endpoint`, and every endpoint runs the `host_origin` check and `auth` before anything else. So no
//! path gets around the rules of another.

mod activity;
mod auth;
mod body;
mod connection;
mod cors;
mod documents;
mod endpoint;
mod host_origin;
mod listen;
mod paths;
mod shared;
mod socket;

pub use listen::listen;
pub use paths::router;
pub use shared::HttpServer;
