//! Runs the test app that `TEST_APP` names, as its own `main` would.

fn main() -> std::process::ExitCode {
    let name = std::env::var("TEST_APP").expect("TEST_APP names the app to run");
    onefold_tests::app(&name).expect("TEST_APP is one of the test apps").run()
}
