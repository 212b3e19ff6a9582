use std::net::TcpStream;

use serde_json::json;

use super::{begin, logs, rest_of};
use crate::process::{Server, eventually};

#[test]
fn a_disconnect_drops_a_query_and_only_tells_a_command() {
    let server = Server::start("guarded", &[]);
    let streams = [begin(&server, "GET /held/query", ""), begin(&server, "POST /held/command", r#"{"millis":50}"#)];
    logs(&server, "query began");
    logs(&server, "command began");
    drop(streams);
    for event in ["query left", "command told", "command ended", r#"outcome="cancelled""#] {
        logs(&server, event);
    }
}

#[test]
fn a_command_outlives_its_own_timeout() {
    let server = Server::start("guarded", &["--timeout", "50ms"]);
    let late = server.post("/held/command", json!({ "millis": 50 }));
    assert!(late.status == 504 && late.text().contains("may still take effect"), "{}", late.text());
    logs(&server, "command ended");
    assert_eq!(server.get("/held/query").status, 504);
    logs(&server, "query left");
}

#[test]
fn a_plain_function_keeps_its_slot_until_it_returns() {
    let server = Server::start("guarded", &["--max-calls", "1"]);
    assert_eq!(server.post("/held/plain", json!({ "millis": 600_000 })).status, 504);
    assert_eq!(server.get("/hello").status, 503);

    let server = Server::start("guarded", &["--max-calls", "1"]);
    assert_eq!(server.post("/held/plain", json!({ "millis": 0 })).status, 504);
    eventually("the slot is free", || server.get("/hello").status == 200);
}

#[test]
fn sigterm_closes_idle_streams_drains_calls_and_exits_0() {
    let mut server = Server::start("guarded", &["--drain-timeout", "10min", "--header-timeout", "10min"]);
    let idle = TcpStream::connect(&server.address).unwrap();
    let stream = super::listen(&server);
    let (slow, abandoned) = (
        begin(&server, "POST /held/slow", r#"{"millis":500}"#),
        begin(&server, "POST /held/command", r#"{"millis":800}"#),
    );
    logs(&server, "slow began");
    logs(&server, "command began");
    drop(abandoned);
    server.terminate();
    assert!(rest_of(slow).ends_with("\r\n500"));
    assert!(rest_of(stream).contains("text/event-stream"));
    assert_eq!(rest_of(idle), "");
    assert!(server.wait().success());
    logs(&server, "command ended");
}

#[test]
fn the_drain_has_a_deadline() {
    let mut server = Server::start("guarded", &["--drain-timeout", "100ms"]);
    assert_eq!(server.post("/held/plain", json!({ "millis": 600_000 })).status, 504);
    server.terminate();
    assert!(server.wait().success());
    logs(&server, "`--drain-timeout`");
}
