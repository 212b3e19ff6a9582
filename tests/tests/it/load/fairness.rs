//! One caller leaves room for another, and the rate limit counts every request that costs work.

use serde_json::json;

use super::{ADA, BOB, junk, rpc, with_two_callers};
use crate::mcp::wire::{ACCEPT, Process, initialize, legacy, open_session, post};
use crate::process::{Server, eventually, test_app};
use crate::production::begin_with;

#[test]
fn a_lone_caller_gets_nearly_all_slots_and_another_caller_still_gets_one() {
    let server = with_two_callers("guarded", &["--max-calls", "64"]);
    let _held: Vec<_> =
        (0..80).map(|_| begin_with(&server, "POST /held/command", "authorization: Bearer one", "{}")).collect();
    eventually("every command runs or is rejected", || {
        let log = server.log();
        (log.matches("command began").count(), log.matches("unavailable").count()) == (61, 19)
    });
    assert_eq!(server.send("GET /notes", &[ADA], "").json()["reason"], "overloaded");
    assert_eq!(server.send("GET /notes", &[BOB], "").status, 200);
}

#[test]
fn callers_without_tokens_are_told_apart_by_address() {
    let server = Server::start("guarded", &["--max-calls", "4"]);
    let _held: Vec<_> = (0..4).map(|_| begin_with(&server, "GET /held/query", "accept: */*", "")).collect();
    eventually("one is rejected", || server.log().contains("unavailable"));
    let from_elsewhere = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.2:0".parse().unwrap()).unwrap();
        socket.connect(server.address.parse().unwrap()).await.unwrap().into_std().unwrap()
    });
    from_elsewhere.set_nonblocking(false).unwrap();
    std::io::Write::write_all(
        &mut &from_elsewhere,
        b"GET /hello HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n",
    )
    .unwrap();
    assert!(crate::production::rest_of(from_elsewhere).starts_with("HTTP/1.1 200"));
}

#[test]
fn one_caller_cannot_open_every_session() {
    let server = with_two_callers("guarded", &["--sessions", "--max-sessions", "20"]);
    let opened =
        std::iter::repeat_with(|| post(&server, &[ADA], &initialize()).status).position(|status| status == 503);
    assert_eq!(opened, Some(19));
    assert_ne!(open_session(&server, &[BOB]), "");
}

#[test]
fn a_large_request_counts_as_one_call_whatever_it_asks_for() {
    let padded = |method, params: &str| rpc(method, params) + &" ".repeat(20_000);
    for (line, body) in [
        ("POST /mcp", rpc("ping", &format!(r#"{{"_meta":{{"junk":{}}}}}"#, junk(20_000)))),
        ("POST /mcp", padded("tools/call", r#"{"name":"take"}"#)),
        ("POST /mcp", padded("tools/call", r#"{"name":"take","requestState":"forged"}"#)),
        ("POST /mcp", padded("ping", "not JSON")),
        ("POST /take", format!("{:20000}", "{}")),
        ("POST /take?wrong=place", format!("{:20000}", "{}")),
    ] {
        let server = with_two_callers("measured", &["--rate-limit", "2/h"]);
        let is_limited = |caller| server.send(line, &[ACCEPT, caller], &body).text().contains("rate_limited");
        assert_eq!([ADA, ADA, ADA, BOB].map(is_limited), [false, false, true, false], "{line} {body:.80}");
    }
    let mut process = Process::of(test_app("measured").args(["mcp", "--rate-limit", "2/h"]));
    let ping = legacy(1, "ping", json!({ "padding": "p".repeat(20_000) }));
    let codes = [(); 3].map(|()| process.exchange(&ping)["error"]["data"]["code"].take());
    assert_eq!(codes, [json!(null), json!(null), json!("rate_limited")]);
}

#[test]
fn small_requests_that_are_not_calls_have_an_allowance_of_their_own() {
    for (method, params) in [("ping", "{}"), ("tools/list", "{}"), ("tools/call", r#"{"name":"unknown"}"#)] {
        let server = Server::start("measured", &["--rate-limit", "1/h"]);
        let mut process = Process::of(test_app("measured").args(["mcp", "--rate-limit", "1/h"]));
        let transports: [&mut dyn FnMut(String) -> String; 2] =
            [&mut |message| server.send("POST /mcp", &[ACCEPT], message).text().into(), &mut |message| {
                process.exchange(message).to_string()
            }];
        for send in transports {
            assert_eq!((0..20).position(|_| send(rpc(method, params)).contains("rate_limited")), Some(8), "{method}");
            assert!(send(rpc("tools/call", r#"{"name":"take"}"#)).contains("taken"));
        }
    }
}
