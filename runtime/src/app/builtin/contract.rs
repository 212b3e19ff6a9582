//! `contract`: prints a snapshot of what callers depend on, or the changes since an earlier snapshot.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command, arg, value_parser};

use crate::app::resolved::ResolvedApp;
use crate::cli;
use crate::contract::{Changes, Snapshot};
use crate::model::Error;

pub fn command(_: &ResolvedApp) -> Command {
    let against = arg!(--against <FILE> "List the changes since this snapshot, and exit 1 if one breaks a caller");
    Command::new("contract")
        .about("Print a snapshot of all that a caller can depend on")
        .arg(against.value_parser(value_parser!(PathBuf)))
}

pub fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let mut now = Snapshot::of(app.registry());
    let Some(path) = matches.get_one::<PathBuf>("against") else {
        cli::print(serde_json::to_string_pretty(&now)? + "\n")?;
        return Ok(ExitCode::SUCCESS);
    };
    let before = Snapshot::read(path)?;
    now.find_aliases(app.registry(), &before);
    let changes = Changes::between(&before, &now);
    cli::print(changes.to_string())?;
    Ok(if changes.breaking() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
