//! The app as an rmcp server.

mod delivery;
mod service;
mod subscriptions;

pub use delivery::{Delivery, SESSION};
pub use service::McpHandler;
