//! The `planner` program.

fn main() -> std::process::ExitCode {
    onefold_planner::app().run()
}
