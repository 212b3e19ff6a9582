//! `check`: every case on every surface, as a command and as a test.

use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, Command};

use super::Builtin;
use crate::app::App;
use crate::app::program::Program;
use crate::check::{self, Report};
use crate::model::Error;

pub const BUILTIN: Builtin =
    Builtin { name: "check", command, run: |program, matches| Box::pin(run(program, matches.get_flag(STRICT))) };

const STRICT: &str = "self.strict";

fn command(_: &Program) -> Command {
    Command::new("check")
        .about("Run every case on every surface, and lint the schemas")
        .arg(Arg::new(STRICT).long("strict").action(ArgAction::SetTrue).help("Fail on a warning too"))
}

async fn run(program: &Program, is_strict: bool) -> Result<ExitCode, Error> {
    let report = check::run(&program.blueprint).await?;
    let _the_verdict_stands = writeln!(std::io::stdout(), "{report}");
    Ok(if report.passed() && !(is_strict && report.has_warnings()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl App {
    /// Does what the `check` command does, as a test. It prints the report.
    ///
    /// ```standalone_crate
    /// /// Say whether the service is up.
    /// #[onefold::capability(mcp, http = "GET /up", cli, stability = behaviorally_verified)]
    /// fn up() -> bool {
    ///     true
    /// }
    ///
    /// # fn main() {
    /// onefold::app!().check();
    /// # }
    /// ```
    ///
    /// # Panics
    /// If the app cannot start, or the report has a failure.
    #[track_caller]
    pub fn check(self) {
        let program = Program::new(self);
        let checked = || -> Result<Report, Error> {
            program.validate()?;
            tokio::runtime::Runtime::new()?.block_on(check::run(&program.blueprint))
        };
        // On a thread of its own, since the test may already be inside a runtime.
        match std::thread::scope(|scope| scope.spawn(checked).join()) {
            Ok(Ok(report)) if report.passed() => println!("{report}"),
            Ok(Ok(report)) => panic!("the app fails its check:\n{report}"),
            Ok(Err(error)) => panic!("{error}"),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
}
