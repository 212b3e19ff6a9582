//! What a caller sees and may do, with filters and with authentication.

use serde_json::{Value, json};

use super::questions::{answering, table};
use super::wire::*;
use crate::process::{Server, test_app};

const READER: (&str, &str) = ("authorization", "Bearer reader-0123456789abcdef0123456789");
const ADA: (&str, &str) = ("authorization", "Bearer ada-0123456789abcdef0123456789abc");
const BOB: (&str, &str) = ("authorization", "Bearer bob-0123456789abcdef0123456789abc");
const OUTSIDER: (&str, &str) = ("authorization", "Bearer outsider-0123456789abcdef01234567");

fn guarded(flags: &[&str]) -> Server {
    let callers =
        [("reader", READER, "shop:read"), ("ada", ADA, "shop:*"), ("bob", BOB, "shop:*"), ("out", OUTSIDER, "other:*")];
    let tokens = callers.map(|(name, (_, header), scopes)| format!("{name} {} {scopes}", &header[7..])).join("\n");
    Server::of(test_app("protocol").arg("serve").args(flags).env("ONEFOLD_TOKENS", tokens))
}

#[test]
fn read_only_lists_only_queries_and_a_command_moves_nothing() {
    for flags in [&["--read-only"][..], &["--read-only", "--tool-search"]] {
        let mut mcp = Process::start(flags);
        let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
        assert!(tools.as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true), "{tools}");
        let note = json!({ "text": "oiled" });
        assert_eq!(mcp.call("note", note.clone())["error"]["code"], -32602);
        assert_ne!(mcp.call("call_tool", tool("note", note))["result"]["isError"], false);
        assert_eq!(mcp.call("journal", json!({}))["result"]["structuredContent"], json!({ "result": [] }));
    }
}

#[test]
fn what_a_filter_leaves_out_is_not_there() {
    let mut mcp = Process::start(&["--id", "shop.add,shop.pencil"]);
    assert_eq!(names(&mcp.request("tools/list", json!({}))["result"]["tools"]), ["add"]);
    assert_eq!(mcp.request("resources/read", json!({ "uri": "shop://journal" }))["error"]["code"], -32602);
    assert_eq!(mcp.request("prompts/get", json!({ "name": "review" }))["error"]["code"], -32602);
}

#[test]
fn every_way_to_a_capability_is_challenged() {
    let server = guarded(&["--tool-search"]);
    let completion =
        json!({ "ref": { "type": "ref/prompt", "name": "advice" }, "argument": { "name": "wood", "value": "" } });
    for (method, params) in [
        ("tools/call", tool("measure", json!({}))),
        ("tools/call", json!({ "name": "measure", "_meta": { "progressToken": 1 } })),
        ("tools/call", tool("call_read_only_tool", json!({ "name": "measure" }))),
        ("tools/call", tool("call_tool", json!({ "name": "measure" }))),
        ("resources/read", json!({ "uri": "shop://tool/saw" })),
        ("prompts/get", json!({ "name": "review" })),
        ("completion/complete", completion),
        ("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": ["shop://journal"] } })),
    ] {
        let message = modern(1, method, params);
        assert_eq!(post(&server, &[], &message).status, 401, "{message}");
        let refusal = post(&server, &[OUTSIDER], &message);
        assert_eq!(refusal.status, 403, "{message}");
        assert!(refusal.header("www-authenticate").contains(r#"scope="shop:read""#));
        assert_eq!(Stream::open(&server, &[READER], &message).events.line().unwrap(), "HTTP/1.1 200 OK");
    }
}

#[test]
fn lists_and_search_show_a_caller_only_what_they_may_call() {
    let (listing, searching) = (guarded(&[]), guarded(&["--tool-search"]));
    let result =
        |server, token, method, params| post(server, token, &modern(1, method, params)).json()["result"].take();
    let search = tool("search_tools", json!({ "limit": 100 }));
    for (token, has_queries, has_commands) in [(&[ADA][..], true, true), (&[READER], true, false), (&[], false, false)]
    {
        let (listed, found) =
            (result(&listing, token, "tools/list", json!({})), result(&searching, token, "tools/call", search.clone()));
        let tools = names(&listed["tools"]);
        assert_eq!(["add", "measure", "note"].map(|name| tools.contains(&name)), [true, has_queries, has_commands]);
        assert_eq!(names(&found["structuredContent"]["tools"]), tools);
        assert_eq!(listed["cacheScope"], "private");
        assert_eq!(names(&result(&listing, token, "prompts/list", json!({}))["prompts"]).is_empty(), !has_queries);
        let described = result(&searching, token, "tools/call", tool("describe_tool", json!({ "name": "note" })));
        assert_eq!(described["isError"], !has_commands);
    }
}

#[test]
fn a_session_and_sealed_state_serve_only_their_own_caller() {
    let server = guarded(&["--sessions"]);
    let session = open_session(&server, &[ADA]);
    let ping = |token| post(&server, &[token, ("mcp-session-id", &session)], &legacy(1, "ping", json!({}))).status;
    assert_eq!(server.send("DELETE /mcp", &[BOB, ("mcp-session-id", &session)], "").status, 404);
    assert_eq!([ping(BOB), ping(ADA)], [404, 200]);

    let call = |token, params: &Value| post(&server, &[token], &modern(1, "tools/call", params.clone())).json();
    let again = answering(table(), &call(ADA, &table()), "material", json!({ "wood": "oak" }));
    assert_eq!(call(BOB, &again)["error"]["data"]["reason"], "invalid_state");
    assert_eq!(call(ADA, &again)["result"]["resultType"], "input_required");
}

#[test]
fn a_notice_to_one_caller_reaches_no_other() {
    let server = guarded(&[]);
    let watched = json!({ "notifications": { "resourceSubscriptions": ["shop://journal", "shop://tool/saw"] } });
    let streams =
        [ADA, BOB].map(|who| Stream::open(&server, &[who], &modern(1, "subscriptions/listen", watched.clone())));
    streams.iter().for_each(|stream| assert!(stream.events.event().is_some()));
    assert_eq!(server.send("POST /reminders", &[ADA], "").status, 204);
    let first_heard = streams.map(|stream| stream.events.event().unwrap()["params"]["uri"].take());
    assert_eq!(first_heard, ["shop://journal", "shop://tool/saw"]);
}
