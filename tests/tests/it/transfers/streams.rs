use onefold::{Code, Surface};
use serde_json::{Value, json};

use super::{LAST_CHUNK, open};
use crate::process::Server;
use crate::production::{logs, rest_of};

const ROW: &str = r#"{"n":#,"text":"row","tags":[1,2]}"#;

#[test]
fn every_case_holds_on_every_surface() {
    onefold_tests::transfers::app().check();
}

#[test]
fn accept_chooses_the_format() {
    let server = Server::start("transfers", &[]);
    let [a, b] = ["0", "1"].map(|n| ROW.replace('#', n));
    for (accept, two, none) in [
        ("application/json", format!("[{a},{b}]"), "[]"),
        ("application/x-ndjson", format!("{a}\n{b}\n"), ""),
        ("application/jsonl", format!("{a}\n{b}\n"), ""),
        ("text/csv", "\u{feff}n,text,tags\r\n0,row,\"[1,2]\"\r\n1,row,\"[1,2]\"\r\n".into(), "\u{feff}n,text,tags\r\n"),
        (
            "text/event-stream",
            format!("data: {a}\n\ndata: {b}\n\nevent: end\ndata: {{\"count\":2}}\n\n"),
            "event: end\ndata: {\"count\":0}\n\n",
        ),
    ] {
        let [full, empty] =
            [2, 0].map(|count| server.send(&format!("GET /rows?count={count}"), &[("accept", accept)], ""));
        assert_eq!([full.text(), empty.text()], [&two, none]);
        assert!(full.header("content-type").starts_with(accept));
        assert_eq!([full.header("vary"), full.header("x-count"), empty.header("x-count")], ["Accept", "2", "0"]);
    }
}

