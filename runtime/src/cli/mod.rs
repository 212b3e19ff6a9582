//! The command line: arguments in, dispatcher, text out.
//!
//! `flags` declares a capability's arguments and `help` explains them. `given` reads what was typed, `session` makes
//! the call, and `output` or `failure` shows how it ended. The built-in commands share the modules that
//! are here with the feature off too.

mod escape;
mod readable;
mod screen;
mod table;
pub mod tree;

#[cfg(feature = "cli")]
mod destination;
#[cfg(feature = "cli")]
mod failure;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod flags;
#[cfg(feature = "cli")]
mod help;
#[cfg(feature = "cli")]
mod interrupt;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod parsed;
#[cfg(feature = "cli")]
mod prompt;
#[cfg(feature = "cli")]
mod session;
#[cfg(feature = "cli")]
mod status;

pub use escape::{safe, safe_json, safe_line};
pub use readable::readable;
pub use screen::{Screen, print, report};
pub use table::{Table, cut};

#[cfg(feature = "cli")]
pub use {flags::command, help::describe, output::render, parsed::ParsedCommand, session::run};
