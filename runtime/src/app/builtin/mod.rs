//! The commands that every app has.

#[cfg(feature = "bench")]
mod bench;
mod capabilities;
mod check;
mod completions;
mod contract;
#[cfg(feature = "docs")]
mod docs;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "http")]
mod openapi;
#[cfg(feature = "http")]
mod serve;

use std::process::ExitCode;

use clap::{ArgMatches, Command};
use futures_util::future::LocalBoxFuture;

use super::program::Program;
use crate::model::Error;

pub struct Builtin {
    pub name: &'static str,
    /// Its arguments. The program is not validated yet.
    pub command: fn(&Program) -> Command,
    /// Runs it, on a program that is.
    pub run: for<'a> fn(&'a Program, &'a ArgMatches) -> LocalBoxFuture<'a, Result<ExitCode, Error>>,
}

/// In the order of `--help`.
pub const ALL: &[Builtin] = &[
    #[cfg(feature = "http")]
    serve::BUILTIN,
    #[cfg(feature = "mcp")]
    mcp::BUILTIN,
    capabilities::BUILTIN,
    #[cfg(feature = "http")]
    openapi::BUILTIN,
    #[cfg(feature = "docs")]
    docs::BUILTIN,
    contract::BUILTIN,
    #[cfg(feature = "bench")]
    bench::BUILTIN,
    completions::BUILTIN,
    check::BUILTIN,
];
