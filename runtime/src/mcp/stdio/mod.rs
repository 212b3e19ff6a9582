//! MCP as lines of JSON on a pair of streams.
//!
//! One thread reads and another writes, with blocking calls, which work alike on pipes, sockets, files and terminals.
//! The reader starts a fast path call itself, and gives it a task only if it has to wait. So a batch of quick calls
//! costs one read and one write.

mod connection;
mod lines;
mod outbox;
mod serve;
mod streams;
mod transport;

pub(crate) use serve::serve_streams;
pub(crate) use streams::claim_stdio;
