//! `check`: runs every case on every surface.

use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::app::resolved::ResolvedApp;
use crate::check;
use crate::model::Error;

const STRICT: &str = "self.strict";

pub fn command(_: &ResolvedApp) -> Command {
    Command::new("check")
        .about("Run every case on every surface, and lint the schemas")
        .arg(Arg::new(STRICT).long("strict").action(ArgAction::SetTrue).help("Fail on a warning too"))
}

pub async fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let report = check::run(&app.definition).await?;
    let _ignored_write_error = writeln!(std::io::stdout(), "{report}");
    Ok(if report.passed(matches.get_flag(STRICT)) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
