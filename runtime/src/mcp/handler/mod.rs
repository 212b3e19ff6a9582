//! Implements an rmcp server for the app.

mod delivery;
mod service;
mod subscriptions;

pub use delivery::{Delivery, SESSION};
pub use service::McpHandler;
