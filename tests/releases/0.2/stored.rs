//! The snapshots, the baseline and the plan that the release stored. The tests of jobs open its jobs stores.

use std::path::{Path, PathBuf};
use std::process::Command;

use onefold::serde_json::{self, Value};

/// With this variable, the program is the planner.
pub const AS_PLANNER: &str = "RELEASE_AS_PLANNER";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("releases/0.2/stored")
}

#[track_caller]
fn printed(is_planner: bool, line: &str, last: impl AsRef<std::ffi::OsStr>) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output =
        command.args(line.split(' ')).arg(last).envs(is_planner.then_some((AS_PLANNER, "1"))).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A later release may add members to an object.
fn says_all_of(now: &Value, then: &Value) -> bool {
    match then {
        Value::Object(members) => members.iter().all(|(key, then)| says_all_of(&now[key], then)),
        Value::Array(items) => now.as_array().is_some_and(|now| {
            now.len() == items.len() && now.iter().zip(items).all(|(now, then)| says_all_of(now, then))
        }),
        _ => now == then,
    }
}

pub fn holds() {
    printed(false, "contract --against", folder().join("contract.json"));
    // No machine is so much slower than the one that made the baseline.
    let bench = "bench greet/direct --time 1ms --tolerance 1000000 --gate-waiting --baseline";
    assert!(printed(false, bench, folder().join("baseline.json")).contains('%'));

    printed(true, "self contract --against", folder().join("planner-contract.json"));
    printed(true, "--root . plan import", folder().join("plan"));
    let answers = std::fs::read(folder().join("plan-answers.json")).unwrap();
    for (id, input, then) in serde_json::from_slice::<Vec<(String, Value, Value)>>(&answers).unwrap() {
        let now = printed(true, &format!("--root . {} --json --input", id.replace('.', " ")), input.to_string());
        assert!(says_all_of(&now.parse().unwrap(), &then), "{id} {input} gave {then}, and now gives {now}");
    }
}
