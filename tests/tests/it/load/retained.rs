//! What unfinished bodies, sessions and subscriptions hold is small, and limited.

use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;
use std::thread::JoinHandle;

use serde_json::{Value, json};

use super::{ADA, BOB, junk, rpc, usage, with_two_callers};
use crate::mcp::wire::{
    ACCEPT, Lines, Process, Stream, failure, legacy, messages, modern, notification, open_session, post, tool,
};
use crate::process::{Server, eventually, test_app};
use crate::production::{begin, begin_with, logs, rest_of};

const BODY: usize = 1 << 20;

/// Sends all but the last two bytes of a body, from a thread that ends when the server has taken them.
fn unfinished(server: &Server, is_chunked: bool) -> JoinHandle<TcpStream> {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let framing = match is_chunked {
        true => format!("transfer-encoding: chunked\r\n\r\n{BODY:x}\r\n"),
        false => format!("content-length: {BODY}\r\n\r\n"),
    };
    let head = "POST /take HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer one\r\nconnection: close\r\ncontent-type: application/json";
    stream.write_all(format!("{head}\r\n{framing}").as_bytes()).unwrap();
    std::thread::spawn(move || {
        stream.write_all(&vec![b' '; BODY - 2]).unwrap();
        stream
    })
}

#[test]
fn unfinished_bodies_share_max_buffered_and_leave_room_for_others() {
    for is_chunked in [false, true] {
        let flags = ["--max-body", "1MiB", "--max-buffered", "6MiB", "--max-calls", "8", "--body-timeout", "10min"];
        let server = with_two_callers("measured", &flags);
        let before = usage(&server).now;
        let senders: Vec<_> = (0..40).map(|_| unfinished(&server, is_chunked)).collect();
        eventually("the first bodies are read", || usage(&server).now > before + 4 * BODY);

        let padded = |size: usize| " ".repeat(size - 2) + "{}";
        for (caller, size) in [(BOB, BODY), (ADA, 100_000), (ADA, 2)] {
            assert_eq!(server.send("POST /take", &[caller], padded(size)).status, 200);
        }
        // Each waiting body gets its turn.
        let finish = |sender: JoinHandle<TcpStream>| {
            std::thread::spawn(move || {
                let mut stream = sender.join().unwrap();
                stream.write_all(if is_chunked { b"{}\r\n0\r\n\r\n" } else { b"{}" }).unwrap();
                rest_of(stream)
            })
        };
        let responses: Vec<_> = senders.into_iter().map(finish).collect();
        assert!(responses.into_iter().all(|response| response.join().unwrap().starts_with("HTTP/1.1 200")));
        // A body of unknown length grows by doubling, and each connection has a buffer of its own.
        let peak = usage(&server).peak - before;
        assert!(peak < 20 * BODY, "{peak}");
    }
}

#[test]
fn a_body_that_never_gets_its_turn_gets_503() {
    let server = with_two_callers("guarded", &["--max-body", "1MiB", "--max-buffered", "1MiB", "--body-timeout", "3s"]);
    let body = format!("{}{{}}", " ".repeat(900_000));
    let _running = begin_with(&server, "POST /held/command", "authorization: Bearer one", &body);
    logs(&server, "command began");
    let refused = server.send("POST /notes", &[ADA], &body);
    assert!(refused.status == 503 && refused.text().contains("`--max-buffered`"), "{}", refused.text());
    assert_eq!(refused.header("retry-after"), "1");
}

#[test]
fn a_high_max_body_does_not_make_a_caller_s_bodies_take_turns() {
    let (server, body) = (Server::start("guarded", &["--max-body", "1GiB"]), format!("{:20000}", "{}"));
    let _running = [(); 3].map(|()| begin(&server, "POST /held/command", &body));
    eventually("all three run", || server.log().matches("command began").count() == 3);
}

#[test]
fn a_response_that_repeats_a_long_id_counts_until_it_is_sent() {
    let server = Server::start("measured", &["--max-body", "32MiB", "--body-timeout", "5s"]);
    // Too large for the kernel's buffers.
    let ping = json!({ "jsonrpc": "2.0", "id": "i".repeat(24 << 20), "method": "ping" }).to_string();
    let unread = begin_with(&server, "POST /mcp", "accept: application/json, text/event-stream", &ping);
    unread.peek(&mut [0]).unwrap();
    let mut second = TcpStream::connect(&server.address).unwrap();
    write!(
        second,
        "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
        ping.len()
    )
    .unwrap();
    assert!(rest_of(second).starts_with("HTTP/1.1 503"));
}

#[test]
fn on_stdio_a_cancelled_command_counts_until_it_ends() {
    let mut command = test_app("guarded");
    let mut process =
        Process::of(command.args(["mcp", "--max-body", "100kB", "--max-buffered", "0"]).stderr(Stdio::piped()));
    let events = Lines::of(process.child.stderr.take().unwrap());
    for id in 1..=3 {
        let call = modern(id, "tools/call", tool("held_command", json!({ "millis": 3000 })));
        process.send(call.to_string().replacen('{', &format!("{{{}", " ".repeat(80_000)), 1));
        process.send(notification("cancelled", json!({ "requestId": id })));
    }
    let events = std::iter::from_fn(|| events.line()).filter(|line| line.ends_with("began") || line.ends_with("ended"));
    assert_eq!(
        events.take(3).collect::<Vec<_>>(),
        ["began", "began", "ended"].map(|it| format!("event: command {it}"))
    );
}

