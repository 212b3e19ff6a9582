//! Decides whether each field goes in the path, the query string, the body or a flag. The surfaces and the generated
//! documents share this decision.
//!
//! Each form is both read and written here, so that tests and examples send exactly what the surface accepts.

mod command;
mod field;
mod output;
mod route;
mod template;

pub use command::{CommandLine, Positional, flag_name, shell_word};
pub use field::{Field, Fields, Form, spelt};
pub use output::{HttpOutput, OutputKind, ToolOutput};
pub use route::{Place, Route};
pub use template::Template;
