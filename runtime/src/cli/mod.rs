//! The command-line surface: reads the arguments, calls the dispatcher and prints the result.
//!
//! `flags` declares a capability's arguments, and `help` describes them. `parsed` reads what the user typed, `session`
//! makes the call, and `output` or `failure` formats the result. The built-in subcommands use the modules that are
//! compiled even without the `cli` feature.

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
mod items;
#[cfg(all(feature = "cli", feature = "jobs"))]
mod job;
#[cfg(feature = "cli")]
mod local_file;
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
#[cfg(feature = "cli")]
mod transfer;

pub use escape::{safe, safe_json, safe_line};
pub use readable::readable;
pub use screen::{Screen, print, report};
pub use table::{Table, cut};

#[cfg(feature = "cli")]
pub use {flags::command, help::describe, items::ItemPrinter, output::render, parsed::ParsedCommand, session::run};
