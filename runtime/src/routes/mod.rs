//! The HTTP surface: a request as the dispatcher takes it, and its reply as a response.

mod problem;
mod request;
mod response;

pub use problem::{PROBLEM_JSON, ProblemDocument};
pub use request::{ANSWERS, read};
pub use response::{response, with_type};
