use std::process::Stdio;

use onefold::Code;
use serde_json::{Value, json};

use super::{Deployment, complaint, job, printed, settled};
use crate::process::signal;

#[test]
fn a_remote_subcommand_waits_for_the_job_or_detaches() {
    let site = Deployment::new();
    let server = site.server("");
    let run = |line: &str| site.run(&format!("--remote {} {line}", server.url()));
    assert_eq!(printed(run("once a --json")).parse::<Value>().unwrap()["process"], server.process_id());
    assert_eq!(printed(run("largest")), "a lot");
    assert_eq!(printed(run("largest --json")), u128::MAX.to_string());
    assert_eq!(printed(run(r#"launch --answer launch={"sure":true}"#)), "launched");
    let (code, said) = complaint(run("flaky b --code refused --times 1"));
    assert_eq!((code, said), complaint(site.run("flaky c --code refused --times 1")));

    let id = printed(run("once later --gated --detach"));
    site.sees("start later");
    assert_eq!(printed(run(&format!("jobs get {id} --json"))).parse::<Value>().unwrap()["status"], "running");
    site.open_gate("later");
    assert_eq!(settled(&server, &id)["status"], "succeeded");
}

#[test]
fn a_remote_job_that_asks_in_vain_says_how_to_answer() {
    let site = Deployment::new();
    let server = site.server("");
    let run = |line: &str| site.run(&format!("--remote {} {line}", server.url()));
    let (code, said) = complaint(run("wipe"));
    assert!(code == 2 && said.contains("--answer"), "{said}");
    assert_eq!(server.get("/jobs?status=input_required").json()["items"], json!([]));
}

#[test]
fn ctrl_c_cancels_a_remote_job() {
    let site = Deployment::new();
    let server = site.server("");
    let line = format!("--remote {} once a --gated", server.url());
    let mut child = site.command(&line).stderr(Stdio::null()).spawn().unwrap();
    site.sees("start a");
    signal(child.id(), "INT");
    assert_eq!((child.wait().unwrap().code(), site.count("cancelled a")), (Some(130), 1));
}

#[test]
fn ctrl_c_does_not_wait_for_a_server_that_never_answers() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("--remote http://{} once a", silent.local_addr().unwrap());
    let site = Deployment::new();
    let child = site.command(&line).stderr(Stdio::piped()).spawn().unwrap();
    let _connection = silent.accept().unwrap();
    signal(child.id(), "INT");
    let (code, said) = complaint(child.wait_with_output().unwrap());
    assert!(code == 130 && said.contains("may have started"), "{said}");
}

#[tokio::test]
async fn rust_waits_for_a_job_detaches_and_sends_a_key() {
    let site = Deployment::new();
    let server = site.server("");
    let name = site.folder.path().file_name().unwrap().to_str().unwrap();
    let remote = onefold_tests::app("durable").unwrap().name(name.to_owned()).remote(&server.url()).unwrap();
    assert_eq!(remote.call::<u128>("t.largest", json!({})).await.unwrap(), u128::MAX);

    let id = remote.request("t.once", json!({ "label": "a", "gated": true })).start_job().await.unwrap();
    site.sees("start a");
    assert_eq!(job(&server, &id)["status"], "running");
    site.open_gate("a");

    let charge = || remote.request("t.charge", json!({ "label": "b" }));
    for _ in 0..2 {
        charge().with_idempotency_key("k").call::<Value>().await.unwrap();
    }
    assert_eq!(site.count("start b"), 1);
    let error = charge().start_job().await.unwrap_err();
    assert!(error.code() == Code::InvalidInput && error.message().contains("is not a job"), "{error}");
    assert_eq!(site.count("start b"), 1);
}
