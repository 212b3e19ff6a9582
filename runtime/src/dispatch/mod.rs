//! The path that every call takes.
//!
//! ```text
//! authorize -> limit -> decode and validate -> middleware -> cache -> handler -> encode
//! ```

mod buffered;
mod cache;
mod chain;
mod definition;
mod dispatcher;
mod hooks;
mod lifetime;
mod metrics;
mod observe;
mod offload;
mod panics;
mod quota;
mod rate;

pub(crate) use buffered::{buffer_quota, holding};
pub use chain::Next;
pub(crate) use definition::AppDefinition;
pub(crate) use dispatcher::{CallRequest, Dispatcher};
pub(crate) use hooks::Hooks;
#[cfg(feature = "http")]
pub(crate) use hooks::Routes;
pub(crate) use metrics::count_dropped_log_line;
pub(crate) use observe::reported;
pub(crate) use offload::{MAX_INLINE_SCAN, MAX_INLINE_WALK};
pub(crate) use panics::caught;
pub(crate) use quota::{Quota, Share};
pub(crate) use rate::is_large;
