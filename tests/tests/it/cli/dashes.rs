//! Values that begin with a dash.

use serde_json::json;

use super::{Ran, run};
use crate::process::test_app;

fn parameters(arguments: &[&str]) -> Ran {
    run(test_app("shapes").args(["parameters", "--json"]).args(arguments), b"")
}

#[test]
fn a_value_that_cannot_be_a_flag_needs_no_escape() {
    for text in ["- item", "-5d", "-.5", "--- title", "-> next", "--not a flag"] {
        assert_eq!(parameters(&["-1", text, "--type", text]).json(), json!([-1, [text], text]));
    }
    for text in ["-x", "-created_at", "-high"] {
        assert_eq!(parameters(&["1", "--type", text]).json(), json!([1, [], text]));
    }
    let list = run(test_app("shapes").args("shapes lists --json --tag -a --tag -b".split(' ')), b"");
    assert_eq!(list.json()["tag"], json!(["-a", "-b"]));
}

#[test]
fn a_forgotten_value_or_a_mistyped_flag_is_still_an_error() {
    parameters(&["1", "--type", "--null", "labels"]).fails(2, "a value is required for '--type");
    for flag in ["--typo", "-v", "--type x"] {
        parameters(&["1", flag]).fails(2, &format!("unexpected argument '{flag}'"));
    }
    assert_eq!(parameters(&["1", "--type=--json", "--", "-v"]).json(), json!([1, ["-v"], "--json"]));
}
