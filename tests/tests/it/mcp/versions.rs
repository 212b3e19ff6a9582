//! Clients that are older or simpler than the newest protocol expects.

use serde_json::{Value, json};

use super::wire::*;
use crate::process::{Server, test_app};

fn initialize_as(version: &str) -> Value {
    let mut message = initialize();
    message["params"]["protocolVersion"] = version.into();
    message
}

fn stdio(app: &str, version: &str) -> Process {
    let mut process = Process::of(test_app(app).arg("mcp"));
    assert_eq!(process.exchange(initialize_as(version))["result"]["protocolVersion"], version);
    process
}

fn call(id: u64, name: &str, arguments: Value) -> Value {
    legacy(id, "tools/call", tool(name, arguments))
}

#[test]
fn a_client_that_reads_no_events_gets_json() {
    let mut counting = call(1, "count", json!({ "to": 2, "pause_ms": 1 }));
    counting["params"]["_meta"]["progressToken"] = 1.into();
    for flags in [&[][..], &["--sessions"]] {
        let server = Server::start("protocol", flags);
        for accept in
            [&[("accept", "application/json")][..], &[("accept", "*/*")], &[("accept", "Application/*;q=0.5")]]
        {
            let opened = server.send("POST /mcp", accept, initialize().to_string());
            assert_eq!(opened.json()["result"]["protocolVersion"], LEGACY);
            let session = flags.first().map(|_| ("mcp-session-id", opened.header("mcp-session-id")));
            let headers = [accept, session.as_slice()].concat();
            server.send("POST /mcp", &headers, notification("initialized", json!({})).to_string());
            let counted = server.send("POST /mcp", &headers, counting.to_string());
            assert_eq!(counted.header("content-type"), "application/json");
            assert_eq!(counted.json()["result"]["structuredContent"]["result"], 2);
            // A question would never reach it.
            let built = server.send("POST /mcp", &headers, call(2, "build", json!({ "item": "a" })).to_string());
            assert_eq!(failure(&built.json())["code"], "input_required");
        }
        let refused = server.send("POST /mcp", &[("accept", "text/html")], initialize().to_string());
        assert_eq!(
            (refused.status, &refused.json()["error"]["message"]),
            (406, &json!("`Accept` must allow `application/json`"))
        );
    }
}

#[test]
fn only_clients_that_know_them_get_events_without_a_message() {
    let server = Server::start("protocol", &["--sessions"]);
    for (version, knows_them) in [("2025-03-26", false), ("2025-06-18", false), (LEGACY, true)] {
        let opened = post(&server, &[], &initialize_as(version));
        let session = [("mcp-session-id", opened.header("mcp-session-id"))];
        post(&server, &session, &notification("initialized", json!({})));
        for response in [&opened, &post(&server, &session, &legacy(1, "ping", json!({})))] {
            let events = response.text().split_terminator("\n\n");
            assert_eq!(
                events.filter(|event| !event.contains("jsonrpc")).count() > 0,
                knows_them,
                "{}",
                response.text()
            );
        }
    }
}

#[test]
fn a_block_that_a_version_lacks_is_replaced() {
    for (version, kind) in [("2024-11-05", "resource"), ("2025-03-26", "audio")] {
        let block = stdio("agents", version).exchange(call(1, "ring", json!({})))["result"]["content"][0].take();
        assert_eq!(block["type"], kind);
        assert_eq!(block.pointer("/resource/blob").or(block.get("data")).unwrap(), "AP8=");
    }
    let server = Server::start("agents", &[]);
    for (version, kind) in [("2025-03-26", "text"), ("2025-06-18", "resource_link")] {
        let response = post(&server, &[("mcp-protocol-version", version)], &call(1, "backup", json!({})));
        assert_eq!(response.json()["result"]["content"][0]["type"], kind);
    }
}

