//! The `bench` command. Baselines are edited by factors of a hundred, so that no test hangs on a real time.

use std::process::Output;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::process::test_app;

fn bench(app: &str, arguments: &[&str]) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = test_app(app).arg("bench").args(arguments).output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn timed(app: &str, filter: &str) -> Value {
    let (exit, stdout, stderr) = bench(app, &[filter, "--time", "5ms", "--json"]);
    assert_eq!(exit, Some(0), "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn against(baseline: &Value, arguments: &[&str]) -> (Option<i32>, String, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, baseline.to_string()).unwrap();
    bench("loaded", &[&["--time", "5ms", "--baseline", file.path().to_str().unwrap()], arguments].concat())
}

#[test]
fn the_list_gives_each_capability_and_transport_its_state() {
    let row = |id, transport, state, cases: &[&str]| json!({ "capability": id, "transport": transport, "state": state, "cases": cases });
    let mut expected = vec![row("blow", "direct", "covered", &["once"]), row("blow", "http", "covered", &["once"])];
    expected.push(row("blown", "direct", "covered", &["intact"]));
    expected
        .extend(["direct", "mcp", "http", "cli"].map(|transport| row("half", transport, "covered", &["even", "a|b"])));
    expected.extend([
        row("live", "direct", "missing", &[]),
        json!({ "capability": "mail", "transport": "direct", "state": "waived", "cases": [], "reason": "it sends mail" }),
        row("mend", "direct", "inapplicable", &[]),
        row("wrong", "direct", "covered", &["intact"]),
    ]);
    let (exit, stdout, _) = bench("covered", &["--list", "--json"]);
    assert_eq!((exit, serde_json::from_str::<Vec<Value>>(&stdout).unwrap()), (Some(0), expected));
}

#[test]
fn check_fails_on_a_missing_target_and_on_no_other_state() {
    let (exit, stdout, stderr) = bench("covered", &["--list", "--check"]);
    assert_eq!((exit, stderr.lines().count()), (Some(1), 1), "{stderr}");
    assert!(stderr.contains("`live` has no target on direct") && stdout.contains("it sends mail"), "{stdout}{stderr}");
    for filter in ["half", "mail", "mend"] {
        assert_eq!(bench("covered", &[filter, "--list", "--check"]).0, Some(0), "{filter}");
    }
}

#[test]
fn every_transport_is_timed_and_set_against_direct() {
    let results = timed("covered", "/even");
    let targets = results["targets"].as_array().unwrap();
    let names: Vec<_> = targets.iter().map(|target| target["name"].as_str().unwrap()).collect();
    assert_eq!(
        (&results["version"], names),
        (&json!(1), vec!["half/direct/even", "half/mcp/even", "half/http/even", "half/cli/even"])
    );
    let figure = |target: &Value, name: &str| target[name].as_i64().unwrap();
    for target in &targets[1..] {
        assert!(figure(target, "runs") >= 5 && figure(target, "p99_ns") >= figure(target, "median_ns"), "{target}");
        assert_eq!(figure(target, "over_direct_ns"), figure(target, "median_ns") - figure(&targets[0], "median_ns"));
    }
}

#[test]
fn no_run_sees_live_state_or_what_an_earlier_command_did() {
    assert_eq!(timed("covered", "blow")["targets"].as_array().unwrap().len(), 3);
}

#[test]
fn a_run_with_the_wrong_outcome_fails_its_target_and_no_other() {
    let (exit, stdout, stderr) = bench("covered", &["/direct/intact", "--time", "5ms"]);
    assert_eq!(exit, Some(1));
    assert!(stderr.contains("wrong/direct/intact: expected false within the output true"), "{stderr}");
    assert!(stdout.contains("blown/direct/intact") && !stdout.contains("wrong"), "{stdout}");
}

#[test]
fn a_filter_that_selects_nothing_is_an_error() {
    for arguments in [&["nope"][..], &["nope", "--list"]] {
        let (exit, _, stderr) = bench("covered", arguments);
        assert!(exit == Some(3) && stderr.contains("`nope`"), "{stderr}");
    }
}

#[test]
fn a_case_name_stays_in_its_markdown_cell() {
    let (_, stdout, _) = bench("covered", &["direct/a|b", "--time", "5ms", "--markdown"]);
    assert!(stdout.starts_with("| target | median |") && stdout.contains(r"| half/direct/a\|b | "), "{stdout}");
}

#[test]
fn a_regression_is_measured_again_and_then_fails() {
    let mut baseline = timed("loaded", "spin/direct");
    let relative = baseline["targets"][0]["relative"].as_f64().unwrap();
    baseline["targets"][0]["waits"] = false.into();
    baseline["targets"][0]["relative"] = (relative * 100.0).into();
    assert_eq!(against(&baseline, &["spin/direct"]).0, Some(0));

    baseline["targets"][0]["relative"] = (relative / 100.0).into();
    let (exit, stdout, stderr) = against(&baseline, &["spin/direct"]);
    assert_eq!((exit, stderr.matches("[again]").count()), (Some(1), 3), "{stderr}");
    assert!(stdout.contains("REGRESSED") && stderr.contains("spin/direct/default regressed by +"), "{stdout}{stderr}");
}

#[test]
fn a_target_that_waits_is_gated_only_on_request() {
    let mut baseline = timed("loaded", "nap");
    assert_eq!(baseline["targets"][0]["waits"], true);
    baseline["targets"][0]["median_ns"] = 300_000.into();
    let (exit, stdout, _) = against(&baseline, &["nap"]);
    assert!(exit == Some(0) && stdout.contains("not gated"), "{stdout}");
    assert_eq!(against(&baseline, &["nap", "--gate-waiting"]).0, Some(1));
}

#[test]
fn a_baseline_of_another_version_or_profile_is_refused() {
    let other_profile = json!({
        "version": 1, "app": "loaded", "targets": [],
        "machine": { "os": "linux", "arch": "x86_64", "cpus": 1, "profile": "other" },
    });
    for (baseline, cause) in
        [(json!({ "version": 7 }), "version 7"), (json!([]), "no `version`"), (other_profile, "one profile")]
    {
        let (exit, _, stderr) = against(&baseline, &[]);
        assert!(exit == Some(2) && stderr.contains(cause), "{stderr}");
    }
}
