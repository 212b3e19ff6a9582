//! The HTTP surface: converts a request to a call for the dispatcher, and the reply to a response.

mod accept;
mod arrival;
mod body_rules;
mod call;
mod conditions;
mod download;
mod events;
mod form;
mod items;
mod multipart;

mod reports;
mod request;
mod response;
mod spool;
mod upload;

pub use body_rules::{BodyLimit, broke_off, check_encoding, too_slow};
pub use call::{Operation, RequestBody};
pub use conditions::not_modified;
pub use items::EndsAtShutdown;

pub use response::{problem, with_type};
