//! The HTTP surface: converts a request to a call for the dispatcher, and the reply to a response.

mod call;
mod conditions;
mod problem;
mod request;
mod response;

pub use call::Operation;
pub use conditions::not_modified;
pub use problem::{PROBLEM_JSON, ProblemDocument};
pub use request::{ANSWERS, mount_path};
pub use response::with_type;
