//! Implements an rmcp server for the app.

mod delivery;
mod request;
mod service;
mod subscriptions;
#[cfg(feature = "jobs")]
mod tasks;

pub use delivery::{Delivery, SESSION};
pub use service::McpHandler;
