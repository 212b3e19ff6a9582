//! A program written against release 0.1, with every public option, type and flag, and the files that it stored.
//!
//! Every later release must build and run it as it stands. With no arguments it tests itself; with some it is the app.

/// Compiles only if each type has the traits.
macro_rules! have {
    ($($kind:ty),*: $($bounds:tt)*) => {{
        fn has<T: $($bounds)*>() {}
        $(has::<$kind>();)*
    }};
}

mod flags;
mod options;
mod planner;
mod types;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use onefold::serde_json::Value;

/// Makes the program the planner.
const AS_PLANNER: &str = "RELEASE_AS_PLANNER";

fn main() -> ExitCode {
    if std::env::args().len() > 1 {
        return if std::env::var_os(AS_PLANNER).is_some() { onefold_planner::app() } else { options::app() }.run();
    }
    options::hold();
    types::hold();
    flags::hold();
    planner::hold();
    println!("release 0.1 holds");
    ExitCode::SUCCESS
}

/// Where the files are that release 0.1 wrote or read.
fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("releases/0.1/stored")
}

/// This program with the words of `line`, in the folder of stored files.
fn command(line: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(line.split_whitespace()).current_dir(stored());
    command
}

/// What a command that has to succeed prints.
#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout
}

/// Whether `whole` says all that `part` does. A later release may say more.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}
