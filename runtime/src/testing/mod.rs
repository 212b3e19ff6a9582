//! Calls a capability through any real surface. Tests, `check` and `bench` all use this.
//!
//! ```standalone_crate
//! use onefold::{Code, Surface, capability, serde_json::json};
//!
//! /// Halve an even number.
//! #[capability(mcp, http = "GET /half/{n}", cli)]
//! fn half(n: u32) -> u32 {
//!     n / 2
//! }
//!
//! # fn main() {
//! let client = onefold::app!().client();
//! assert_eq!(client.call(Surface::Direct, "half", json!({ "n": 8 })), Ok(json!(4)));
//! assert_eq!(client.call(Surface::Direct, "half", json!({ "n": -1 })).unwrap_err().code(), Code::InvalidInput);
//! # }
//! ```

#[cfg(feature = "cli")]
mod cli;
mod client;
mod harness;
#[cfg(feature = "http")]
mod http;

#[cfg(feature = "mcp")]
mod mcp;
mod probe;
mod result;
mod running;
mod test_call;
mod worker;

pub use client::Client;
pub(crate) use harness::Harness;
pub(crate) use result::{CallResult, DriverError};
pub use running::{Observed, Running};
pub use test_call::TestCall;
pub(crate) use worker::StartedCall;
