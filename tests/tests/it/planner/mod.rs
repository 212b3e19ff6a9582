//! The planner through its real surfaces and processes. Its rules and stores are tested beside their code.

mod mcp;
mod processes;
mod surfaces;
mod terminal;

use std::process::Command;

use crate::process::test_app;

fn planner() -> Command {
    let mut command = test_app("planner");
    command.env_remove("PLANNER_ROOT").env_remove("PLANNER_DATABASE_URL");
    // A killed process leaves its copy of the sample behind.
    command.env("TMPDIR", env!("CARGO_TARGET_TMPDIR"));
    command
}
