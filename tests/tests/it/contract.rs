//! The `contract` command. The kinds of change are tested beside the code that judges them.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::process::test_app;

fn snapshot() -> Value {
    serde_json::from_slice(&test_app("covered").arg("contract").output().unwrap().stdout).unwrap()
}

fn against(text: &str) -> (Option<i32>, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let output = test_app("covered").args(["contract", "--against"]).arg(file.path()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn its_own_snapshot_shows_no_change_however_an_editor_saved_it() {
    let text = format!("{:#}", snapshot());
    for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        assert_eq!(against(&saved), (Some(0), "no change\n".into()));
    }
}

#[test]
fn only_a_breaking_change_exits_1() {
    let mut old = snapshot();
    let mail = old["capabilities"].as_object_mut().unwrap().remove("mail").unwrap();
    let added = "compatible  mail: the capability is new\n";
    assert_eq!(against(&old.to_string()), (Some(0), format!("{added}1 compatible, and no caller breaks\n")));

    old["capabilities"]["post"] = mail;
    let renamed = format!("breaking    post: the capability is gone\n{added}1 breaking, 1 compatible\n");
    assert_eq!(against(&old.to_string()), (Some(1), renamed));
}

#[test]
fn a_file_that_is_not_a_snapshot_of_this_version_is_refused() {
    let later = json!({ "version": 2, "anything": [] }).to_string();
    for (text, cause) in
        [(&*later, "version 2"), ("", "is not what `contract` prints"), (r#"{"version":1}"#, "`capabilities`")]
    {
        let (exit, said) = against(text);
        assert!(exit == Some(2) && said.contains(cause), "{said}");
    }
}

#[test]
fn becoming_a_job_and_losing_a_key_are_breaking() {
    let present = test_app("durable").arg("contract").output().unwrap().stdout;
    for (id, member, before, said) in [
        ("t.once", "job", json!(false), "breaking    t.once: is now a job"),
        ("t.charge", "job", json!(true), "breaking    t.charge: is no longer a job"),
        ("t.brief", "requires_tasks", json!(false), "breaking    t.brief: is now `requires_tasks`"),
        ("t.again", "idempotency", json!(1000), "breaking    t.again: now ignores an idempotency key"),
        (
            "t.fail",
            "idempotency",
            json!(4000),
            "breaking    t.fail: an idempotency key was kept for 4s, and now for 3s",
        ),
        ("t.fail", "idempotency", json!(null), "compatible  t.fail: now takes an idempotency key"),
    ] {
        let (mut old, file) = (serde_json::from_slice::<Value>(&present).unwrap(), NamedTempFile::new().unwrap());
        old["capabilities"][id][member] = before;
        std::fs::write(&file, old.to_string()).unwrap();
        let output = test_app("durable").args(["contract", "--against"]).arg(file.path()).output().unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(report.starts_with(said) && output.status.success() == said.starts_with("compatible"), "{report}");
    }
}