#[test]
fn a_form_has_only_what_its_version_has() {
    let form = |version| {
        stdio("agents", version).exchange(call(1, "order", json!({})))["params"]["requestedSchema"]["properties"].take()
    };
    let size = json!({
        "type": "string", "enum": ["small", "large"], "enumNames": ["A cup", "A mug"], "description": "The default is \"small\".",
    });
    let refills = json!({ "type": "string", "description": r#"A JSON list of some of ["small","large"]."# });
    assert_eq!(form("2025-06-18"), json!({ "size": size, "refills": refills }));
    let later = form(LEGACY);
    assert_eq!([&later["size"]["oneOf"][1]["const"], &later["refills"]["type"]], ["large", "array"]);
}

#[test]
fn a_batch_is_answered_only_in_the_version_that_has_batches() {
    let batch = json!([
        call(1, "add", json!({ "a": 1, "b": 2 })),
        notification("initialized", json!({})),
        legacy(2, "nothing/such", json!({})),
        7,
        call(3, "rest", json!({ "millis": 20 })),
    ]);
    let judge = |responses: Value| {
        let by_id = |id: Value| responses.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone();
        assert_eq!(responses.as_array().unwrap().len(), 4, "{responses}");
        assert_eq!(by_id(json!(1))["result"]["structuredContent"]["sum"], 3);
        assert_eq!([&by_id(json!(2))["error"]["code"], &by_id(json!(null))["error"]["code"]], [-32601, -32600]);
        assert_eq!(by_id(json!(3))["result"]["structuredContent"]["result"], 20);
    };
    let mut old = stdio("protocol", "2025-03-26");
    old.send(json!([notification("initialized", json!({}))]));
    old.send(&batch);
    old.input = None;
    judge(old.receive());
    old.finish();
    assert_eq!(stdio("protocol", "2025-06-18").exchange(&batch)["error"]["code"], -32600);

    let (stateless, sessions) = (Server::start("protocol", &[]), Server::start("protocol", &["--sessions"]));
    let opened = post(&sessions, &[], &initialize_as("2025-03-26"));
    for (server, session) in
        [(&stateless, None), (&sessions, Some(("mcp-session-id", opened.header("mcp-session-id"))))]
    {
        let send = |body: &Value| server.send("POST /mcp", &[&[ACCEPT], session.as_slice()].concat(), body.to_string());
        assert_eq!(send(&json!([notification("initialized", json!({}))])).status, 202);
        judge(send(&batch).json());
        for refused in [json!([]), json!([initialize()]), vec![legacy(1, "ping", json!({})); 65].into()] {
            assert_eq!((send(&refused).status, &send(&refused).json()["error"]["code"]), (400, &json!(-32600)));
        }
    }
    assert_eq!(stateless.send("POST /mcp", &[ACCEPT, ("mcp-protocol-version", LEGACY)], batch.to_string()).status, 400);
}

#[test]
fn each_call_of_a_batch_counts_against_the_rate_limit_however_large_it_is() {
    let padded =
        |id| call(id, "add", json!({ "a": 1, "b": 2 })).to_string().replacen('{', &format!("{{{:17000}", ""), 1);
    let (batch, flags) = (format!("[{}]", [1, 2, 3, 4, 5].map(padded).join(",")), ["--rate-limit", "3/h"]);
    let mut mcp = Process::start(&flags);
    mcp.exchange(initialize_as("2025-03-26"));
    // Over HTTP, reading the large body counts too.
    for (responses, ran) in
        [(mcp.exchange(&batch), 3), (Server::start("protocol", &flags).send("POST /mcp", &[ACCEPT], &batch).json(), 2)]
    {
        let sums = responses.as_array().unwrap().iter().filter(|it| it["result"]["structuredContent"]["sum"] == 3);
        assert_eq!((responses.as_array().unwrap().len(), sums.count()), (5, ran), "{responses}");
    }
}

#[test]
fn a_batch_stops_when_its_responses_are_too_large() {
    let batch: Value = (0..64).map(|id| legacy(id, "tools/list", json!({}))).collect();
    let response = Server::start("shapes", &[]).send("POST /mcp", &[ACCEPT], batch.to_string());
    assert!(response.body.len() < 5 << 18 && response.json()[63]["error"]["data"]["code"] == "too_large");
}

#[test]
fn a_missing_scope_is_a_json_rpc_error_that_names_it_alone_and_in_a_batch() {
    let mut command = test_app("agents");
    let server = Server::of(command.env("ONEFOLD_TOKENS", "ada a-token-for-reading agents:read").args([
        "serve",
        "--bind",
        "127.0.0.1:0",
    ]));
    let (token, add) = (("authorization", "Bearer a-token-for-reading"), call(1, "add", json!({ "amount": 1 })));
    let refused = post(&server, &[token], &add);
    assert_eq!((refused.status, refused.header("content-type")), (403, "application/json"));
    assert!(refused.header("www-authenticate").contains("insufficient_scope") && refused.json()["code"] == "forbidden");
    let batch = server.send("POST /mcp", &[ACCEPT, token], json!([add, call(2, "show", json!({}))]).to_string()).json();
    for error in [&refused.json()["error"], &batch[0]["error"]] {
        assert!(error["message"].as_str().unwrap().contains("agents:write"), "{error}");
    }
    assert_eq!(batch[1]["result"]["structuredContent"]["count"], 40);
}

#[test]
fn an_argument_that_a_client_adds_can_be_ignored() {
    let arguments = json!({ "a": 1, "b": 2, "toolCallId": "c" });
    let mut plain = Process::start(&[]);
    let mut message = |arguments| failure(&plain.call("add", arguments))["message"].as_str().unwrap().to_owned();
    assert!(message(arguments.clone()).ends_with("start the server with `--ignore-argument toolCallId`"));
    assert!(!message(json!({ "a": 1, "B": 2 })).contains("--ignore-argument"));

    let flags = ["--ignore-argument", "toolCallId", "--ignore-argument", "b"];
    assert_eq!(Process::start(&flags).call("add", arguments.clone())["result"]["structuredContent"]["sum"], 3);
    let relayed = json!({ "name": "add", "arguments": arguments, "toolCallId": "d" });
    let response = Process::start(&[&flags[..], &["--tool-search"]].concat()).call("call_tool", relayed);
    assert_eq!(response["result"]["structuredContent"]["sum"], 3);
}

#[test]
fn a_uri_is_found_as_a_parser_rewrites_it_and_one_that_it_refuses_is_not_sent() {
    let mut mcp = Process::of(test_app("agents").arg("mcp"));
    for (uri, text) in [
        ("Https://Example.com/café/soup", "soup"),
        ("https://example.com/caf%C3%A9/cr%C3%A8me", "crème"),
        ("https://example.com/", "home"),
    ] {
        let contents = mcp.request("resources/read", json!({ "uri": uri }))["result"]["contents"][0].take();
        assert_eq!([&contents["uri"], &contents["text"]], [uri, text]);
    }
    let file = mcp.call("misplaced", json!({}))["result"]["content"][0]["resource"].take();
    assert_eq!([&file["uri"], &file["_meta"]["dev.onefold/file"]["uri"]], ["attachment:///file", "notes/today.txt"]);
}

#[test]
fn a_response_that_nobody_asked_for_is_ignored_and_a_bad_level_is_not() {
    let mut mcp = Process::initialized(&[]);
    let mut build = |responses: Value| {
        mcp.request("tools/call", json!({ "name": "build", "arguments": { "item": "a" }, "inputResponses": responses }))
    };
    let material = json!({ "action": "accept", "content": { "wood": "oak" } });
    assert!(build(json!({ "material": material, "other": 7 }))["result"]["inputRequests"]["confirm"].is_object());
    assert_eq!(build(json!({ "material": 7 }))["error"]["code"], -32602);

    let loud = json!({ "name": "journal", "_meta": { "io.modelcontextprotocol/logLevel": "loud" } });
    assert_eq!(mcp.request("tools/call", loud)["error"]["code"], -32602);
    assert_eq!(mcp.exchange(legacy(1, "logging/setLevel", json!({ "level": "loud" })))["error"]["code"], -32602);
}
