//! Questions to the user in both protocol versions, and the sealed state between rounds.

use serde_json::{Value, json};

use super::wire::*;
use crate::process::{Server, eventually, test_app};

fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

pub fn table() -> Value {
    tool("build", json!({ "item": "table", "count": 2 }))
}

/// The call again, with an answer and the state of the round that asked.
pub fn answering(mut call: Value, asked: &Value, key: &str, content: Value) -> Value {
    call["inputResponses"] = json!({ key: accept(content) });
    call["requestState"] = asked["result"]["requestState"].clone();
    call
}

fn built() -> Value {
    json!({ "result": { "item": "table", "count": 2, "wood": "oak", "built": true } })
}

#[test]
fn replicas_with_one_key_take_turns_at_the_rounds_of_a_call() {
    let (folder, key) = (tempfile::tempdir().unwrap(), "0123456789abcdef0123456789abcdef");
    let file = folder.path().join("key");
    std::fs::write(&file, format!("\u{feff}{key}\r\n")).unwrap();
    let one = Server::start("protocol", &["--state-key-file", file.to_str().unwrap()]);
    let other = Server::of(test_app("protocol").arg("serve").env("ONEFOLD_STATE_KEY", key));

    let first = request(&one, "tools/call", table());
    let form = &first["result"]["inputRequests"]["material"]["params"];
    assert_eq!([&first["result"]["resultType"], &form["message"]], ["input_required", "What is the table made of?"]);
    let wood = json!({ "type": "string", "description": "The wood to use.", "enum": ["oak", "olive", "pine"] });
    assert_eq!(
        form["requestedSchema"],
        json!({ "type": "object", "properties": { "wood": wood }, "required": ["wood"] })
    );
    let second = request(&other, "tools/call", answering(table(), &first, "material", json!({ "wood": "oak" })));
    let respelt = tool("build", json!({ "count": 2.0, "item": "table" }));
    let third = request(&one, "tools/call", answering(respelt, &second, "confirm", json!({ "sure": true })));
    assert_eq!(third["result"]["structuredContent"], built(), "{third}");
}

#[test]
fn state_is_refused_if_changed_or_from_another_call_or_server() {
    let mut mcp = Process::start(&[]);
    let asked = mcp.request("tools/call", table());
    let again = |call| answering(call, &asked, "material", json!({ "wood": "oak" }));
    let mut changed = again(table());
    changed["requestState"] = changed["requestState"].as_str().unwrap().replacen('.', ".A", 1).into();
    for refusal in [
        mcp.request("tools/call", changed),
        mcp.request("tools/call", again(tool("build", json!({ "item": "chair", "count": 2 })))),
        mcp.request("tools/call", again(tool("echo", table()["arguments"].take()))),
        Process::start(&[]).request("tools/call", again(table())),
    ] {
        assert_eq!(
            (&refusal["error"]["code"], &refusal["error"]["data"]["reason"]),
            (&json!(-32602), &json!("invalid_state"))
        );
    }
    assert_eq!(mcp.request("tools/call", again(table()))["result"]["resultType"], "input_required");
}

#[test]
fn a_question_expires() {
    let mut mcp = Process::initialized(&["--question-timeout", "50ms"]);
    let again = answering(table(), &mcp.request("tools/call", table()), "material", json!({ "wood": "oak" }));
    eventually("the state expires", || mcp.request("tools/call", again.clone())["error"]["code"] == -32602);

    assert_eq!(mcp.exchange(legacy(1, "tools/call", table()))["method"], "elicitation/create");
    let response = std::iter::repeat_with(|| mcp.receive()).find(|message| message.get("result").is_some());
    assert_eq!(failure(&response.unwrap())["reason"], "unanswered");
}

#[test]
fn a_short_key_stops_the_start_and_stays_out_of_the_message() {
    let output = test_app("protocol").arg("mcp").env("ONEFOLD_STATE_KEY", "hunter2").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && message.contains("ONEFOLD_STATE_KEY holds fewer") && !message.contains("hunter2")
    );
}

#[test]
fn an_older_client_is_asked_by_requests_of_the_server() {
    for fast_path in ["--short-lane=true", "--short-lane=false"] {
        let mut mcp = Process::initialized(&[fast_path]);
        let mut converse = |answers: &[Value]| {
            answers.iter().fold(mcp.exchange(legacy(1, "tools/call", table())), |asked, answer| {
                assert_eq!(asked["method"], "elicitation/create");
                mcp.exchange(json!({ "jsonrpc": "2.0", "id": asked["id"], "result": answer }))
            })
        };
        let done = converse(&[accept(json!({ "wood": "oak" })), accept(json!({ "sure": true }))]);
        assert_eq!(done["result"]["structuredContent"], built());
        assert_eq!(failure(&converse(&[json!({ "action": "decline" })]))["reason"], "declined");
        assert_eq!(failure(&converse(&[accept(json!({ "wood": "ash" }))]))["code"], "invalid_input");
    }
}

#[test]
fn a_question_that_is_open_at_the_end_of_input_is_given_up() {
    let mut mcp = Process::initialized(&[]);
    assert_eq!(mcp.exchange(legacy(1, "tools/call", table()))["method"], "elicitation/create");
    mcp.input = None;
    let response = std::iter::repeat_with(|| mcp.receive()).find(|message| message.get("result").is_some());
    assert_eq!(failure(&response.unwrap())["code"], "input_required");
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn a_client_that_cannot_be_asked_is_told_to_answer_up_front() {
    let server = Server::start("protocol", &[]);
    for request in [legacy, modern] {
        let mut call = table();
        call["_meta"] = json!({ CAPABILITIES: {} });
        let message = request(1, "tools/call", call.clone());
        let response = post(&server, &[], &message);
        let error = if message["params"]["_meta"][VERSION].is_null() {
            failure(&response.json())
        } else {
            let error = response.json()["error"].take();
            assert_eq!((response.status, &error["code"]), (400, &json!(-32021)));
            assert_eq!(error["data"]["requiredCapabilities"], json!({ "elicitation": { "form": {} } }));
            assert_eq!(error["data"]["questions"][0]["key"], "material");
            error["data"].clone()
        };
        assert_eq!([&error["code"], &error["data"]["questions"][0]["key"]], ["input_required", "material"]);
        assert!(error["message"].as_str().unwrap().contains("dev.onefold/answers"));
        call["_meta"]["dev.onefold/answers"] = json!({ "material": { "wood": "oak" }, "confirm": { "sure": true } });
        assert_eq!(post(&server, &[], &request(1, "tools/call", call)).json()["result"]["structuredContent"], built());
    }
}
