//! The smallest app.

use onefold::capability;

/// Greet someone by name.
#[capability(id = "greet", mcp, http = "GET /greet/{name}", cli)]
fn greet(name: String) -> String {
    format!("Hello, {name}!")
}

pub fn app() -> onefold::App {
    onefold::app!(self)
}
