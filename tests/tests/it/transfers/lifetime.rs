use std::io::Write;
use std::time::Duration;

use super::{LAST_CHUNK, open, read_until};
use crate::process::{Server, eventually};
use crate::production::rest_of;

const ENDLESS: &str = "GET /rows?count=4000000000";

/// Waits until no more rows are made, and returns their number.
fn made_at_rest(server: &Server) -> u64 {
    let mut made = 0;
    eventually("the producer rests", || {
        std::thread::sleep(Duration::from_millis(300));
        let now = server.get("/made").json().as_u64().unwrap();
        std::mem::replace(&mut made, now) == now && now > 0
    });
    made
}

fn is_idle(server: &Server) -> bool {
    server.get("/metrics").text().lines().any(|line| line == "onefold_calls_running 0")
}

#[test]
fn a_reader_that_stops_holds_the_producer_back_and_one_that_leaves_ends_it() {
    let server = Server::start("transfers", &[]);
    let mut stream = open(&server, ENDLESS, "");
    let held_at = made_at_rest(&server);
    assert!(held_at < 1_000_000 && !is_idle(&server), "{held_at}");
    read_until(&mut std::io::BufReader::new(&mut stream), &format!("\"n\":{held_at},"));
    drop(stream);
    eventually("the slot is free", || is_idle(&server));
}

#[test]
fn a_reader_that_never_reads_loses_its_slot_at_the_send_timeout() {
    let server = Server::start("transfers", &["--send-timeout", "200ms"]);
    let _unread = open(&server, ENDLESS, "");
    made_at_rest(&server);
    eventually("the slot is free", || is_idle(&server));
}

#[test]
fn a_silent_feed_ends_when_its_reader_leaves() {
    let server = Server::start("transfers", &[]);
    let mut stream = open(&server, "GET /feed?count=1", "accept: application/x-ndjson\n");
    read_until(&mut stream, "\r\n0\n");
    assert!(!is_idle(&server));
    // Some clients send a line break too many.
    stream.write_all(b"\r\n").unwrap();
    drop(stream);
    eventually("the slot is free", || is_idle(&server));
}

#[test]
fn a_command_runs_to_its_end_without_its_reader() {
    let server = Server::start("transfers", &[]);
    let mut stream = crate::production::begin(&server, "POST /import", r#"{"count":400000}"#);
    read_until(&mut stream, "\"n\":0");
    drop(stream);
    eventually("all rows are made", || server.get("/made").json() == 400_000);
}

#[test]
fn the_default_deadline_ends_with_the_first_item_and_a_timeout_covers_all() {
    let server = Server::start("transfers", &["--timeout", "500ms"]);
    assert_eq!(server.get("/feed?count=0").status, 504);
    read_until(&mut open(&server, "GET /feed?count=99&millis=20", "accept: text/event-stream\n"), "data: 60\n");
    let timed = server.send("GET /timed", &[("accept", "text/event-stream")], "");
    assert!(timed.text().starts_with("data: 1\n\ndata: 2\n\nevent: error\n") && timed.text().contains("\"timeout\""));
}

#[test]
fn sigterm_ends_open_streams_even_if_nobody_reads_them() {
    let mut server = Server::start("transfers", &["--drain-timeout", "10min", "--send-timeout", "10min"]);
    let mut feeds = ["text/event-stream", "application/x-ndjson"]
        .map(|it| open(&server, "GET /feed?count=1", &format!("accept: {it}\n")));
    feeds.iter_mut().for_each(|feed| drop(read_until(feed, "\r\n\r\n")));
    let _stalled = open(&server, ENDLESS, "");
    made_at_rest(&server);
    server.terminate();
    assert!(server.wait().success());
    let [events, lines] = feeds.map(rest_of);
    assert!(events.contains("event: error") && events.contains("unavailable"), "{events}");
    assert!(!lines.ends_with(LAST_CHUNK), "{lines}");
}
