//! Bad input costs work in proportion to its size, and that work holds up nothing else.

use serde_json::json;

use super::{many, rpc, usage};
use crate::mcp::wire::{ACCEPT, Process};
use crate::process::{Server, test_app};
use crate::production::{begin, logs};

/// The bytes that the server allocates to reject a body.
fn cost(server: &Server, body: String) -> usize {
    let before = usage(server).total;
    assert_eq!(server.send("POST /take", &[], body).status, 400);
    usage(server).total - before
}

#[test]
fn the_cost_of_bad_items_grows_with_their_size_and_not_with_their_depth() {
    let server = Server::start("measured", &[]);
    for (field, (open, close), (list, item), depth) in [
        ("nested", (r#"{"next":"#, "}"), ("items", "-1"), 120),
        ("nested", (r#"{"next":"#, "}"), ("items", r#"{"a":1,"a":2}"#), 120),
        ("either", (r#"{"n":["#, "]}"), ("n", r#"{"left":-1}"#), 60),
        ("either", (r#"{"n":["#, "]}"), ("n", "0"), 60),
    ] {
        let body = |depth: usize, size| {
            let (open, close, items) = (open.repeat(depth), close.repeat(depth), many(item, size));
            format!(r#"{{"{field}":{open}{{"{list}":[{items}]}}{close}}}"#)
        };
        let [shallow, deep, larger] =
            [body(1, 200_000), body(depth, 200_000), body(depth, 400_000)].map(|body| cost(&server, body));
        assert!(deep < 2 * shallow && larger < deep * 5 / 2, "{field} of {item}: {shallow}, {deep}, {larger}");
    }
}

#[test]
fn a_long_key_is_not_read_once_for_each_other_key() {
    let (server, long_key) = (Server::start("measured", &[]), r"\n".repeat(20_000));
    for position in [0, 1000, 1750] {
        let key = |n| if n == position { format!(r#""{n:04}{long_key}":0"#) } else { format!(r#""{n:04}":0"#) };
        let members: Vec<_> = (0..2000).map(|n| key(if n == position { n } else { n * 7 % 2000 })).collect();
        let call =
            rpc("tools/call", &format!(r#"{{"name":"ask","requestState":"x","arguments":{{{}}}}}"#, members.join(",")));
        let before = usage(&server).total;
        assert!(server.send("POST /mcp", &[ACCEPT], &call).text().contains("invalid_state"));
        assert!(usage(&server).total - before < 30 * call.len());
    }
}

#[test]
fn the_deepest_input_that_can_be_allowed_fits_on_the_stack() {
    let server = Server::start("measured", &["--max-depth", "512"]);
    for (field, open, close, levels) in [("nested", r#"{"next":"#, "}", 509), ("either", r#"{"n":["#, "]}", 255)] {
        let body =
            |leaf| format!(r#"{{"\u0061ny":0,"{field}":{}{leaf}{}}}"#, open.repeat(levels), close.repeat(levels));
        assert_eq!(
            ["{}", r#"{"unknown":1}"#].map(|leaf| server.send("POST /take", &[], body(leaf)).status),
            [200, 400]
        );
    }
}

/// The first is valid, and gets stuck in the handler's own parse. The second gets stuck in the search for aliases.
fn stuck_inputs() -> [serde_json::Value; 2] {
    [json!({ "value": 1, "padding": "p".repeat(300_000) }), json!({ "value": 1, "unknown": "p".repeat(5000) })]
}

#[test]
fn decoding_holds_up_no_other_request_and_the_deadline_covers_it() {
    for input in stuck_inputs() {
        let serve = |timeout| {
            Server::of(test_app("measured").env("TOKIO_WORKER_THREADS", "1").args(["serve", "--timeout", timeout]))
        };
        let server = serve("10min");
        let _stuck = begin(&server, "POST /stuck", &input.to_string());
        logs(&server, "event: stuck");
        assert_eq!(server.get("/healthz").status, 200);
        assert_eq!(server.post("/take", json!({ "list": vec![1.0; 100_000] })).status, 200);

        let server = serve("2s");
        assert_eq!(server.post("/stuck", input.clone()).json()["code"], "timeout");
        let call = rpc("tools/call", &json!({ "name": "stuck", "arguments": input }).to_string());
        assert!(server.send("POST /mcp", &[ACCEPT], call).text().contains("passed its deadline of 2s"));
        // This caller's threads are both stuck now, so it only waits.
        let call = rpc("ping", &json!({ "padding": "p".repeat(300_000) }).to_string());
        assert_eq!(server.send("POST /mcp", &[ACCEPT], call).json()["code"], "timeout");
    }
}

#[test]
fn on_stdio_decoding_holds_up_no_later_request() {
    let mut process = Process::of(test_app("measured").arg("mcp").stderr(std::process::Stdio::null()));
    for (id, input) in (1..).zip(stuck_inputs()) {
        process.send(crate::mcp::wire::modern(id, "tools/call", json!({ "name": "stuck", "arguments": input })));
        assert_eq!(process.call("take", json!({}))["result"]["isError"], false);
    }
}
