//! What `check` passes, and what it catches.

use std::sync::atomic::{AtomicU64, Ordering};

use onefold::{App, Call, Case, Code, Fixture, capability};
use serde_json::json;

pub fn warnings(app: App) -> String {
    *std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| app.check_strict())).unwrap_err().downcast().unwrap()
}

fn failure(app: App) -> String {
    *std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| app.check())).unwrap_err().downcast().unwrap()
}

#[test]
fn every_shape_means_the_same_on_every_surface() {
    onefold_tests::shapes::app().check();
}

#[test]
fn the_command_reports_each_tool_and_exits_0() {
    let output = crate::process::test_app("shapes").arg("check").output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}");
    assert!(
        report.lines().filter(|line| line.starts_with("ok ") && line.ends_with(" bytes")).count() >= 40,
        "{report}"
    );
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let check = |flags: &[&str]| crate::process::test_app("greet").arg("check").args(flags).output().unwrap();
    let (lenient, strict) = (check(&[]), check(&["--strict"]));
    assert!(lenient.stdout.starts_with(b"skip ") && lenient.stdout == strict.stdout, "{lenient:?}");
    assert_eq!([lenient.status.code(), strict.status.code()], [Some(0), Some(1)]);
}

mod faulty {
    use super::*;

    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Custom {
        #[serde(serialize_with = "as_text")]
        count: u8,
    }

    fn as_text<S: serde::Serializer>(count: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(count)
    }

    #[capability(mcp, kind = query)]
    fn custom(_undescribed: Option<u8>) -> Custom {
        Custom { count: 1 }
    }

    #[capability(http = "GET /two-faced")]
    fn two_faced(call: &Call) -> Vec<String> {
        vec![call.surface().to_string()]
    }

    #[capability(mcp, cases = wrong_cases)]
    fn wrong() -> u8 {
        1
    }

    fn wrong_cases() -> Vec<Case> {
        vec![Case::new("a", ()).returns(2), Case::new("b", ()).fails(Code::Refused), Case::new("a", ())]
    }

    #[capability(mcp, stability = behaviorally_verified)]
    fn unproven() {
        unreachable!("a command is never called without a case of its own");
    }

    #[capability(mcp, kind = query)]
    fn live_only(_live: &String) {
        unreachable!("a case never runs on live state");
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        let report = failure(onefold::app!(self).state(String::new()));
        for finding in [
            r#"failure: case `default`: the output does not fit its schema: `count`: expected an integer, got "1""#,
            r#"failure: case `default`: http does not answer as direct does: `output[0]` is "http", not "direct""#,
            "failure: case `a`: expected 2 within the output 1",
            "failure: case `b`: expected `refused`, got the output 1",
            "failure: two cases are named `a`",
            "failure: claims `behaviorally_verified`, and has no case that succeeds on direct, mcp",
            "warning: not run, since the fixture has no `alloc::string::String`",
            "warning: has no description",
            "warning: no description for `undescribed`",
            "failures: 6,",
        ] {
            assert!(report.contains(finding), "no {finding:?} in {report}");
        }
    }
}

mod sound {
    use super::*;

    static EVER: AtomicU64 = AtomicU64::new(0);

    #[capability(mcp, http = "POST /take", cli, stability = behaviorally_verified, cases = take_cases)]
    fn take(counter: &AtomicU64) -> serde_json::Value {
        json!({ "number": counter.fetch_add(1, Ordering::SeqCst), "unique": EVER.fetch_add(1, Ordering::SeqCst) })
    }

    fn take_cases() -> Vec<Case> {
        vec![Case::new("first", ()).returns(json!({ "number": 0 }))]
    }

    #[tokio::test]
    async fn a_command_gets_a_fresh_fixture_and_a_changing_id_is_no_disagreement() {
        onefold::app!(self)
            .state(AtomicU64::new(50))
            .fixture(async || Ok(Fixture::new().state(AtomicU64::new(0))))
            .check();
        assert_eq!(EVER.load(Ordering::SeqCst), 5);
    }
}

#[test]
fn a_strict_check_fails_when_no_case_ran() {
    onefold_tests::greet::app().check();
    let panic = std::panic::catch_unwind(|| onefold_tests::greet::app().check_strict()).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("skip "));
}
