//! The planner through its real surfaces and processes. Its rules and stores are tested beside their code.

mod processes;
mod surfaces;
mod terminal;

use std::process::Command;

use crate::process::test_app;

fn planner() -> Command {
    let mut command = test_app("planner");
    command.env_remove("PLANNER_ROOT").env_remove("PLANNER_DATABASE_URL");
    command
}
