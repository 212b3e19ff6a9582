//! A SQLite explorer for agents and people. Each caller has a database, and can import CSV, list tables and run
//! queries.
//!
//! ```sh
//! cargo run --example explorer -- import planets planets.csv
//! cargo run --example explorer -- query 'SELECT name FROM planets WHERE moons > ?' --params 1
//! cargo run --example explorer -- mcp
//! ONEFOLD_TOKENS="ada $(openssl rand -hex 32) db:*" cargo run --example explorer -- serve
//! ```

mod database;
mod import;
mod query;
mod tables;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use database::{Database, Store};
use onefold::axum::{Router, response::Html, routing::get};
use onefold::{App, Fixture};

onefold::module! {
    /// The caller's own SQLite database.
    db, destructive = false, open_world = false,
}

const HOME: &str = r#"<!doctype html>
<title>Explorer</title>
<h1>A SQLite database of your own</h1>
<p>Read the <a href="/api/docs">reference</a>, or give an agent <code>/api/mcp</code> and your token.</p>
"#;

fn app() -> App {
    onefold::app!()
        .description("A SQLite database for each caller, to load, explore and query.")
        .instructions("Read explorer://schema or call db_tables first. Then use db_query, with `?` for each value.")
        .state_with(Store::open)
        .per_call(Database::of_caller)
        .fixture(async || Ok(Fixture::new().state(Store::sample()?).per_call(Database::of_caller)))
        .routes(|api| Router::new().route("/", get(Html(HOME))).nest("/api", api))
}

fn main() -> ExitCode {
    app().run()
}
