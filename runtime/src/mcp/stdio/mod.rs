//! MCP as lines of JSON on a pair of streams.
//!
//! One thread reads and another writes. Both use blocking calls, which work the same on pipes, sockets, files and
//! terminals. The reader starts a fast path call itself, and spawns a task only if the call has to wait. So a batch of
//! quick calls needs only one read and one write.

mod connection;
mod lines;
mod outbox;
mod serve;
mod streams;
mod transport;

#[cfg(feature = "remote")]
pub(super) use lines::{InputLine, Lines};
pub(crate) use serve::serve_streams;
pub(crate) use streams::claim_stdio;
