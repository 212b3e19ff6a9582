//! Jobs and idempotency keys, with real processes.
//!
//! Each test has a SQLite store of its own. If `JOBS_TEST_DATABASE_URL` is set, they use that PostgreSQL database.

mod access;
mod command_line;
mod documents;
mod http;
mod keys;
mod mcp;
mod recovery;
mod remote;
mod sqlite;

use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Response, Server, eventually, test_app};

/// A store and a journal, which several processes share.
struct Deployment {
    folder: TempDir,
    url: String,
}

impl Deployment {
    fn new() -> Self {
        let own = Self::on_sqlite();
        Self { url: std::env::var("JOBS_TEST_DATABASE_URL").unwrap_or(own.url), ..own }
    }

    fn on_sqlite() -> Self {
        let folder = tempfile::Builder::new().prefix("app").rand_bytes(10).tempdir().unwrap();
        Self { url: format!("sqlite://{}/jobs.db", folder.path().display()), folder }
    }

    fn command_of(&self, app: &str, line: &str) -> Command {
        let mut command = test_app(app);
        command.env("JOURNAL", self.folder.path()).env("ONEFOLD_JOBS_URL", &self.url);
        command.args(line.split_whitespace()).stdin(Stdio::null());
        command
    }

    fn command(&self, line: &str) -> Command {
        self.command_of("durable", line)
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    fn server(&self, flags: &str) -> Server {
        Server::of(&mut self.command(&format!("serve {flags}")))
    }

    fn worker(&self, flags: &str) -> Server {
        Server::worker(&mut self.command(&format!("worker {flags}")))
    }

    /// How often the journal has a line.
    fn count(&self, line: &str) -> usize {
        let journal = std::fs::read_to_string(self.folder.path().join("journal")).unwrap_or_default();
        journal.lines().filter(|other| *other == line).count()
    }

    #[track_caller]
    fn sees(&self, line: &str) {
        eventually(&format!("the journal has {line:?}"), || self.count(line) > 0);
    }

    fn open_gate(&self, label: &str) {
        std::fs::write(self.folder.path().join(label), "").unwrap();
    }
}

#[track_caller]
fn id_of(response: &Response) -> String {
    assert_eq!(response.status, 202, "{}", response.text());
    response.json()["id"].as_str().unwrap().into()
}

#[track_caller]
fn start(server: &Server, path: &str, input: Value) -> String {
    id_of(&server.post(path, input))
}

#[track_caller]
fn job(server: &Server, id: &str) -> Value {
    server.get(&format!("/jobs/{id}")).json()
}

/// The job when it has ended, or asks.
#[track_caller]
fn settled(server: &Server, id: &str) -> Value {
    server.get(&format!("/jobs/{id}?wait=40s")).json()
}

/// What a command that must succeed has printed.
#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// A command's exit code, and its stderr.
fn complaint(output: Output) -> (i32, String) {
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}
