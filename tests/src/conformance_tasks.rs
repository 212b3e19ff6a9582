//! What the `tasks-*` scenarios of the MCP conformance suite call. The names are the suite's.

use std::time::Duration;

use onefold::{Call, Error, capability};
use schemars::JsonSchema;
use serde::Deserialize;

pub fn app() -> onefold::App {
    onefold::app!(self)
}

/// Greet someone.
#[capability(mcp = "greet", kind = query)]
fn greet(name: String) -> String {
    format!("Hello, {name}!")
}

/// Take a while.
#[capability(mcp = "slow_compute", job)]
async fn slow_compute(call: &Call, seconds: u64, label: Option<String>) -> Result<String, Error> {
    match tokio::time::timeout(Duration::from_secs(seconds), call.cancelled()).await {
        Ok(()) => Err(Error::cancelled("stopped early")),
        Err(_) => Ok(format!("computed {}", label.unwrap_or_default())),
    }
}

/// Fail as a tool.
#[capability(mcp = "failing_job", job(requires_tasks))]
fn failing_job() -> Result<(), Error> {
    Err(Error::refused("it never works"))
}

/// Fail as a program.
#[capability(mcp = "protocol_error_job", job)]
fn protocol_error_job() {
    panic!("it never works");
}

#[derive(Deserialize, JsonSchema)]
struct Reply {
    confirm: Option<bool>,
    name: Option<String>,
}

/// Ask while it runs.
#[capability(mcp = "confirm_delete", job)]
fn confirm_delete(call: &Call, filename: String) -> Result<String, Error> {
    let reply: Reply = call.ask("confirm", format!("Delete {filename}?"))?.accepted()?;
    Ok(format!("{} {filename}", if reply.confirm == Some(true) { "deleted" } else { "kept" }))
}

/// Ask twice at once.
#[capability(mcp = "multi_input", job)]
fn multi_input(call: &Call) -> Result<String, Error> {
    let (name, confirm) = (call.ask::<Reply>("name", "Who are you?"), call.ask::<Reply>("confirm", "Go on?"));
    Ok(format!("{:?} says {:?}", name?.accepted()?.name, confirm?.accepted()?.confirm))
}

/// Ask before it is stored.
#[capability(mcp = "test_tool_with_task", job(precheck = has_name, requires_tasks))]
fn greet_later(call: &Call) -> Result<String, Error> {
    name(call).map(greet)
}

fn name(call: &Call) -> Result<String, Error> {
    Ok(call.ask::<Reply>("user_name", "What is your name?")?.accepted()?.name.unwrap_or_default())
}

fn has_name(call: &Call) -> Result<(), Error> {
    name(call).map(drop)
}
