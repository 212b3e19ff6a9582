//! Progress, log messages and change notices.

use serde_json::{Value, json};

use super::wire::*;
use crate::process::Server;

fn counting(to: u64, meta: Value) -> Value {
    json!({ "name": "count", "arguments": { "to": to }, "_meta": meta })
}

/// The `params` of the notifications that come before the response.
fn reports(mcp: &mut Process, request: Value) -> Vec<Value> {
    mcp.send(request);
    std::iter::from_fn(|| mcp.receive().get("params").cloned()).collect()
}

#[test]
fn progress_comes_ahead_of_the_result_for_a_client_that_asks() {
    let request = modern(1, "tools/call", counting(2, json!({ "progressToken": "p" })));
    let expected =
        [1.0, 2.0].map(|done| json!({ "progressToken": "p", "progress": done, "total": 2.0, "message": "counting" }));
    let mut mcp = Process::start(&[]);
    assert_eq!(reports(&mut mcp, request.clone()), expected);
    assert_eq!(reports(&mut mcp, modern(2, "tools/call", counting(2, json!({})))), [] as [Value; 0]);

    let [first, second, result] = &messages(&post(&Server::start("protocol", &[]), &[], &request))[..] else {
        panic!()
    };
    assert_eq!([&first["params"], &second["params"]], expected.each_ref());
    assert_eq!(result["result"]["structuredContent"], json!({ "result": 2 }));
}

#[test]
fn a_flood_of_progress_is_thinned_and_keeps_its_end() {
    let sent =
        reports(&mut Process::start(&[]), modern(1, "tools/call", counting(50_000, json!({ "progressToken": 1 }))));
    assert!(sent.len() < 1000 && sent.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
    assert_eq!(sent.last().unwrap()["progress"], 50_000.0);
}

#[test]
fn log_messages_go_to_a_client_at_the_level_that_it_asked_for() {
    let (debug, warning) =
        (json!({ "level": "debug", "data": "counted" }), json!({ "level": "warning", "data": "out of numbers" }));
    let mut mcp = Process::initialized(&[]);
    for (level, expected) in [("error", vec![]), ("info", vec![warning.clone()]), ("debug", vec![debug, warning])] {
        let meta = json!({ "io.modelcontextprotocol/logLevel": level });
        assert_eq!(reports(&mut mcp, modern(1, "tools/call", counting(1, meta))), expected);
        assert_eq!(mcp.exchange(legacy(2, "logging/setLevel", json!({ "level": level })))["result"], json!({}));
        assert_eq!(reports(&mut mcp, legacy(3, "tools/call", counting(1, json!({})))), expected);
    }
    assert_eq!(reports(&mut mcp, modern(4, "tools/call", counting(1, json!({})))), [] as [Value; 0]);
}

fn listen(uris: &[&str]) -> Value {
    modern(1, "subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": uris } }))
}

#[test]
fn a_change_made_on_any_surface_reaches_a_listener_until_the_server_stops() {
    let mut server = Server::start("protocol", &[]);
    let stream = Stream::open(&server, &[], &listen(&["shop://journal", "other://x"]));
    let accepted = stream.events.event().unwrap();
    assert_eq!(accepted["params"]["notifications"], json!({ "resourceSubscriptions": ["shop://journal"] }));
    assert_eq!(server.post("/notes", json!({ "text": "oiled" })).status, 204);
    let notice = stream.events.event().unwrap();
    assert_eq!([&notice["method"], &notice["params"]["uri"]], ["notifications/resources/updated", "shop://journal"]);
    server.terminate();
    assert_eq!(stream.events.event().unwrap()["result"]["resultType"], "complete");
    assert!(server.wait().success());
}

#[test]
fn a_listener_on_stdio_hears_only_of_what_it_watches_and_ends_with_the_input() {
    let mut mcp = Process::start(&[]);
    assert_eq!(mcp.exchange(listen(&["shop://tool/saw"]))["method"], "notifications/subscriptions/acknowledged");
    mcp.call("note", json!({ "text": "oiled" }));
    mcp.input = None;
    assert_eq!(mcp.receive()["id"], 1);
    mcp.finish();
}

#[test]
fn what_one_client_watches_is_bounded() {
    let (most, long) = (vec!["shop://journal"; 1024], format!("shop://tool/{}", "x".repeat(2048)));
    let accepted = |uris: &[&str]| {
        let acknowledgement = Process::start(&[]).exchange(listen(uris));
        acknowledgement["params"]["notifications"]["resourceSubscriptions"].as_array().map_or(0, Vec::len)
    };
    assert_eq!([accepted(&most), accepted(&most.repeat(2)), accepted(&[&long])], [1024, 0, 0]);
    let refusal = Process::initialized(&[]).exchange(legacy(1, "resources/subscribe", json!({ "uri": long })));
    assert_eq!(refusal["error"]["data"]["code"], "too_large");
}

#[test]
fn an_older_client_subscribes_and_unsubscribes() {
    let mut mcp = Process::initialized(&[]);
    let journal = json!({ "uri": "shop://journal" });
    assert_eq!(mcp.exchange(legacy(1, "resources/subscribe", json!({ "uri": "other://x" })))["error"]["code"], -32002);
    assert_eq!(mcp.exchange(legacy(2, "resources/subscribe", journal.clone()))["result"], json!({}));
    mcp.send(legacy(3, "tools/call", tool("note", json!({ "text": "oiled" }))));
    assert!([mcp.receive(), mcp.receive()].contains(&notification("resources/updated", journal.clone())));
    assert_eq!(mcp.exchange(legacy(4, "resources/unsubscribe", journal))["result"], json!({}));
    mcp.call("note", json!({ "text": "waxed" }));
    mcp.call("rest", json!({ "millis": 20 }));
    mcp.finish();
}
