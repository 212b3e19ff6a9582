//! Mounts an app's router, MCP handler and subcommands in a program that has its own `main`.
//!
//! ```sh
//! cargo run --example embedded -- web                   # /status is the program's own; /api/greet/Ada is the app's
//! cargo run --example embedded -- agent                 # MCP on stdio, served by the program's own rmcp
//! cargo run --example embedded -- app greet --name Ada
//! ```

use std::process::ExitCode;

use onefold::axum::{self, Router, routing::get};
use onefold::clap::{Command, arg};
use onefold::rmcp::ServiceExt;
use onefold::{capability, tokio};

/// Greet someone by name.
#[capability(mcp, http = "GET /greet/{name}", cli)]
fn greet(
    /// Whom to greet.
    name: String,
) -> String {
    format!("Hello, {name}!")
}

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let app = onefold::app!().name("embedded app");
    let matches = Command::new("embedded")
        .subcommand(
            Command::new("web").about("Serve the site").arg(arg!(--bind <ADDR>).default_value("127.0.0.1:8080")),
        )
        .subcommand(Command::new("agent").about("Serve MCP on stdio"))
        .subcommand(app.command()?.name("app"))
        .arg_required_else_help(true)
        .get_matches();

    match matches.subcommand() {
        Some(("web", web)) => {
            let service = app.start().await?;
            let site = Router::new().route("/status", get(async || "up")).nest("/api", service.router()?);
            let listener = tokio::net::TcpListener::bind(web.get_one::<String>("bind").ok_or("no address")?).await?;
            eprintln!("listening on http://{}", listener.local_addr()?);
            let stop = async move {
                tokio::signal::ctrl_c().await.ok();
                service.shutdown().await;
            };
            axum::serve(listener, site).with_graceful_shutdown(stop).await?;
        }
        Some(("app", matches)) => return Ok(app.run_matches(matches).await),
        _ => {
            let handler = app.start().await?.mcp()?;
            handler.serve((tokio::io::stdin(), tokio::io::stdout())).await?.waiting().await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
