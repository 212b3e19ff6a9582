use serde_json::{Value, json};

use super::mcp::task_request;
use super::{Deployment, id_of};
use crate::process::{Response, Server};

/// Each token is its name, repeated.
const TOKENS: [(&str, &str, &str); 5] = [
    ("ada", "ada", "t:*"),
    ("ada", "narrow", "other"),
    ("bob", "bob", "*"),
    ("local", "local", "*"),
    ("mallory", "mallory", "*"),
];

fn secured(site: &Deployment, flags: &str) -> Server {
    let lines = TOKENS.map(|(caller, token, scope)| format!("{caller} {} {scope}", token.repeat(12)));
    Server::of(site.command(&format!("serve {flags}")).env("ONEFOLD_TOKENS", lines.join("\n")))
}

fn bearer(token: &str) -> String {
    format!("Bearer {}", token.repeat(12))
}

fn send(server: &Server, token: &str, line: &str, body: &str) -> Response {
    server.send(line, &[("authorization", &bearer(token))], body)
}

#[test]
fn nobody_can_read_list_answer_or_cancel_the_job_of_another() {
    let site = Deployment::new();
    let server = secured(&site, "");
    let id = id_of(&send(&server, "ada", "POST /wipe", "{}"));
    let read = || send(&server, "ada", &format!("GET /jobs/{id}?wait=40s"), "").json();
    let before = read();
    for (token, status) in [("bob", 404), ("local", 404), ("narrow", 403)] {
        assert_eq!(send(&server, token, &format!("GET /jobs/{id}"), "").status, status);
        assert_eq!(send(&server, token, &format!("POST /jobs/{id}/cancel"), "").status, status);
        assert_eq!(
            send(&server, token, &format!("POST /jobs/{id}/answer"), r#"{"answers":{"first":null}}"#).status,
            status
        );
        assert_eq!(send(&server, token, "GET /jobs", "").json()["items"], json!([]));
        for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
            let params = json!({ "taskId": id, "inputResponses": { "first": { "action": "decline" } } });
            let response = task_request(&server, &[("authorization", &bearer(token))], method, params);
            assert_eq!(response["error"]["code"], if status == 404 { -32602 } else { 403 }, "{response}");
        }
    }
    assert_eq!(server.get(&format!("/jobs/{id}")).status, 404);
    assert_eq!(site.run(&format!("jobs get {id}")).status.code(), Some(3));
    assert_eq!((&before["status"], &read()), (&json!("input_required"), &before));
}

#[test]
fn a_job_runs_as_its_caller_and_no_token_is_stored() {
    let site = Deployment::on_sqlite();
    let server = secured(&site, "--workers 0");
    assert_eq!(send(&server, "narrow", "POST /once", r#"{"label":"a"}"#).status, 403);
    let ids = ["ada", "mallory"].map(|token| id_of(&send(&server, token, "POST /once", r#"{"label":"stored-label"}"#)));
    let files = site.folder.path().read_dir().unwrap().flat_map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let stored = String::from_utf8_lossy(&Vec::from_iter(files)).into_owned();
    assert!(stored.contains("stored-label") && !stored.contains("adaada"));

    let _worker = site.worker("");
    let read = |token, id: &str| send(&server, token, &format!("GET /jobs/{id}?wait=40s"), "").json();
    assert_eq!(read("ada", &ids[0])["result"]["caller"], "ada");
    assert_eq!(read("mallory", &ids[1])["error"]["message"], "middleware saw the job's caller");
}

#[test]
fn the_anonymous_caller_of_a_public_job_can_follow_it_and_gets_no_list() {
    let site = Deployment::new();
    let server = secured(&site, "");
    let id = super::start(&server, "/brief", json!({ "label": "a" }));
    assert_eq!(super::settled(&server, &id)["result"]["caller"], "anonymous");
    assert_eq!([server.get("/jobs").status, server.post("/once", json!({ "label": "a" })).status], [401; 2]);
}

#[test]
fn a_key_belongs_to_one_caller() {
    let site = Deployment::new();
    let server = secured(&site, "");
    let charge = |token| -> Value {
        let headers = [("authorization", &*bearer(token)), ("idempotency-key", "k")];
        server.send("POST /charge", &headers, r#"{"label":"a"}"#).json()
    };
    assert_eq!(["ada", "bob", "ada"].map(|token| charge(token)["starts"].clone()), [1, 2, 1]);
    assert_eq!(charge("narrow")["code"], "forbidden");
}

#[test]
fn a_read_only_server_neither_runs_nor_changes_a_command() {
    let site = Deployment::new();
    let id = super::printed(site.run("once a --detach"));
    let server = site.server("--read-only");
    assert_eq!(super::settled(&server, &id_of(&server.get("/largest")))["status"], "succeeded");
    assert_eq!(server.post(&format!("/jobs/{id}/cancel"), json!({})).status, 404);
    assert_eq!(task_request(&server, &[], "tasks/cancel", json!({ "taskId": id }))["error"]["code"], 403);
    assert_eq!(super::job(&server, &id)["status"], "queued");
}

#[test]
fn one_caller_cannot_take_the_whole_queue() {
    let site = Deployment::new();
    let server = secured(&site, "--workers 0 --max-queued-jobs 64");
    let accepted =
        |token| (0..).take_while(|_| send(&server, token, "POST /once", r#"{"label":"a"}"#).status == 202).count();
    assert_eq!(["bob", "ada"].map(accepted), [62, 2]);
}
