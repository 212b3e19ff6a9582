//! The app, as anyone would run it.

fn main() -> std::process::ExitCode {
    subject::app().run()
}
