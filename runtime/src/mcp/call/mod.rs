//! One call over MCP, with its progress, log messages, questions and answers.

mod download;
mod exchange;
mod form;
mod reports;

pub use download::RoutesUrl;
pub use exchange::{Asking, CallEnd, Exchange};
pub use reports::{LogLevel, Reports};
