//! The short lane is an optimization and never a second behaviour: with it on and off, every reply is the same.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::wire::*;
use crate::process::Server;

/// Picks among ways to write each part of a request. The first is plain, and the others are odd or wrong.
struct Dice(fastrand::Rng);

impl Dice {
    fn mostly<'a>(&mut self, ways: &[&'a str]) -> &'a str {
        if self.0.u8(..12) == 0 { self.any(ways) } else { ways[0] }
    }

    fn any<'a>(&mut self, ways: &[&'a str]) -> &'a str {
        ways[self.0.usize(..ways.len())]
    }

    /// A member with no value is left out.
    fn object(&mut self, members: &[(&str, &str)]) -> String {
        let mut members: Vec<_> = members
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!(r#""{key}":{value}"#))
            .collect();
        if !members.is_empty() && self.0.u8(..50) == 0 {
            members.push(members[self.0.usize(..members.len())].clone());
        }
        self.0.shuffle(&mut members);
        format!("{{{}}}", members.join(self.mostly(&[",", " ,\t"])))
    }

    fn request(&mut self) -> (Vec<(&'static str, &'static str)>, String) {
        let calls = [
            ("add", r#"{"a":1,"b":2}"#),
            ("add", r#"{"a":"1","c":2}"#),
            ("echo", "{\"value\":[1.50, \"\\u00e9\\\"\",\r{\"structuredContent\":{}}]}"),
            ("next", r#"{"number":18446744073709551616}"#),
            ("measure", ""),
            ("branch", r#"{"branch":"north"}"#),
            ("report", "{}"),
            ("shelves", r#"{"limit":99}"#),
            ("crash", "{}"),
            ("build", r#"{"item":"table"}"#),
            ("nothing", "{}"),
        ];
        let (is_modern, is_list) = (self.0.bool(), self.0.u8(..8) == 0);
        let (name, arguments) = if is_list { ("", "") } else { calls[self.0.usize(..calls.len())] };
        let method = if is_list { "tools/list" } else { "tools/call" };
        let era = |modern: &'static str| if is_modern { modern } else { "" };
        let quoted = |text: &str| if text.is_empty() { String::new() } else { json!(text).to_string() };

        let meta = [
            (
                VERSION,
                self.mostly(&[
                    era(r#""2026-07-28""#),
                    "",
                    r#""2026-07-28""#,
                    r#""2025-11-25""#,
                    r#""2099-01-01""#,
                    "null",
                    "7",
                ]),
            ),
            (
                CAPABILITIES,
                self.mostly(&[
                    era(r#"{"elicitation":{}}"#),
                    "",
                    "{}",
                    "[]",
                    "null",
                    r#"{"roots":1}"#,
                    r#"{"elicitation":{"url":{}}}"#,
                    r#"{"x":1e999}"#,
                ]),
            ),
            (
                "io.modelcontextprotocol/clientInfo",
                self.mostly(&[era(r#"{"name":"c","version":"1"}"#), "", "3", "null", "1e999", r#""\ud800""#]),
            ),
            ("progressToken", self.mostly(&["", "1", "null"])),
            ("com.example/key", self.mostly(&["", "{}"])),
        ];
        let meta = Some(self.object(&meta)).filter(|meta| meta != "{}").unwrap_or_default();
        let name_json = quoted(name);
        let params = [
            ("name", self.mostly(&[&name_json, "", "null", "1", r#""\u0061dd""#])),
            (
                "arguments",
                self.mostly(&[
                    arguments,
                    "",
                    "null",
                    "[]",
                    "1e999",
                    r#""{}""#,
                    r#"{"a":1,"a":2}"#,
                    r#"{"a":"\ud800"}"#,
                ]),
            ),
            ("_meta", self.mostly(&[&meta, "{}", "null", "[]"])),
            (
                self.any(&["cursor", "requestState", "inputResponses", "extra"]),
                self.mostly(&["", "null", r#""1""#, "{}"]),
            ),
        ];
        let (params, method_json) = (self.object(&params), quoted(method));
        let message = [
            ("jsonrpc", self.mostly(&[r#""2.0""#, "", "2.0", r#""1.0""#])),
            ("id", self.mostly(&["1", r#""a\"b""#, "-0", "1.0", "1.5", "9223372036854775808", "[]"])),
            ("method", self.mostly(&[&method_json, r#""tools\/call""#, r#""tools/calls""#])),
            ("params", self.mostly(&[&params, "", "null", "[]"])),
            (self.any(&["result", "extra"]), self.mostly(&["", "", "{}"])),
        ];
        let body = self.object(&message) + self.mostly(&["", " ", "}", "{}"]);

        let mut headers = vec![
            (
                "accept",
                self.mostly(&[
                    ACCEPT.1,
                    "application/json",
                    "*/*",
                    "text/event-stream",
                    "text/event-stream,application/json",
                    "application/json;q=0, text/event-stream",
                    r#"a;b=", application/json, text/event-stream,""#,
                ]),
            ),
            (
                "content-type",
                self.mostly(&["application/json", "application/json; charset=utf-8", "application/x+json"]),
            ),
            (
                "mcp-protocol-version",
                self.mostly(&[if is_modern { MODERN } else { LEGACY }, "", MODERN, "2025-03-26", "2099-01-01"]),
            ),
            ("mcp-method", self.mostly(&[era(method), "", "ping"])),
            ("mcp-name", self.mostly(&[era(name), "", "add", "=?base64?YWRk?="])),
            ("mcp-param-branch", self.mostly(&["north", "", "south"])),
            ("mcp-session-id", self.mostly(&["", "made-up"])),
        ];
        headers.extend((self.0.u8(..12) == 0).then(|| headers[self.0.usize(..headers.len())]));
        headers.retain(|(_, value)| !value.is_empty());
        (headers, body)
    }
}

/// Sealed state holds the time, and nothing else may differ.
fn comparable(reply: &str) -> String {
    match reply.split_once(r#""requestState":""#) {
        Some((before, state)) => format!("{before}{}", state.split_once('"').unwrap().1),
        None => reply.into(),
    }
}

fn flags(fast_path: &'static str) -> [&'static str; 5] {
    [fast_path, "--max-output", "1KiB", "--page-size", "3"]
}

#[test]
fn a_plain_call_takes_the_lane_unless_it_is_off() {
    for (fast_path, expected) in [("--short-lane=true", false), ("--short-lane=false", true)] {
        let (mut mcp, server) = (Process::start(&[fast_path]), Server::start("protocol", &[fast_path]));
        for call in [legacy, modern].map(|request| request(1, "tools/call", json!({ "name": "is_under_rmcp" }))) {
            for response in [mcp.exchange(&call), post(&server, &[], &call).json()] {
                assert_eq!(response["result"]["structuredContent"]["result"], expected, "{fast_path} {call}");
            }
        }
    }
}

#[test]
fn stdio_gives_the_same_bytes() {
    let mut servers = ["--short-lane=true", "--short-lane=false"].map(|fast_path| Process::start(&flags(fast_path)));
    let (mut dice, mut successes) = (Dice(fastrand::Rng::with_seed(1)), 0);
    for _ in 0..2000 {
        let (_, line) = dice.request();
        let [on, off] = servers.each_mut().map(|mcp| {
            mcp.send(&line);
            let mut reply = mcp.output.line().unwrap();
            let message: Value = serde_json::from_str(&reply).unwrap();
            if message["method"] == "elicitation/create" {
                mcp.send(json!({ "jsonrpc": "2.0", "id": message["id"], "result": { "action": "decline" } }));
                reply += &mcp.output.line().unwrap();
            }
            comparable(&reply)
        });
        assert_eq!(on, off, "{line}");
        successes += usize::from(on.contains(r#""isError":false"#));
    }
    assert!((200..1800).contains(&successes), "{successes}");
}

#[test]
fn http_gives_the_same_status_and_bytes() {
    let mut statuses = BTreeSet::new();
    for (seed, sessions, requests) in [(2, "--sessions=false", 1000), (3, "--sessions", 200)] {
        let servers = ["--short-lane=true", "--short-lane=false"]
            .map(|fast_path| Server::start("protocol", &[&flags(fast_path)[..], &[sessions]].concat()));
        let mut dice = Dice(fastrand::Rng::with_seed(seed));
        for _ in 0..requests {
            let (headers, body) = dice.request();
            let [on, off] = servers.each_ref().map(|server| {
                let response = server.send("POST /mcp", &headers, &body);
                (response.status, response.header("content-type").to_owned(), comparable(response.text()))
            });
            assert_eq!(on, off, "{headers:?} {body}");
            statuses.insert(on.0);
        }
    }
    assert!(statuses.is_superset(&[200, 400, 404, 406].into()), "{statuses:?}");
}
