//! Reading or rejecting a message takes at most 8 times its size.

use onefold_tests::measured::Usage;
use serde_json::json;

use super::{ADA, junk, many, rpc, usage, with_two_callers};
use crate::mcp::wire::{ACCEPT, Process};
use crate::process::test_app;

const SIZE: usize = 400_000;

const CLIENT: &str = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}"#;

/// Replaces the placeholder in a message with about [`SIZE`] bytes. `<item>` repeats the item.
fn expanded(message: &str) -> String {
    let message = match message.split_once('<').and_then(|(start, rest)| Some((start, rest.split_once('>')?))) {
        Some((start, (item, end))) => [start, &many(item, SIZE), end].concat(),
        None => message.into(),
    };
    // serde would escape each of these characters with six when it quotes them.
    let text = format!(r#""{}""#, "\u{7f}".repeat(SIZE));
    message
        .replace("JUNK", &junk(SIZE))
        .replace("TEXT", &text)
        .replace("WORD", &"w".repeat(SIZE))
        .replace("CLIENT", CLIENT)
}

/// Checks each message and what its response must contain. `send` returns the response, and the heap around it.
#[track_caller]
fn check(rows: impl IntoIterator<Item = (String, &'static str)>, send: impl Fn(&str, &str) -> (Usage, String, Usage)) {
    let mut failures = Vec::new();
    for (template, expected) in rows {
        let message = expanded(&template);
        let (before, response, after) = send(&template, &message);
        let times = (after.peak - before.now) as f64 / message.len() as f64;
        println!("{times:5.1} {template}");
        if times > 8.0 || !response.contains(expected) {
            failures.push(format!("{times:.1} times for {template}: {response:.300}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn over_http(line: &str, flags: &[&str], message: &str) -> (Usage, String, Usage) {
    let server = with_two_callers("measured", flags);
    let mut headers = vec![ACCEPT, ADA];
    if message.contains("2026-07-28") {
        let after = |key| message.split_once(key).unwrap().1.split('"').next().unwrap();
        headers.extend([("mcp-protocol-version", "2026-07-28"), ("mcp-method", after(r#""method":""#))]);
        headers.extend(message.contains(r#""name":""#).then(|| ("mcp-name", after(r#""name":""#))));
    }
    // Schemas and lists are built on first use.
    server.send("POST /mcp", &[ACCEPT, ADA], rpc("tools/list", "{}"));
    let (before, response) = (usage(&server), server.send(line, &headers, message));
    (before, format!("{} {}", response.status, response.text()), usage(&server))
}

#[test]
fn a_route_takes_a_small_multiple_of_its_body() {
    let rows = [
        (r#"{"unknown":JUNK}"#, "`unknown`: unknown field"),
        (r#"{"unknown":TEXT}"#, "`unknown`: unknown field"),
        (r#"{"WORD":1}"#, "unknown field"),
        (r#"{<"k#k":0>}"#, "unknown field"),
        (r#"{<"":0>}"#, "given more than once"),
        (r#"{"note":TEXT,"unknown":1}"#, "`note`: expected an object"),
        (r#"{"tagged":{"kind":"Note","unknown":JUNK}}"#, "`tagged.unknown`: unknown field"),
        (r#"{"tagged":{"kind":"Note","title":JUNK,"unknown":1}}"#, "`tagged.title`: expected a string"),
        (r#"{"flattened":{"name":JUNK}}"#, "`flattened.title`: expected a string"),
        (r#"{"flattened":{<"k#k":[[0]]>}}"#, "`flattened.k0k`: unknown field"),
        (r#"{"list":[<[]>]}"#, "`list[0]`: expected an integer"),
        (r#"{"list":[<1.0,2e0>]}"#, "200"),
        (r#"{"list":[<1e38,2e38>]}"#, "expected at most 255"),
        (r#"{"list":[<[],{}>]}"#, "`list[0]`: expected an integer"),
        (r#"{"flattened":{"name":"a","name":[<0>]},"unknown":1}"#, "given more than once"),
        (r#"{"flattened":{<"title":"">},"unknown":1}"#, "given more than once"),
        (r#"{"set":[<#>]}"#, "200"),
        (r#"{"set":[<0>]}"#, "repeats an earlier item"),
        (r#"{"map":{<"k#k":0.0>}}"#, "200"),
        (r#"{"either":{"n":[<{"n":[{"n":[{"n":[{"n":[{"n":[{"n":[{}]}]}]}]}]}]}>]}}"#, "200"),
        (r#"{"\u0061ny":JUNK}"#, "200"),
        (r#"{"any":JUNK"#, "not valid JSON"),
    ];
    let routes = rows.map(|(body, expected)| (format!("POST /take {body}"), expected)).into_iter().chain([
        (r#"PUT /take/1 {"any":JUNK}"#.into(), "200"),
        (r#"PUT /take/1 {"unknown":JUNK}"#.into(), "unknown field"),
        (r#"POST /cached {"any":JUNK}"#.into(), "204"),
    ]);
    check(routes, |_, message| {
        let (line, body) = message.split_at(message.find('{').unwrap());
        over_http(line.trim(), &[], body)
    });
}

fn mcp_messages() -> Vec<(String, &'static str)> {
    let hello = r#""protocolVersion":"2025-11-25","clientInfo":{"name":"a","version":"1""#;
    let requests = [
        ("ping", r#"{"_meta":{"junk":JUNK}}"#, r#""result":{}"#),
        ("ping", r#"{"_meta":{<"progressToken":1>}}"#, r#""result":{}"#),
        ("ping", r#"{"_meta":{"progressToken":"WORD"}}"#, r#""result":{}"#),
        ("ping", "JUNK", "-32600"),
        ("ping", "TEXT", "-32600"),
        ("unknown", r#"{"junk":JUNK}"#, "-32601"),
        ("WORD", "{}", "-32601"),
        (
            "initialize",
            &format!(r#"{{{hello}}},"capabilities":{{"experimental":{{"a":{{"b":JUNK}}}}}}}}"#),
            "serverInfo",
        ),
        ("initialize", &format!(r#"{{{hello},"title":"WORD"}},"capabilities":{{}}}}"#), "serverInfo"),
        ("tools/list", r#"{"cursor":"WORD"}"#, "the cursor is not"),
        ("tools/list", r#"{"_meta":{"io.modelcontextprotocol/clientInfo":JUNK,CLIENT}}"#, "tools"),
        (
            "tools/call",
            r#"{"name":"take","_meta":{"io.modelcontextprotocol/clientCapabilities":{"a":JUNK}}}"#,
            r#""id":1"#,
        ),
        ("tools/call", r#"{"name":"WORD"}"#, "there is no tool"),
        ("tools/call", r#"{"name":JUNK}"#, "error"),
        ("tools/call", r#"{"name":"take","arguments":{"unknown":JUNK}}"#, "unknown field"),
        ("tools/call", r#"{"name":"take","arguments":{"list":[<"">]}}"#, "taken"),
        ("tools/call", r#"{"name":"take","arguments":{"list":[<"","1">]}}"#, "taken"),
        ("tools/call", r#"{"name":"take","arguments":{"list":"[<1.0,2e0>]"}}"#, "taken"),
        ("tools/call", r#"{"name":"take","arguments":{"note":"{\"unknown\":JUNK}"}}"#, "unknown field"),
        ("tools/call", r#"{"name":"routed","arguments":{"unknown":JUNK}}"#, "unknown field"),
        ("tools/call", r#"{"name":"ask","arguments":{"any":JUNK},"_meta":{CLIENT}}"#, "requestState"),
        ("tools/call", r#"{"name":"ask","requestState":"WORD"}"#, "invalid_state"),
        ("tools/call", r#"{"name":"ask","_meta":{"dev.onefold/answers":{"sure":{"a":JUNK}}}}"#, "unknown field"),
        ("tools/call", r#"{"name":"ask","_meta":{"dev.onefold/answers":{<"k#k":0>}}}"#, "more than 1000 answers"),
        ("tools/call", r#"{"name":"take","inputResponses":{"a":{"action":"accept","content":JUNK}}}"#, "taken"),
        ("tools/call", r#"{"name":"take","arguments":{"list":"[<1e38,2e38>]"}}"#, "expected at most 255"),
        ("tools/call", r#"{"name":"ask","inputResponses":{"sure":{"action":{"accept":TEXT}}}}"#, "not the result"),
        ("prompts/get", r#"{"name":"take","arguments":{"any":JUNK}}"#, "taken"),
        ("resources/read", r#"{"uri":"item://a","junk":JUNK}"#, "contents"),
        ("resources/read", r#"{"uri":"WORD"}"#, "there is no resource"),
        ("resources/read", r#"{"uri":"item://WORD"}"#, "400000"),
        (
            "completion/complete",
            r#"{"ref":{"type":"ref/prompt","name":"take"},"argument":{"name":"a","value":""},"context":{"arguments":{<"k#k":"">}}}"#,
            "completion",
        ),
        (
            "completion/complete",
            r#"{"ref":{"type":"ref/prompt","name":"take"},"argument":{"name":"a","value":"WORD"}}"#,
            "completion",
        ),
    ];
    let others = [
        (r#"{"jsonrpc":"2.0","id":JUNK,"method":"tools/list"}"#, ""),
        (r#"{"jsonrpc":"2.0","id":"WORD","method":"ping"}"#, r#""result":{}"#),
        (r#"{"jsonrpc":"2.0","method":"notifications/initialized","params":{"junk":JUNK}}"#, ""),
        (r#"{"jsonrpc":"2.0","id":1,"result":{"action":"accept","content":{"a":JUNK}}}"#, ""),
        (r#"{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"","data":JUNK}}"#, ""),
        ("JUNK", "-32600"),
    ];
    let requests = requests.map(|(method, params, expected)| (rpc(method, params), expected));
    requests.into_iter().chain(others.map(|(message, expected)| (message.into(), expected))).collect()
}

#[test]
fn mcp_over_http_takes_a_small_multiple_of_a_message() {
    check(mcp_messages(), |_, message| over_http("POST /mcp", &[], message));
    let relayed = rpc("tools/call", r#"{"name":"call_tool","arguments":{"name":"take","arguments":{"any":JUNK}}}"#);
    check([(relayed, "taken")], |_, message| over_http("POST /mcp", &["--tool-search"], message));
}

#[test]
fn mcp_on_stdio_takes_a_small_multiple_of_a_message() {
    check(mcp_messages(), |template, message| {
        let mut process = Process::of(test_app("measured").args(["mcp", "--log-level", "error"]));
        let heap = |process: &mut Process| {
            // It passes through rmcp, behind any message that gets no response.
            process.send(rpc("tools/call", r#"{"name":"heap","_meta":{"traceparent":""}}"#));
            let mut responses = std::iter::repeat_with(|| process.receive()["result"]["structuredContent"].take());
            responses.find_map(|result| serde_json::from_value::<Usage>(result).ok()).unwrap()
        };
        process.exchange(rpc("tools/list", "{}"));
        process.exchange(crate::mcp::wire::initialize());
        let before = heap(&mut process);
        process.send(message);
        let is_answered =
            template == "JUNK" || template.contains(r#"1,"method""#) || template.contains(r#""id":"WORD""#);
        let response = if is_answered { process.receive() } else { json!({}) };
        (before, response.to_string(), heap(&mut process))
    });
}
