//! `serve`: routes, MCP and documents on one listener.

use std::process::ExitCode;

use clap::{ArgMatches, Command};
use tokio::net::TcpListener;

use super::Builtin;
use crate::app::program::Program;
use crate::app::{logging, signal};
use crate::model::{Error, Serving};
use crate::server::{self, Site};

pub const BUILTIN: Builtin =
    Builtin { name: "serve", command, run: |program, matches| Box::pin(run(program, matches)) };

fn command(program: &Program) -> Command {
    Command::new("serve")
        .about("Serve the routes, MCP and the documents over HTTP")
        .args(program.blueprint.settings.flags(Serving::Http))
}

async fn run(program: &Program, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let mut settings = program.blueprint.settings.clone();
    settings.update(matches);
    logging::start(&settings);
    let (bind, is_meant) = (settings.bind, settings.allow_unauthenticated);
    let site = Site::new(program.start(settings, matches).await?)?;
    if !(bind.ip().to_canonical().is_loopback() || site.authenticates() || is_meant) {
        return Err(Error::invalid_input(format!(
            "anyone who can reach {bind} could call everything; \
             turn authentication on (`--tokens-file`), or pass `--allow-unauthenticated` if that is meant"
        )));
    }
    let listener = TcpListener::bind(bind).await;
    let listener =
        listener.map_err(|cause| Error::unavailable(format!("cannot listen on {bind} (`--bind`): {cause}")))?;
    let stop = signal::stop()?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    server::listen(listener, site, &program.blueprint.hooks.routes, stop).await;
    Ok(ExitCode::SUCCESS)
}
