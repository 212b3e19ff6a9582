use std::process::Stdio;

use serde_json::{Value, json};

use super::{Deployment, complaint, printed};
use crate::process::{eventually, signal, test_app};

fn json_of(site: &Deployment, line: &str) -> Value {
    printed(site.run(&format!("{line} --json"))).parse().unwrap()
}

#[test]
fn a_subcommand_runs_its_own_job_and_no_other() {
    let site = Deployment::new();
    let detached = printed(site.run("once earlier --detach"));
    let child = site.command("once own --json").stdout(Stdio::piped()).spawn().unwrap();
    let process = child.id();
    assert_eq!(printed(child.wait_with_output().unwrap()).parse::<Value>().unwrap()["process"], process);
    assert_eq!(json_of(&site, &format!("jobs get {detached}"))["status"], "queued");
    assert_eq!(json_of(&site, "jobs list")["items"][0]["status"], "succeeded");
    assert_eq!(json_of(&site, &format!("jobs cancel {detached}"))["status"], "cancelled");
    assert_eq!(json_of(&site, "once later --detach")["status"], "queued");
}

#[test]
fn a_subcommand_prints_what_another_process_has_returned() {
    let site = Deployment::new();
    let worker = site.worker("");
    assert_eq!(json_of(&site, "once a --workers 0")["process"], worker.process_id());
    assert_eq!(printed(site.run("largest --workers 0")), "a lot");
    assert_eq!(printed(site.run("largest --workers 0 --json")), u128::MAX.to_string());
    assert_eq!(printed(site.run(r#"launch --workers 0 --answer launch={"sure":true}"#)), "launched");
    let failure = complaint(site.run("flaky b --code internal --times 1 --workers 0"));
    assert_eq!(failure, (1, "error: a secret cause\n".into()));
}

#[test]
fn a_question_that_nobody_can_answer_leaves_no_job_behind() {
    let site = Deployment::new();
    let (code, said) = complaint(site.run("wipe"));
    assert!(code == 2 && said.contains("--answer") && said.starts_with("warning: about to wipe\n"), "{said}");
    assert_eq!(json_of(&site, "jobs list")["items"], json!([]));
}

#[test]
fn ctrl_c_cancels_the_job_wherever_it_runs() {
    let site = Deployment::new();
    for (label, flags) in [("here", ""), ("there", "--workers 0")] {
        let _worker = (label == "there").then(|| site.worker(""));
        let mut child = site.command(&format!("once {label} --gated {flags}")).stderr(Stdio::null()).spawn().unwrap();
        site.sees(&format!("start {label}"));
        signal(child.id(), "INT");
        assert_eq!((child.wait().unwrap().code(), site.count(&format!("cancelled {label}"))), (Some(130), 1));
        assert_eq!(json_of(&site, "jobs list")["items"][0]["status"], "cancelled");
    }
}

#[test]
fn a_store_that_cannot_be_used_is_named_without_its_password() {
    let site = Deployment::on_sqlite();
    let folder = site.folder.path().display();
    std::fs::write(site.folder.path().join("text"), "not a database, although it is long enough to look like one")
        .unwrap();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (url, cause) in [
        ("mysql://a:hunter2@b/c".into(), "must be `sqlite://PATH` or"),
        ("sqlite://:memory:".into(), "must be `sqlite://PATH` or"),
        (format!("postgres://a:hunter2@{closed_port}/c"), "refused"),
        ("postgres://a:hunter2@127.0.0.1:port/c".into(), "is not valid"),
        (format!("sqlite://{folder}/a?mode=rwc"), "takes no options"),
        (format!("sqlite://{folder}"), "directory"),
        (format!("sqlite://{folder}/text"), "not a database"),
    ] {
        for line in ["once a", "worker"] {
            let (code, said) = complaint(site.run(&format!("{line} --jobs-url {url}")));
            assert!(code != 0 && said.contains(cause) && !said.contains("hunter2"), "{said}");
        }
    }
}

#[test]
fn only_an_app_with_a_job_has_a_worker() {
    let help = |app| printed(test_app(app).arg("--help").output().unwrap());
    assert!(help("durable").contains("worker") && !help("greet").contains("worker"));
    let (code, said) = complaint(test_app("greet").arg("worker").output().unwrap());
    assert!(code == 2 && said.contains("needs a capability that is a `job`"), "{said}");
}

#[test]
fn a_long_subcommand_with_a_short_lease_harms_no_other_job() {
    let site = Deployment::new();
    let _worker = site.worker("--id t.once --workers 1");
    let ids = ["once running --gated", "wipe"].map(|line| printed(site.run(&format!("{line} --detach"))));
    site.sees("start running");
    printed(site.run("again slow --millis 3000 --job-lease 1s"));
    assert_eq!(ids.map(|id| json_of(&site, &format!("jobs get {id}"))["status"].take()), ["running", "queued"]);
}

#[test]
fn without_a_server_no_job_is_taken_for_gone_and_a_killed_one_ends() {
    let site = Deployment::new();
    let queued = printed(site.run("wipe --detach"));
    let mut child = site.command("once killed --gated --job-lease 1s").spawn().unwrap();
    site.sees("start killed");
    assert_eq!(json_of(&site, &format!("jobs get {queued} --wait 12s"))["status"], "queued", "ten leases have passed");
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually("it has failed", || json_of(&site, "jobs list")["items"][0]["error"]["reason"] == "outcome_unknown");
}
