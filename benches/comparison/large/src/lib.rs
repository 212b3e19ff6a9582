//! Apps of many capabilities.

/// The whole of a binary, whose name says its size.
#[macro_export]
macro_rules! program {
    () => {
        include!(concat!(env!("OUT_DIR"), "/", env!("CARGO_BIN_NAME"), ".rs"));

        fn main() -> std::process::ExitCode {
            subject::app().include(onefold::capabilities!()).run()
        }
    };
}
