//! The command line, as a real process.

mod commands;
mod dashes;
mod input;
mod output;
mod running;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::process::test_app;

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the commands app with arguments that hold no spaces.
fn cli(line: &str) -> Ran {
    run(test_app("commands").args(line.split_whitespace()), b"")
}

pub fn run(command: &mut Command, stdin: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { exit: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Ran {
    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!((self.exit, self.stderr.as_str()), (0, ""));
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, exit: i32, message: &str) {
        assert!(
            self.exit == exit && self.stdout.is_empty() && self.stderr.contains(message),
            "{self:?} lacks {message}"
        );
    }
}
