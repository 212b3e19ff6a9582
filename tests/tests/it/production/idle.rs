use std::io::Write;
use std::net::TcpStream;

use super::{begin, listen, logs, refusal, rest_of};
use crate::process::{Server, eventually, test_app};

const LIMIT: [&str; 2] = ["--header-timeout", "1s"];

/// Returns once the limit has passed for a connection that is younger than all the others.
fn outlast_the_limit(server: &Server) {
    assert_eq!(rest_of(TcpStream::connect(&server.address).unwrap()), "");
}

#[test]
fn a_connection_closes_some_time_after_its_last_answer() {
    let server = Server::start("guarded", &LIMIT);
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream
        .write_all(
            "GET /hello HTTP/1.1\r\nhost: localhost\r\n\r\nHEAD /hello HTTP/1.1\r\nhost: localhost\r\n\r\n"
                .repeat(2)
                .as_bytes(),
        )
        .unwrap();
    assert_eq!(rest_of(stream).matches("200 OK").count(), 4);
}

#[test]
fn headers_that_trickle_in_do_not_keep_it_open() {
    let server = Server::start("guarded", &LIMIT);
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.write_all(b"GET /hello HTTP/1.1\r\nhost: localhost\r\nx: ").unwrap();
    eventually("the server hangs up", || stream.write_all(b"x").is_err());
}

#[test]
fn a_long_call_and_a_silent_stream_are_not_idle() {
    let server = Server::start("guarded", &LIMIT);
    let (call, stream) = (begin(&server, "GET /held/query", ""), listen(&server));
    logs(&server, "query began");
    (0..2).for_each(|_| outlast_the_limit(&server));
    server.post("/held/open", serde_json::json!({}));
    assert!(rest_of(call).starts_with("HTTP/1.1 204"));
    server.terminate();
    assert!(rest_of(stream).ends_with("\r\n0\r\n\r\n"), "the stream was cut off");
}

#[test]
fn a_client_that_reads_slowly_gets_the_whole_answer() {
    let server = Server::start("mounted", &LIMIT);
    let stream = begin(&server, "GET /bulk", "");
    stream.peek(&mut [0]).unwrap();
    (0..2).for_each(|_| outlast_the_limit(&server));
    assert_eq!(rest_of(stream).split_once("\r\n\r\n").unwrap().1.len(), 32 << 20);
}

#[test]
fn a_client_that_stops_reading_loses_its_place() {
    let server = Server::start("mounted", &["--send-timeout", "200ms", "--max-connections", "1"]);
    let stream = begin(&server, "GET /bulk", "");
    stream.peek(&mut [0]).unwrap();
    assert!(rest_of(begin(&server, "GET /peer", "")).ends_with("127.0.0.1"));
}

#[test]
fn half_a_header_does_not_hold_up_the_drain() {
    let mut server = Server::start("guarded", &[LIMIT, ["--drain-timeout", "10min"]].concat());
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.write_all(b"GET /hea").unwrap();
    assert_eq!(server.get("/healthz").status, 200);
    server.terminate();
    assert_eq!(rest_of(stream), "");
    assert!(server.wait().success());
}

#[test]
fn a_timeout_of_zero_is_refused() {
    for limit in ["", "header-", "body-", "send-", "question-", "session-"] {
        let message = refusal(test_app("guarded").args(["serve", &format!("--{limit}timeout=0s"), "--cors"]));
        assert!(message.contains("more than 0"), "{message}");
    }
}
