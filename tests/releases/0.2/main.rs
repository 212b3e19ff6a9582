//! A program written against release 0.2, with the options, types and flags that it added.
//!
//! Every later release must build and run it as it stands. With no arguments it tests itself; with some it is the app.

mod agents;
mod clients;
mod company;
mod durable;
mod services;
mod stored;
mod transfers;

use std::process::{Command, ExitCode, Stdio};

use onefold::serde_json::json;
use onefold::{App, Case, capability};

/// Greet someone.
#[capability(mcp, http = "GET /greet/{name}", cases = greetings)]
fn greet(name: String) -> String {
    format!("hello, {name}")
}

fn greetings() -> Vec<Case> {
    vec![Case::new("ada", json!({ "name": "Ada" }))]
}

fn app() -> App {
    services::with_state(onefold::app!(self)).jobs_url_with(|(): ()| "sqlite://jobs.db".into())
}

fn main() -> ExitCode {
    if std::env::var_os(stored::AS_PLANNER).is_some() {
        return onefold_planner::app().run();
    }
    if std::env::args().len() > 1 {
        return app().run();
    }
    limits();
    agents::holds();
    clients::holds();
    company::holds();
    durable::holds();
    services::holds();
    stored::holds();
    transfers::holds();
    println!("release 0.2 holds");
    ExitCode::SUCCESS
}

fn limits() {
    let shared = "--max-buffered 8MiB --max-subscriptions 7";
    let line = format!("release serve {shared} --max-header-size 16KiB");
    let matches = app().command().unwrap().try_get_matches_from(line.split(' ')).unwrap();
    let service = onefold::tokio::runtime::Runtime::new().unwrap().block_on(app().start_with(&matches)).unwrap();
    let settings = service.settings();
    assert_eq!([settings.max_buffered, settings.max_subscriptions, settings.max_header_size], [8 << 20, 7, 16 << 10]);

    let mut mcp = Command::new(std::env::current_exe().unwrap());
    assert!(mcp.arg("mcp").args(shared.split(' ')).stdin(Stdio::null()).status().unwrap().success());
}
