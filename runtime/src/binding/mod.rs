//! Decides whether each field goes in the path, the query string, a header, the body or a flag. The surfaces and the
//! generated documents share this decision.
//!
//! Each form is both read and written here, so that tests and examples send exactly what the surface accepts.

mod command;
mod entity_tag;
mod field;
mod headers;
mod output;
mod percent;
mod route;
mod template;

pub use command::{CommandLine, Positional, flag_name, shell_word};
pub use entity_tag::{Tags, tagged_text};
pub use field::{Field, Fields, Form, NULL, spelt};
pub use headers::{RequestHeaders, ResponseHeaders};
pub use output::{HttpOutput, OutputKind, ToolOutput};
pub use route::{Place, RequestParts, Route};
pub use template::Template;
