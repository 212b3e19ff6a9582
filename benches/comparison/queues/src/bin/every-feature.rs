//! The same app as `with-onefold`, in this package because it turns on all of Onefold's features for a server.

fn main() -> std::process::ExitCode {
    subject::app().run()
}
