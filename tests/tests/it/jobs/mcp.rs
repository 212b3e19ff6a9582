use std::process::Stdio;

use serde_json::{Value, json};

use super::{Deployment, job, settled};
use crate::mcp::wire::{self, CAPABILITIES, Process, Stream, failure, legacy, modern, notification, tool};
use crate::process::{Server, eventually};

/// A request from a client that declares the tasks extension.
pub fn task_request(server: &Server, headers: &[(&str, &str)], method: &str, params: Value) -> Value {
    wire::messages(&wire::post(server, headers, &modern(1, method, with_tasks(params)))).pop().unwrap()
}

fn with_tasks(mut params: Value) -> Value {
    params["_meta"][CAPABILITIES] = json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } });
    params
}

#[track_caller]
fn start_task(server: &Server, name: &str, arguments: Value) -> Value {
    let task = &task_request(server, &[], "tools/call", tool(name, arguments))["result"];
    assert_eq!([&task["resultType"], &task["status"]], ["task", "working"], "{task}");
    json!({ "taskId": task["taskId"] })
}

#[track_caller]
fn task_when(server: &Server, id: &Value, member: &str, value: &str) -> Value {
    let mut task = Value::Null;
    eventually(&format!("the task's {member} is {value}"), || {
        task = task_request(server, &[], "tasks/get", id.clone())["result"].take();
        task[member] == value
    });
    task
}

fn stdio(site: &Deployment, flags: &str) -> Process {
    Process::of(site.command(&format!("mcp {flags}")).stderr(Stdio::null()))
}

#[test]
fn a_task_is_a_job_on_any_replica() {
    let site = Deployment::new();
    let (front, other) = (site.server("--workers 0"), site.server(""));
    let id = start_task(&front, "t_once", json!({ "label": "a", "gated": true }));
    task_when(&other, &id, "statusMessage", "1/2 started");
    assert_eq!(task_request(&front, &[], "tasks/cancel", id.clone())["result"]["resultType"], "complete");
    task_when(&front, &id, "status", "cancelled");
    assert_eq!(job(&front, id["taskId"].as_str().unwrap())["status"], "cancelled");

    let id = start_task(&front, "t_wipe", json!({}));
    task_when(&front, &id, "status", "input_required");
    let wrong = json!({ "taskId": id["taskId"], "inputResponses": { "first": { "action": "accept", "content": { "sure": 3 } } } });
    assert_eq!(task_request(&front, &[], "tasks/update", wrong)["error"]["code"], -32602);
    for (key, left) in [("unknown", 2), ("second", 1), ("first", 0)] {
        let responses = json!({ key: { "action": "accept", "content": { "sure": true } } });
        task_request(&front, &[], "tasks/update", json!({ "taskId": id["taskId"], "inputResponses": responses }));
        let task = task_request(&other, &[], "tasks/get", id.clone());
        assert_eq!(task["result"]["inputRequests"].as_object().map_or(0, |open| open.len()), left, "{task}");
    }
    assert_eq!(task_when(&front, &id, "status", "completed")["result"]["structuredContent"]["result"], "wiped");
}

#[test]
fn a_task_ends_with_what_the_tool_would_have_returned() {
    let site = Deployment::new();
    let server = site.server("");
    let fail = |code| start_task(&server, "t_flaky", json!({ "label": code, "code": code, "times": 1 }));
    assert_eq!(failure(&task_when(&server, &fail("refused"), "status", "completed"))["reason"], "asked_for");
    let error = &task_when(&server, &fail("internal"), "status", "failed")["error"];
    assert!(error["code"] == -32603 && !error.to_string().contains("secret"), "{error}");

    let id = start_task(&server, "t_largest", json!({}));
    assert_eq!(task_when(&server, &id, "status", "completed")["result"]["content"][0]["text"], "a lot");
    let get = modern(1, "tasks/get", with_tasks(id));
    assert!(wire::post(&server, &[], &get).text().contains(&u128::MAX.to_string()));
    let mut process = stdio(&site, "");
    process.send(get);
    assert!(process.output.line().unwrap().contains(&u128::MAX.to_string()));
}

#[test]
fn a_client_without_tasks_waits_with_progress_until_the_deadline() {
    let site = Deployment::new();
    let (server, _worker) = (site.server("--workers 0 --timeout 3s"), site.worker(""));
    let mut call = tool("t_once", json!({ "label": "a", "gated": true }));
    call["_meta"]["progressToken"] = 7.into();
    let stream = Stream::open(&server, &[], &modern(1, "tools/call", call));
    assert_eq!(stream.events.event().unwrap()["params"]["message"], "started");
    let error = failure(&stream.events.event().unwrap());
    assert_eq!(
        [&error["code"], &error["reason"], &error["data"]["job"]["status"]],
        ["timeout", "still_running", "running"]
    );
    site.open_gate("a");
    let ended = wire::request(
        &server,
        "tools/call",
        tool("jobs_get", json!({ "id": error["data"]["job"]["id"], "wait": "30s" })),
    );
    assert_eq!(ended["result"]["structuredContent"]["result"]["label"], "a");
    assert_eq!(wire::request(&server, "tools/call", tool("t_brief", json!({ "label": "b" })))["error"]["code"], -32021);
}

#[test]
fn a_waiting_client_of_the_older_protocol_is_asked_and_can_cancel() {
    let site = Deployment::new();
    let mut process = stdio(&site, "");
    let mut hello = wire::initialize();
    hello["params"]["capabilities"]["extensions"] = json!({ "io.modelcontextprotocol/tasks": {} });
    assert_eq!(process.exchange(hello)["result"]["capabilities"].get("extensions"), None);
    process.send(notification("initialized", json!({})));

    let mut message = process.exchange(legacy(1, "tools/call", tool("t_wipe", json!({}))));
    while message["method"] == "elicitation/create" {
        let result = json!({ "action": "accept", "content": { "sure": true } });
        message = process.exchange(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }));
    }
    assert_eq!(message["result"]["structuredContent"]["result"], "wiped", "{message}");
    let jobs = process.exchange(legacy(2, "tools/call", tool("jobs_list", json!({}))));
    assert_eq!(jobs["result"]["structuredContent"]["items"].as_array().unwrap().len(), 1);

    process.send(legacy(3, "tools/call", tool("t_once", json!({ "label": "a", "gated": true }))));
    site.sees("start a");
    process.send(notification("cancelled", json!({ "requestId": 3 })));
    site.sees("cancelled a");
}

#[test]
fn a_job_outlives_the_connection_of_the_call_that_waits_for_it() {
    let site = Deployment::new();
    let server = site.server("");
    let stream =
        Stream::open(&server, &[], &modern(1, "tools/call", tool("t_once", json!({ "label": "a", "gated": true }))));
    site.sees("start a");
    drop(stream);
    let id = server.get("/jobs").json()["items"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(server.get(&format!("/jobs/{id}?wait=500ms")).json()["status"], "running");
    site.open_gate("a");
    assert_eq!(settled(&server, &id)["status"], "succeeded");
}

#[test]
fn a_call_is_answered_after_the_input_has_ended() {
    let site = Deployment::new();
    let mut process = stdio(&site, "");
    process.send(modern(1, "tools/call", tool("t_once", json!({ "label": "a", "millis": 100 }))));
    process.input = None;
    assert_eq!(process.receive()["result"]["structuredContent"]["label"], "a");
    process.finish();
}
