//! `openapi`: prints the OpenAPI document of the routes.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::app::resolved::ResolvedApp;
use crate::model::Error;
use crate::{cli, openapi};

pub fn command(_: &ResolvedApp) -> Command {
    let help = "Show each route's scopes, as if authentication were on; always on if the app has its own authenticator";
    Command::new("openapi")
        .about("Print the OpenAPI 3.1 document of the routes")
        .arg(Arg::new("secured").long("secured").action(ArgAction::SetTrue).help(help))
}

pub fn run(app: &ResolvedApp, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let secured = matches.get_flag("secured") || app.definition.hooks.authenticator.is_some();
    cli::print(app.definition.hooks.finish_openapi(openapi::document(app.registry(), secured, "")))?;
    Ok(ExitCode::SUCCESS)
}
