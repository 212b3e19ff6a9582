//! The built-in subcommands, which every app has.

#[cfg(feature = "bench")]
mod bench;
mod capabilities;
mod check;
#[cfg(feature = "http")]
mod client;
mod completions;
mod contract;
#[cfg(feature = "docs")]
mod docs;
#[cfg(any(feature = "cli", feature = "docs", feature = "http"))]
mod folder;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "http")]
mod openapi;
#[cfg(feature = "http")]
mod serve;
#[cfg(feature = "cli")]
mod skill;
#[cfg(feature = "jobs")]
mod worker;

use std::future::ready;
use std::process::ExitCode;

use clap::{ArgMatches, Command};
use futures_util::future::LocalBoxFuture;

use super::resolved::ResolvedApp;
use crate::model::Error;

pub struct Builtin {
    pub name: &'static str,
    /// Builds its arguments. The app is not validated yet.
    pub command: fn(&ResolvedApp) -> Command,
    pub run: for<'a> fn(BuiltinCall<'a>) -> LocalBoxFuture<'a, Result<ExitCode, Error>>,
}

impl Builtin {
    pub fn can_be_remote(&self) -> bool {
        self.name == "mcp"
    }
}

/// The arguments of a built-in subcommand's `run` function.
pub struct BuiltinCall<'a> {
    /// The app, which is already validated.
    pub app: &'a ResolvedApp,
    pub matches: &'a ArgMatches,
    /// Builds the app's whole command line.
    pub tree: fn(&ResolvedApp) -> Command,
}

/// The built-in subcommands, in the order that `--help` lists them.
pub const ALL: &[Builtin] = &[
    #[cfg(feature = "http")]
    Builtin { name: "serve", command: serve::command, run: |it| Box::pin(serve::run(it.app, it.matches)) },
    #[cfg(feature = "mcp")]
    Builtin { name: "mcp", command: mcp::command, run: |it| Box::pin(mcp::run(it.app, it.matches)) },
    #[cfg(feature = "jobs")]
    Builtin { name: "worker", command: worker::command, run: |it| Box::pin(worker::run(it.app, it.matches)) },
    Builtin {
        name: "capabilities",
        command: capabilities::command,
        run: |it| Box::pin(ready(capabilities::run(it.app, it.matches))),
    },
    #[cfg(feature = "http")]
    Builtin { name: "openapi", command: openapi::command, run: |it| Box::pin(ready(openapi::run(it.app, it.matches))) },
    #[cfg(feature = "docs")]
    Builtin { name: "docs", command: docs::command, run: |it| Box::pin(docs::run(it.app, it.matches)) },
    #[cfg(feature = "http")]
    Builtin { name: "client", command: client::command, run: |it| Box::pin(ready(client::run(it.app, it.matches))) },
    #[cfg(feature = "cli")]
    Builtin { name: "skill", command: skill::command, run: |it| Box::pin(ready(skill::run(it.app, it.matches))) },
    Builtin {
        name: "contract",
        command: contract::command,
        run: |it| Box::pin(ready(contract::run(it.app, it.matches))),
    },
    #[cfg(feature = "bench")]
    Builtin { name: "bench", command: bench::command, run: |it| Box::pin(bench::run(it.app, it.matches)) },
    Builtin {
        name: "completions",
        command: completions::command,
        run: |it| Box::pin(ready(completions::run((it.tree)(it.app), it.matches))),
    },
    Builtin { name: "check", command: check::command, run: |it| Box::pin(check::run(it.app, it.matches)) },
];
