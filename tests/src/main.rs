//! Runs the test app that `TEST_APP` names, as its own `main` would.

use std::alloc::System;

use cap::Cap;

/// Counts allocated bytes, for the app `measured`.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

fn main() -> std::process::ExitCode {
    match std::env::var("TEST_APP").expect("TEST_APP names the app to run").as_str() {
        "measured" => onefold_tests::measured::app(&HEAP).run(),
        "generator" => {
            println!("{}", onefold_tests::generator::tool_calls(&serde_json::from_reader(std::io::stdin()).unwrap()));
            std::process::ExitCode::SUCCESS
        }
        name => onefold_tests::app(name).expect("TEST_APP is one of the test apps").run(),
    }
}
