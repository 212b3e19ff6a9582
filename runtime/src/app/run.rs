//! From the process's arguments to its exit code.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use super::resolved::{ResolvedApp, usage_error};
use super::{App, builtin, commands};
use crate::cli;
use crate::model::Error;

impl App {
    /// Runs the command that the process's arguments name, on a runtime of its own.
    pub fn run(self) -> ExitCode {
        let app = ResolvedApp::new(self);
        let matches = match parse(&app, &std::env::args_os().collect::<Vec<_>>()) {
            Ok(matches) => matches,
            Err(exit) => return exit,
        };
        let runtime = match tokio::runtime::Runtime::new() {
            Ok(runtime) => runtime,
            Err(cause) => return fail(&cause.into(), false),
        };
        let exit = runtime.block_on(run(&app, &matches));
        // A plain function that nobody waits for any more must not keep the process alive.
        runtime.shutdown_background();
        exit
    }

    /// The whole command line, to mount in a program that has its own `main`. [`Self::run_matches`] runs it.
    ///
    /// ```no_run
    /// use onefold::clap::Command;
    ///
    /// # async fn main_() -> Result<std::process::ExitCode, onefold::Error> {
    /// let app = onefold::app!().name("host plan");
    /// let host = Command::new("host").subcommand(app.command()?.name("plan"));
    /// match host.get_matches().subcommand() {
    ///     Some(("plan", matches)) => Ok(app.run_matches(matches).await),
    ///     _ => Ok(std::process::ExitCode::SUCCESS),
    /// }
    /// # }
    /// ```
    ///
    /// # Errors
    /// Every problem with the app's names and types at once.
    pub fn command(&self) -> Result<Command, Error> {
        Ok(commands::whole(&ResolvedApp::outline(self)?))
    }

    /// Runs what [`Self::command`] has parsed, on the caller's Tokio runtime, and prints the result or the error.
    ///
    /// From a capability's first call on, Ctrl-C cancels the call that is running, and with none ends the process.
    pub async fn run_matches(self, matches: &ArgMatches) -> ExitCode {
        run(&ResolvedApp::new(self), matches).await
    }
}

/// First tries just the commands that the arguments can mean. Only help and mistakes need the rest.
fn parse(app: &ResolvedApp, arguments: &[OsString]) -> Result<ArgMatches, ExitCode> {
    if let Ok(matches) = commands::named_in(app, arguments).try_get_matches_from(arguments) {
        return Ok(matches);
    }
    let as_json = arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json");
    app.validate().map_err(|problems| fail(&problems, as_json))?;
    commands::whole(app).try_get_matches_from(arguments).map_err(|stop| {
        // Clap quotes what was typed as it is.
        let text = stop.to_string();
        let is_plain =
            arguments.iter().map(|argument| argument.to_string_lossy()).all(|typed| cli::safe(&typed) == typed);
        match stop.use_stderr() {
            true if as_json || !is_plain => fail(&usage_error(stop), as_json),
            false if !cli::Screen::stdout().colour => {
                cli::print(text).map_or_else(|error| fail(&error, false), |()| ExitCode::SUCCESS)
            }
            _ => {
                let _nobody_reads = stop.print();
                u8::try_from(stop.exit_code()).map_or(ExitCode::FAILURE, ExitCode::from)
            }
        }
    })
}

async fn run(app: &ResolvedApp, matches: &ArgMatches) -> ExitCode {
    let (words, matches) = cli::tree::descend(matches);
    #[cfg(feature = "cli")]
    if let Some((entry, line)) = commands::capabilities(app).find(|(_, line)| line.words == words) {
        let (settings, start) = (&app.definition.settings, app.start_only(entry, matches));
        return match app.validate_only(entry) {
            Ok(()) => cli::run(entry, line, matches, settings.max_depth, start).await,
            Err(problems) => fail(&problems, false),
        };
    }
    let name = words.get(usize::from(words.first() == Some(&"self")));
    let ran = async {
        let builtin = builtin::ALL.iter().find(|builtin| Some(&builtin.name) == name);
        let builtin =
            builtin.ok_or_else(|| Error::invalid_input("name one of the app's commands; `--help` lists them"))?;
        app.validate()?;
        (builtin.run)(builtin::BuiltinCall { app, matches, tree: commands::whole }).await
    };
    ran.await.unwrap_or_else(|error| fail(&error, matches.try_get_one("json").is_ok_and(|json| json == Some(&true))))
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    cli::report(error, as_json);
    error.code().exit_code().into()
}
