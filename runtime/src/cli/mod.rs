//! The command line: arguments in, dispatcher, text out.
//!
//! `flags` declares a capability's arguments and `help` explains them. `given` reads what was typed, `session` makes
//! the call, and `output` shows its reply. The built-in commands share `screen`, `table`, `readable` and `tree`, which
//! are here with the feature off too.

mod readable;
mod screen;
mod table;
pub mod tree;

#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod flags;
#[cfg(feature = "cli")]
mod given;
#[cfg(feature = "cli")]
mod help;
#[cfg(feature = "cli")]
mod interrupt;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod prompt;
#[cfg(feature = "cli")]
mod session;
#[cfg(feature = "cli")]
mod status;

pub use readable::readable;
pub use screen::{Screen, print, report, safe, safe_json};
pub use table::Table;

#[cfg(feature = "cli")]
pub use {flags::command, given::Given, help::describe, output::render, session::run};
