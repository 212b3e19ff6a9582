//! The path that every call takes.
//!
//! ```text
//! authorize -> limit -> decode and validate -> middleware -> cache -> handler -> encode
//! ```

mod cache;
mod chain;
mod definition;
mod dispatcher;
mod hooks;
mod lifetime;
mod metrics;
mod observe;
mod panics;
mod rate;

pub use chain::Next;
pub(crate) use definition::AppDefinition;
pub(crate) use dispatcher::{CallRequest, Dispatcher};
pub(crate) use hooks::Hooks;
#[cfg(feature = "http")]
pub(crate) use hooks::Routes;
pub(crate) use observe::reported;
pub(crate) use panics::caught;