#[test]
fn calls_that_wait_for_an_answer_are_limited() {
    let server = Server::start("measured", &["--sessions", "--max-subscriptions", "4"]);
    let session = open_session(&server, &[]);
    let ask =
        |id| Stream::open(&server, &[("mcp-session-id", &session)], &legacy(id, "tools/call", tool("ask", json!({}))));
    let first_events = [1, 2, 3, 4].map(|id| ask(id).events.event().unwrap());
    assert!(first_events[..3].iter().all(|event| event["method"] == "elicitation/create"));
    assert_eq!(failure(&first_events[3])["reason"], "too_many_subscriptions");
}

#[test]
fn a_session_keeps_nothing_of_a_large_initialize_or_of_its_responses() {
    let server = Server::start("measured", &["--sessions"]);
    let client = json!({ "name": "n".repeat(200_000), "version": "1" });
    let capabilities = format!(r#"{{"experimental":{{"a":{{"b":{}}}}}}}"#, junk(200_000));
    let hello = rpc(
        "initialize",
        &format!(r#"{{"protocolVersion":"2025-11-25","clientInfo":{client},"capabilities":{capabilities}}}"#),
    );
    let before = usage(&server).now;
    let [session, ..] = [(); 20].map(|()| open_session(&server, &[]));
    let with_small = usage(&server).now;
    let ping = json!({ "jsonrpc": "2.0", "id": "i".repeat(200_000), "method": "ping" });
    for _ in 0..20 {
        assert_ne!(server.send("POST /mcp", &[ACCEPT], &hello).header("mcp-session-id"), "");
        assert_eq!(messages(&post(&server, &[("mcp-session-id", &session)], &ping))[0]["id"], ping["id"]);
    }
    assert!(with_small - before < 20 * (200 << 10), "the manual gives 200 KiB a session");
    eventually("they hold no more than small ones", || usage(&server).now < 2 * with_small - before + 20 * 4096);
}

fn listen(id: u64, uris: usize, uri_bytes: usize) -> Value {
    let uris: Vec<_> = (0..uris).map(|n| format!("item://{n:0width$}", width = uri_bytes - "item://".len())).collect();
    modern(id, "subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": uris } }))
}

#[test]
fn a_subscription_keeps_one_copy_of_its_uris() {
    let (server, request) = (Server::start("measured", &[]), listen(1, 1024, 2048));
    let (before, size) = (usage(&server).now, request.to_string().len());
    let open = |_| {
        let stream = Stream::open(&server, &[], &request);
        assert_eq!(stream.events.event().unwrap()["params"]["notifications"], request["params"]["notifications"]);
        stream
    };
    let mut streams = vec![open(0)];
    assert!(usage(&server).peak < before + 8 * size, "{:?}", usage(&server));
    streams.extend((1..5).map(open));
    eventually("each stream holds little more than its URIs", || usage(&server).now < before + 5 * size * 3 / 2);
    drop(streams);
    eventually("nothing is left", || usage(&server).now < before + size);
}

#[test]
fn subscriptions_are_limited_by_number_and_size_and_one_caller_cannot_take_all() {
    let server = with_two_callers("measured", &["--max-subscriptions", "4", "--sessions"]);
    let open = |caller, request: &Value| {
        let stream = Stream::open(&server, &[caller], request);
        stream.events.line().unwrap().contains("200").then_some(stream)
    };
    let (small, large) = (listen(1, 1, 20), listen(1, 6, 2000));
    let held = [open(ADA, &large).unwrap(), open(ADA, &small).unwrap()];
    let refused = post(&server, &[ADA], &small);
    assert_eq!((refused.status, &refused.json()["reason"]), (503, &json!("too_many_subscriptions")));
    let session = open_session(&server, &[ADA]);
    let subscribe = || {
        let request = legacy(2, "resources/subscribe", json!({ "uri": "item://a" }));
        messages(&post(&server, &[ADA, ("mcp-session-id", &session)], &request)).pop().unwrap()
    };
    assert_eq!(subscribe()["error"]["data"]["reason"], "too_many_subscriptions");
    assert!(open(BOB, &large).is_none() && open(BOB, &small).is_some());
    drop(held);
    eventually("there is room again", || subscribe()["result"] == json!({}));
}

#[test]
fn on_stdio_subscriptions_are_limited_and_never_stop_the_input() {
    for (flags, limit) in [(["--max-subscriptions", "3"], 3), (["--max-calls", "2"], 5000)] {
        let mut process = Process::of(test_app("measured").arg("mcp").args(flags));
        let mut responses = (10_000..).map(|id| process.exchange(listen(id, 1, 20))).enumerate();
        let (opened, refusal) = responses.find(|(_, response)| response["error"].is_object()).unwrap();
        assert_eq!((opened, &refusal["error"]["data"]["reason"]), (limit, &json!("too_many_subscriptions")));
        assert_eq!(process.call("take", json!({}))["result"]["isError"], false);
    }
}
