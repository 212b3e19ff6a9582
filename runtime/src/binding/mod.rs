//! Which field is a path part, a query key, a body member or a flag: decided once, for surfaces and documents alike.
//!
//! Each form is read and written here, so that a test or an example sends just what the surface will understand.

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
