//! `openapi`: the OpenAPI document of the routes.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::Builtin;
use crate::app::program::Program;
use crate::model::Error;
use crate::{cli, openapi};

pub const BUILTIN: Builtin =
    Builtin { name: "openapi", command, run: |program, matches| Box::pin(async { run(program, matches) }) };

fn command(_: &Program) -> Command {
    let help =
        "Show each route's scopes, as a server with authentication on does; implied by an app's own authenticator";
    Command::new("openapi")
        .about("Print the OpenAPI 3.1 document of the routes")
        .arg(Arg::new("secured").long("secured").action(ArgAction::SetTrue).help(help))
}

fn run(program: &Program, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let secured = matches.get_flag("secured") || program.blueprint.hooks.authenticator.is_some();
    cli::print(openapi::document(program.registry(), secured, ""))?;
    Ok(ExitCode::SUCCESS)
}
