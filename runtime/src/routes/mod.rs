//! The HTTP surface: converts a request to a call for the dispatcher, and the reply to a response.

mod problem;
mod request;
mod response;

pub use problem::{PROBLEM_JSON, ProblemDocument};
pub use request::{ANSWERS, read};
pub use response::{response, with_type};
