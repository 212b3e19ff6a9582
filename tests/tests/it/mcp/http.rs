//! Streamable HTTP: stateless unless asked, and bounded when it keeps sessions.

use serde_json::{Value, json};

use super::wire::*;
use crate::process::{Server, eventually};

#[test]
fn by_default_nothing_is_kept_and_nothing_that_needs_keeping_is_offered() {
    let server = Server::start("protocol", &["--max-sessions", "1"]);
    for _ in 0..1000 {
        let response = post(&server, &[], &initialize());
        assert_eq!((response.status, response.header("mcp-session-id")), (200, ""));
    }
    let offered = json!({ "completions": {}, "prompts": {}, "resources": {}, "tools": {} });
    assert_eq!(post(&server, &[], &initialize()).json()["result"]["capabilities"], offered);
    for (method, params) in
        [("resources/subscribe", json!({ "uri": "shop://journal" })), ("logging/setLevel", json!({ "level": "info" }))]
    {
        let refusal = post(&server, &[("mcp-session-id", "made-up")], &legacy(1, method, params)).json();
        assert!(refusal["error"]["message"].as_str().unwrap().contains("`--sessions`"), "{refusal}");
    }
    for method in ["GET /mcp", "DELETE /mcp"] {
        assert_eq!(server.send(method, &[ACCEPT], "").status, 405);
    }
    let sum = post(&server, &[], &legacy(1, "tools/call", tool("add", json!({ "a": 1, "b": 2 })))).json();
    assert_eq!(sum["result"]["structuredContent"], json!({ "sum": 3 }));
}

#[test]
fn sessions_are_bounded_in_number_and_end_by_request_or_idleness() {
    let server = Server::start("protocol", &["--sessions", "--max-sessions", "2"]);
    let [first, _second] = [(); 2].map(|()| open_session(&server, &[]));
    let refusal = post(&server, &[], &initialize());
    assert_eq!((refusal.status, refusal.header("retry-after")), (503, "10"));
    assert_eq!(request(&server, "tools/call", tool("measure", json!({})))["result"]["isError"], false);
    assert_eq!(server.send("DELETE /mcp", &[("mcp-session-id", &first)], "").status, 204);
    eventually("the seat is free", || post(&server, &[], &initialize()).status == 200);
    assert_eq!(post(&server, &[("mcp-session-id", &first)], &legacy(1, "ping", json!({}))).status, 404);

    let server = Server::start("protocol", &["--sessions", "--max-sessions", "1", "--session-timeout", "100ms"]);
    assert_eq!(post(&server, &[], &initialize()).status, 200);
    eventually("the idle session ends", || post(&server, &[], &initialize()).status == 200);
}

#[test]
fn a_session_carries_notices_on_a_stream_that_ends_when_the_server_stops() {
    let mut server = Server::start("protocol", &["--sessions", "--drain-timeout", "1h"]);
    let session = open_session(&server, &[]);
    let session = [("mcp-session-id", &*session)];
    let stream = Stream::open(&server, &session, &Value::Null);
    assert_eq!(stream.events.line().unwrap(), "HTTP/1.1 200 OK");
    post(&server, &session, &legacy(1, "resources/subscribe", json!({ "uri": "shop://journal" })));
    server.post("/notes", json!({ "text": "oiled" }));
    assert_eq!(stream.events.event(), Some(notification("resources/updated", json!({ "uri": "shop://journal" }))));
    server.terminate();
    assert_eq!(stream.events.event(), None);
    assert!(server.wait().success());
}

#[test]
fn a_disconnect_reaches_each_kind_of_handler() {
    for fast_path in ["--short-lane=true", "--short-lane=false"] {
        let server = Server::start("protocol", &[fast_path]);
        for name in ["wait", "block", "glue"] {
            let stream = Stream::open(&server, &[], &modern(1, "tools/call", tool(name, json!({ "label": name }))));
            journal_has(&format!("{name} began"), |params| request(&server, "tools/call", params));
            drop(stream);
            journal_has(&format!("{name} ended"), |params| request(&server, "tools/call", params));
        }
    }
}

#[test]
fn integers_past_64_bits_keep_every_digit_in_json_and_in_a_stream() {
    let server = Server::start("protocol", &["--sessions", "--short-lane=false"]);
    let (session, call) = (open_session(&server, &[]), tool("next", json!({ "number": 77 })));
    for (message, extra) in [
        (modern(1, "tools/call", call.clone()), None),
        (legacy(1, "tools/call", call), Some(("mcp-session-id", &*session))),
    ] {
        let body = message.to_string().replace("77", &(u128::MAX - 1).to_string());
        let response = server.send("POST /mcp", &[&headers_for(&message), extra.as_slice()].concat(), body);
        assert!(
            response.text().contains(&format!(r#""structuredContent":{{"result":{}}}"#, u128::MAX)),
            "{}",
            response.text()
        );
    }
}

#[test]
fn headers_that_contradict_the_body_are_refused() {
    let server = Server::start("protocol", &[]);
    let branch = modern(1, "tools/call", tool("branch", json!({ "branch": "north" })));
    let add = modern(1, "tools/call", tool("add", json!({ "a": 1, "b": 2 })));
    assert_eq!(post(&server, &[("mcp-param-branch", "north")], &branch).status, 200);
    for refusal in [
        post(&server, &[("mcp-param-branch", "south")], &branch),
        post(&server, &[], &branch),
        server.send("POST /mcp", &headers_for(&branch), add.to_string()),
    ] {
        assert_eq!((refusal.status, &refusal.json()["error"]["code"]), (400, &json!(-32020)));
    }
}

#[test]
fn the_guards_of_the_server_stand_before_mcp() {
    let server = Server::start("protocol", &["--max-body", "1KiB", "--allow-host", "plans.example"]);
    let ping = legacy(1, "ping", json!({}));
    for (header, status) in [
        (("host", "plans.example"), 200),
        (("host", "other.example"), 403),
        (("origin", "https://other.example"), 403),
        (("content-type", "text/plain"), 415),
    ] {
        assert_eq!(post(&server, &[header], &ping).status, status, "{header:?}");
    }
    assert_eq!(post(&server, &[], &legacy(1, "ping", json!({ "padding": "x".repeat(2000) }))).status, 413);
    let broken = server.send("POST /mcp", &[ACCEPT], "{");
    assert_eq!((broken.status, &broken.json()["error"]["code"]), (400, &json!(-32700)));
}
