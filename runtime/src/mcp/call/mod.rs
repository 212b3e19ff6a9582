//! One call over MCP, with its progress, log messages, questions and answers.

mod download;
mod exchange;
pub mod form;
mod ignored;
#[cfg(feature = "jobs")]
mod job;
mod reports;

pub use download::RoutesUrl;
pub use exchange::{Asking, CallEnd, Exchange};
#[cfg(feature = "jobs")]
pub use job::task_of;
pub use reports::{LogLevel, Reports};
