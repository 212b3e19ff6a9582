//! The log of `serve` and `mcp`, on stderr. Writing to it never blocks.

mod line;
mod queue;
mod subscriber;

pub use subscriber::Log;
