//! What happens during a call: messages, questions, deadlines and Ctrl-C.

use onefold::{Case, Surface};
use serde_json::json;

use super::{cli, run};
use crate::process::test_app;

#[test]
fn a_pipe_gets_log_messages_and_no_bar() {
    let ran = cli("count 2");
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("2\n", "info: started\n"));
    assert_eq!(cli("count 2 --json").stderr, "{\"level\":\"info\",\"message\":\"started\"}\n");
}

#[test]
fn with_nobody_to_ask_the_error_says_how_to_answer() {
    cli("wipe").fails(2, r#"--answer 'confirm={"sure": …, "speed": …}'"#);
    cli("wipe --json").fails(2, r#""code":"input_required""#);
}

#[test]
fn answers_may_be_given_up_front() {
    assert_eq!(cli(r#"wipe --json --answer confirm={"sure":true}"#).json(), json!([true, "standard"]));
    cli("wipe --answer confirm=null").fails(4, "declined");
    cli(r#"wipe --answer confirm={"sure":3}"#).fails(2, "the answer to `confirm`");
    cli("wipe --answer confirm=yes").fails(2, "is not JSON");
    cli("wipe --answer confirm").fails(2, "has no `=`");
    let case = Case::new("sure", ()).answering("confirm", json!({ "sure": false }));
    assert_eq!(
        onefold_tests::commands::app().client().call_case(Surface::Cli, "shop.wipe", case),
        Ok(json!([false, "standard"]))
    );
}

#[test]
fn a_command_past_its_deadline_still_finishes() {
    let receipt = tempfile::NamedTempFile::new().unwrap();
    run(test_app("commands").arg("dawdle").arg(receipt.path()), b"").fails(1, "passed its deadline");
    assert_eq!(std::fs::read_to_string(receipt).unwrap(), "whole");
}

#[cfg(unix)]
mod interrupted {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::test_app;

    /// Sends Ctrl-C after each of the first lines of stderr. Gives the exit code and stdout.
    fn interrupt(arguments: &[&str], times: usize) -> (Option<i32>, String) {
        let mut child =
            test_app("commands").args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        for _ in lines.by_ref().take(times) {
            assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        }
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    }

    #[test]
    fn a_query_is_dropped() {
        assert_eq!(interrupt(&["count", "1000"], 1), (Some(130), String::new()));
    }

    #[test]
    fn a_command_is_told_and_runs_to_its_end() {
        let receipt = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(interrupt(&["ship", receipt.path().to_str().unwrap()], 1), (Some(130), "shipped\n".into()));
        assert_eq!(std::fs::read_to_string(receipt).unwrap(), "whole");
    }

    #[test]
    fn a_second_ctrl_c_ends_the_process() {
        assert_eq!(interrupt(&["ship", "unused", "--stubborn"], 2), (Some(130), String::new()));
    }
}