#[test]
fn an_array_of_many_batches_has_every_item_in_order() {
    let rows = Server::start("transfers", &[]).get("/rows?count=30000").json();
    assert!(rows.as_array().unwrap().iter().map(|row| row["n"].as_u64().unwrap()).eq(0..30_000));
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_in_an_event() {
    let server = Server::start("transfers", &[]);
    let with = |accept, text| {
        server.send(&format!("GET /rows?count=1&text={text}"), &[("accept", accept)], "").text().to_owned()
    };
    for (text, cell) in [
        ("%3D1%2B1", "'=1+1"),
        ("-2", "'-2"),
        ("%20%40x", "' @x"),
        ("%09x", "'\tx"),
        ("a;%3D1", "\"a;=1\""),
        ("a%22%0Ab", "\"a\"\"\nb\""),
    ] {
        assert!(with("text/csv", text).ends_with(&format!("\r\n0,{cell},\"[1,2]\"\r\n")), "{}", with("text/csv", text));
    }
    assert_eq!(with("text/event-stream", "%0A%0Aevent:%20end%0D").lines().count(), 5);
}

#[test]
fn a_failure_before_the_first_item_is_an_ordinary_error() {
    let server = Server::start("transfers", &[]);
    for accept in ["*/*", "text/csv", "text/event-stream"] {
        let failed = server.send("GET /rows?count=0&then=fail", &[("accept", accept)], "");
        assert_eq!((failed.status, &failed.json()["code"]), (409, &json!("refused")));
    }
}

#[test]
fn a_broken_stream_never_passes_for_a_whole_one() {
    let server = Server::start("transfers", &[]);
    for (then, code) in [("fail", Code::Refused), ("panic", Code::Internal)] {
        let get =
            |accept| rest_of(open(&server, &format!("GET /rows?count=3&then={then}"), &format!("accept: {accept}\n")));
        for (accept, last_item) in [("*/*", "\"n\":2"), ("application/x-ndjson", "\"n\":2"), ("text/csv", "2,row")] {
            let sent = get(accept);
            assert!(
                sent.starts_with("HTTP/1.1 200") && sent.contains(last_item) && !sent.ends_with(LAST_CHUNK),
                "{sent}"
            );
        }
        let events = get("text/event-stream");
        let problem: Value =
            events.split_once("event: error\ndata: ").unwrap().1.lines().next().unwrap().parse().unwrap();
        assert!(problem["code"] == json!(code) && !events.contains("event: end") && !events.contains("secret"));
        for surface in [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli] {
            let result = onefold_tests::transfers::app().client().call(
                surface,
                "transfers.rows",
                json!({ "count": 3, "then": then }),
            );
            assert_eq!(result.unwrap_err().code(), code);
        }
    }
    logs(&server, "a secret");
}

#[test]
fn http_1_0_gets_only_what_shows_its_own_end() {
    use std::io::Write;
    let server = Server::start("transfers", &[]);
    for (path, accept, status) in [
        ("/rows?count=1", "application/json", 200),
        ("/rows?count=1", "text/csv", 400),
        ("/letters?size=1&claimed=1", "*/*", 200),
        ("/letters?size=1", "*/*", 400),
    ] {
        let mut stream = std::net::TcpStream::connect(&server.address).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\nhost: localhost\r\naccept: {accept}\r\n\r\n").unwrap();
        assert!(rest_of(stream).starts_with(&format!("HTTP/1.0 {status}")), "{path} as {accept}");
    }
}

#[test]
fn head_ends_an_endless_stream() {
    let server = Server::start("transfers", &["--max-calls", "1"]);
    let head = server.send("HEAD /feed?count=1", &[("accept", "text/event-stream")], "");
    assert_eq!(
        (head.status, head.header("content-type"), head.header("content-length")),
        (200, "text/event-stream", "")
    );
    assert_eq!(server.get("/made").status, 200);
}

/// The producer's own error, that nobody wants its items, races with the reader's request to stop.
#[test]
fn a_reader_that_has_enough_never_gets_an_error() {
    let client = onefold_tests::transfers::app().client();
    for surface in [Surface::Direct, Surface::Mcp, Surface::Cli].repeat(300) {
        let case = onefold::Case::new("first", json!({ "count": u32::MAX })).take(1);
        assert_eq!(client.call_case(surface, "transfers.rows", case).unwrap()[0]["n"], 0);
    }
}

#[test]
fn a_handler_invokes_streams_and_files_as_whole_values() {
    assert_eq!(onefold_tests::transfers::app().client().call(Surface::Mcp, "transfers.relay", ()), Ok(json!([3, 0])));
}

#[test]
fn a_feed_begins_before_its_first_item_and_outlives_the_deadline() {
    let server = Server::start("transfers", &["--timeout", "500ms"]);
    for accept in ["application/json", "application/x-ndjson", "text/csv", "text/event-stream"] {
        let silent = crate::production::begin_with(&server, "GET /quiet", &format!("accept: {accept}"), "");
        let status = std::io::BufRead::lines(std::io::BufReader::new(silent)).next().unwrap().unwrap();
        assert_eq!(status, "HTTP/1.1 200 OK");
    }
    assert_eq!(server.get("/quiet?millis=900").json(), json!([900]));
    let result = crate::production::mcp(&server, &[], "tools/call", json!({ "name": "quiet" })).json();
    let result = &result["result"]["structuredContent"];
    assert_eq!((&result["items"], &result["complete"]), (&json!([]), &json!(false)));
}

mod quiet {
    use onefold::{Case, Items, capability};

    fn silence() -> Items<'static, u8> {
        Items::stream(futures_util::stream::pending()).into_feed()
    }

    #[capability(http = "GET /checked", timeout = "50ms")]
    fn checked() -> Items<'static, u8> {
        silence()
    }

    fn none() -> Vec<Case> {
        Vec::new()
    }

    #[capability(http = "GET /unchecked", timeout = "50ms", cases = none)]
    fn unchecked() -> Items<'static, u8> {
        silence()
    }

    #[test]
    fn a_feed_with_no_item_fails_its_check_with_advice_that_works() {
        let failure = std::panic::catch_unwind(|| onefold::app!(self).check()).unwrap_err();
        let report = failure.downcast_ref::<String>().unwrap();
        assert_eq!(report.matches("set `cases` to a function that returns no case").count(), 1, "{report}");
    }
}
