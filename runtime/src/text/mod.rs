//! Formats results as text for people. The command line prints it, and a route sends it for `Accept: text/plain`.

mod escape;
mod items;
mod readable;
mod reply;
mod screen;
mod table;

pub use escape::{safe, safe_json, safe_line};
pub use items::{ItemPrinter, Layout};
pub use readable::readable;
pub use reply::{as_json, as_text, paragraph};
pub use screen::{BOLD, DIM, RED, Screen};
pub use table::{Table, cut};
