use serde_json::{Value, json};

use super::{Deployment, complaint, id_of, printed, settled};
use crate::mcp::wire::{failure, request};
use crate::process::{Response, Server, eventually};
use crate::production::begin_with;

fn send(server: &Server, path: &str, key: &str, input: &Value) -> Response {
    server.send(&format!("POST {path}"), &[("idempotency-key", key)], input.to_string())
}

fn race(servers: &[Server; 2], path: &str, input: &Value) -> Vec<Response> {
    std::thread::scope(|scope| {
        let racers: Vec<_> = (0..32).map(|n| scope.spawn(move || send(&servers[n % 2], path, "k", input))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn racing_requests_on_two_replicas_run_a_command_once() {
    let site = Deployment::new();
    let servers = [0, 1].map(|_| site.server(""));
    let responses = race(&servers, "/charge", &json!({ "label": "a", "millis": 50 }));
    let (answered, refused): (Vec<_>, Vec<_>) = responses.iter().partition(|response| response.status == 201);
    assert!(!answered.is_empty() && answered.iter().all(|response| response.body == answered[0].body));
    assert!(refused.iter().all(|it| it.status == 409 && it.json()["reason"] == "in_progress"), "{refused:?}");
    assert_eq!(site.count("start a"), 1);
}

#[test]
fn racing_requests_on_two_replicas_start_one_job() {
    let site = Deployment::new();
    let servers = [0, 1].map(|_| site.server(""));
    let ids: Vec<_> = race(&servers, "/once", &json!({ "label": "a" })).iter().map(id_of).collect();
    assert_eq!(ids, vec![ids[0].clone(); 32]);
    let ended = settled(&servers[0], &ids[0]);
    assert_eq!(send(&servers[1], "/once", "k", &json!({ "label": "a" })).json(), ended);
    assert_eq!(send(&servers[1], "/once", "k", &json!({ "label": "b" })).status, 422);
    assert_eq!(site.count("start a"), 1);
}

#[test]
fn a_key_gives_the_first_answer_on_every_surface() {
    let site = Deployment::new();
    let server = site.server("");
    for (name, starts) in [("charge", 1), ("once", 2)] {
        let first: Value =
            printed(site.run(&format!("{name} a --millis 1 --idempotency-key k --json"))).parse().unwrap();
        let call = |arguments| {
            let meta = json!({ "dev.onefold/idempotency-key": "k" });
            request(
                &server,
                "tools/call",
                json!({ "name": format!("t_{name}"), "arguments": arguments, "_meta": meta }),
            )
        };
        assert_eq!(call(json!({ "millis": 1, "label": "a" }))["result"]["structuredContent"], first);
        for key in ["k", "\"k\""] {
            let again = send(&server, &format!("/{name}"), key, &json!({ "label": "a", "millis": 1 })).json();
            assert_eq!(again.get("result").unwrap_or(&again), &first);
        }
        assert_eq!(site.count("start a"), starts, "a key belongs to one capability");

        let reused = failure(&call(json!({ "label": "b" })));
        assert_eq!([&reused["code"], &reused["reason"]], ["invalid_input", "idempotency_key_reused"]);
        assert_eq!(complaint(site.run(&format!("{name} b --idempotency-key k"))).0, 2);
    }
}

#[test]
fn a_retry_gets_the_status_and_the_headers_and_a_call_without_a_key_runs() {
    let site = Deployment::new();
    let (server, input) = (site.server(""), json!({ "label": "a" }));
    let [first, second] = [0, 1].map(|_| send(&server, "/charge", "k", &input));
    assert_eq!((second.status, second.header("x-receipt")), (201, first.header("x-request-id")));
    assert_eq!(server.post("/charge", input.clone()).json()["starts"], 2);
    let other_tenant = [("idempotency-key", "k"), ("x-tenant", "b")];
    assert_eq!(server.send("POST /charge", &other_tenant, input.to_string()).json()["starts"], 3);
    for key in ["", "a\tb", &"k".repeat(256)] {
        assert_eq!(send(&server, "/charge", key, &input).status, 400);
    }
    assert_eq!(send(&server, "/again", "", &input).status, 202, "a capability without the option ignores the header");
}

#[test]
fn a_failure_is_kept_until_the_key_expires_unless_a_retry_is_safe() {
    let site = Deployment::new();
    let server = site.server("");
    let fail = |code| send(&server, "/fail", code, &json!({ "label": code, "code": code, "times": 1 })).status;
    assert_eq!(["unavailable"; 2].map(fail), [503, 503]);
    let safe = json!({ "label": "safe", "code": "unavailable", "times": 1 });
    assert_eq!([0; 3].map(|_| send(&server, "/fail-safely", "k", &safe).status), [503, 200, 200]);
    assert_eq!([site.count("start unavailable"), site.count("start safe")], [1, 2]);
    assert_eq!(["internal", "internal", "refused", "refused"].map(fail), [500, 500, 409, 409]);
    eventually("the key has expired", || fail("refused") == 200);
}

#[test]
fn a_command_whose_caller_has_gone_is_kept_and_one_whose_server_died_is_not_run_again() {
    let site = Deployment::new();
    let [doomed, server] = [0, 1].map(|_| site.server("--job-lease 2s"));
    let input = |label| json!({ "label": label, "gated": true });
    let retry = |label| send(&server, "/charge", label, &input(label)).json();
    for (label, first) in [("left", &server), ("died", &doomed)] {
        let _dropped =
            begin_with(first, "POST /charge", &format!("idempotency-key: {label}"), &input(label).to_string());
        site.sees(&format!("start {label}"));
    }
    drop(doomed);
    eventually("its lease has ended", || retry("died")["reason"] == "outcome_unknown");
    assert_eq!(retry("left")["reason"], "in_progress", "a live server renews the lease");
    site.open_gate("left");
    eventually("it has ended", || retry("left")["label"] == "left");
    assert_eq!([site.count("start left"), site.count("start died")], [1, 1]);
}

#[test]
fn a_retry_with_the_key_brings_the_answers_to_the_same_job() {
    let site = Deployment::new();
    assert_eq!(complaint(site.run("wipe --idempotency-key k")).0, 2);
    assert_eq!(complaint(site.run(r#"wipe --idempotency-key k --answer first={"sure":3}"#)).0, 2);
    let answers = r#"--answer first={"sure":true} --answer second={"sure":true}"#;
    assert_eq!(printed(site.run(&format!("wipe --idempotency-key k {answers}"))), "wiped");
    assert_eq!(printed(site.run("jobs list --json")).matches("t.wipe").count(), 1);
}

#[test]
fn the_deadline_still_signals_a_keyed_command_whose_caller_has_gone() {
    let site = Deployment::new();
    let server = site.server("--timeout 2s");
    let connection = begin_with(&server, "POST /charge", "idempotency-key: k", r#"{"label":"a","gated":true}"#);
    site.sees("start a");
    drop(connection);
    site.sees("cancelled a");
}
