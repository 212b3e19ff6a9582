//! `app --remote URL mcp`. `.ci/steps/41-mcp-clients` runs it with the official clients.

use std::process::Command;

use serde_json::{Value, json};

use super::{TOKEN, nobody_listens, remote};
use crate::cli::run;
use crate::process::{Server, test_app};

/// Sends requests of the current protocol revision, closes stdin, and gives all that comes back.
fn exchange(command: &mut Command, requests: &[(&str, Value)]) -> Vec<Value> {
    let line = |(id, (method, params)): (usize, &(&str, Value))| {
        let mut params = params.clone();
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "progressToken": id,
        });
        format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
    };
    let ran = run(command, requests.iter().enumerate().map(line).collect::<String>().as_bytes());
    assert_eq!(ran.exit, 0, "{ran:?}");
    // The deep echo is past the nesting that `Value` reads.
    ran.stdout
        .lines()
        .map(|line| line.replace(&"[".repeat(100), "").replace(&"]".repeat(100), "").parse().unwrap())
        .collect()
}

fn call(name: &str, arguments: Value) -> (&'static str, Value) {
    ("tools/call", json!({ "name": name, "arguments": arguments }))
}

#[test]
fn the_bridge_answers_as_the_server_on_stdio_does() {
    let server = Server::start("protocol", &[]);
    for request in [
        ("tools/list", json!({})),
        call("add", json!({ "a": 1, "b": 2 })),
        call("add", json!({ "a": "one" })),
        call("branch", json!({ "branch": "Zürich" })),
        call("count", json!({ "to": 1, "pause_ms": 100 })),
        call("echo", json!({ "value": (0..126).fold(json!(1), |inner, _| json!([inner])) })),
        call("unknown", json!({})),
        ("resources/read", json!({ "uri": "shop://tool/pencil" })),
        ("prompts/get", json!({ "name": "review" })),
    ] {
        let request = [request];
        let here = exchange(test_app("protocol").arg("mcp"), &request);
        assert_eq!(here.last().unwrap()["id"], 0);
        assert_eq!(exchange(&mut remote("protocol", &server.url(), "mcp"), &request), here);
    }
}

#[test]
fn a_server_that_is_down_is_an_error_for_each_request() {
    let url = nobody_listens();
    let replies = exchange(&mut remote("protocol", &url, "mcp"), &[call("a", json!({})), call("b", json!({}))]);
    assert_eq!(replies.len(), 2);
    assert!(replies.iter().all(|reply| reply["error"]["message"].as_str().unwrap().contains(&url)), "{replies:?}");
}

#[test]
fn the_bridge_adds_the_token() {
    let server = Server::of(test_app("commands").env("ONEFOLD_TOKENS", format!("ada {TOKEN} *")).arg("serve"));
    let say = [call("shop_say", json!({ "text": "hello" }))];
    let bridge = || remote("commands", &server.url(), "mcp");
    assert!(exchange(&mut bridge(), &say)[0]["error"].is_object());
    assert_eq!(exchange(bridge().env("COMMANDS_TOKEN", TOKEN), &say)[0]["result"]["content"][0]["text"], "hello");
}
