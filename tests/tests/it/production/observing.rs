use serde_json::{Value, json};

use super::{logs, mcp};
use crate::process::Server;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

#[test]
fn by_default_only_failures_are_logged_each_on_one_line() {
    let server = Server::start("guarded", &[]);
    server.get("/hello");
    server.get("/hello?a%0Aforged%1B=1");
    let response = server.get("/broken");
    assert!(!response.text().contains("secret"));
    logs(&server, "cannot reach the database: the secret is 42");
    let log = server.log();
    assert!(log.lines().count() == 2 && !log.contains('\u{1b}'), "{log}");
}

#[test]
fn a_json_line_has_the_request_id_and_the_trace() {
    let server = Server::start("guarded", &["--log-format", "json", "--log-level", "info"]);
    let traceparent = format!("00-{TRACE}-00f067aa0ba902b7-01");
    let response = server.send("GET /hello", &[("x-request-id", "abc-1"), ("traceparent", &traceparent)], "");
    assert_eq!(response.header("x-request-id"), "abc-1");
    mcp(
        &server,
        &[("x-request-id", "abc-2"), ("traceparent", &traceparent)],
        "tools/call",
        json!({ "name": "notes_hello" }),
    );
    // Version 00 has no fifth field.
    server.send("GET /panic", &[("x-request-id", "abc-3"), ("traceparent", &format!("{traceparent}-00"))], "");
    logs(&server, "abc-3");
    assert!(server.log().lines().all(|line| !(line.contains("abc-3") && line.contains(TRACE))), "{}", server.log());
    assert!(server.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{}", server.log());
    for (id, surface) in [("abc-1", "http"), ("abc-2", "mcp")] {
        let line: Value = serde_json::from_str(server.log().lines().find(|line| line.contains(id)).unwrap()).unwrap();
        let fields = ["capability", "surface", "outcome", "caller", "request_id", "trace_id"]
            .map(|field| line[field].as_str().unwrap());
        assert_eq!(fields, ["notes.hello", surface, "ok", "local", id, TRACE]);
    }
    assert_eq!(server.send("GET /hello", &[("x-request-id", "not \"plain\"")], "").header("x-request-id").len(), 16);
}

#[test]
fn metrics_count_calls_under_labels_that_no_request_can_add_to() {
    let server = Server::start("guarded", &[]);
    for path in ["/hello", "/hello", "/hello?made-up=1", "/made-up"] {
        server.get(path);
    }
    mcp(&server, &[], "tools/call", json!({ "name": "notes_hello" }));
    mcp(&server, &[], "tools/call", json!({ "name": "made-up" }));
    let metrics = server.get("/metrics");
    for line in [
        r#"onefold_calls_total{capability="notes.hello",surface="http",outcome="ok"} 2"#,
        r#"onefold_calls_total{capability="notes.hello",surface="http",outcome="invalid_input"} 1"#,
        r#"onefold_calls_total{capability="notes.hello",surface="mcp",outcome="ok"} 1"#,
        r#"onefold_call_duration_seconds_bucket{capability="notes.hello",surface="http",le="+Inf"} 3"#,
        r#"onefold_http_refusals_total{code="not_found"} 1"#,
    ] {
        assert!(metrics.text().lines().any(|found| found == line), "no {line} in {}", metrics.text());
    }
    assert!(!metrics.text().contains("made-up"));
}
