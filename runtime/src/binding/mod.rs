//! Decides whether each field goes in the path, the query string, a header, the body or a flag. The surfaces and the
//! generated documents share this decision.
//!
//! Each form is both read and written here, so that tests and examples send exactly what the surface accepts.

mod command;
mod csv;
mod entity_tag;
mod field;
mod headers;
mod mirrored;
#[cfg(feature = "http")]
mod mount;
mod output;
mod percent;
mod problem;
mod route;
mod template;
pub mod uri;
mod wire_names;

pub use command::{CommandLine, Positional, flag_name, shell_word};
pub use csv::CsvTable;
pub use entity_tag::{Tags, entity_tag, tagged_text};
pub use field::{Field, Fields, Form, NULL, spelt};
pub use headers::{RequestHeaders, ResponseHeaders};
pub use mirrored::mirrored_arguments;
#[cfg(feature = "http")]
pub use mount::mount_path;
pub use output::{Delivery, HttpOutput, ItemFormat, OutputKind, OutputType, ToolOutput};
pub use problem::{PROBLEM_JSON, ProblemDocument};
pub use route::{HttpCall, Place, RequestParts, Route};
pub use template::Template;
pub use wire_names::{ANSWERS, APP, CALL_EVENTS, FILE_META, IDEMPOTENCY_KEY, NO_ROUTE, RENDERED_META, app_and_version};
