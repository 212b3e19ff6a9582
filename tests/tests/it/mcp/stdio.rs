//! A stdio that nothing can corrupt, and calls on it.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::wire::*;
use crate::process::test_app;

const LANES: [&str; 2] = ["--short-lane=true", "--short-lane=false"];

#[test]
fn both_protocol_versions_list_and_call_a_tool() {
    let mut mcp = Process::initialized(&[]);
    for request in [legacy, modern] {
        let list = mcp.exchange(request(1, "tools/list", json!({})));
        let add = list["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "add").unwrap();
        let hints =
            json!({ "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false });
        assert_eq!((&add["description"], &add["annotations"]), (&json!("Add two numbers."), &hints));
        assert_eq!(add["outputSchema"]["required"], json!(["sum"]));
        let result = &mcp.exchange(request(2, "tools/call", tool("add", json!({ "a": 2, "b": "3" }))))["result"];
        assert_eq!(result["structuredContent"], json!({ "sum": 5 }));
        assert_eq!(result["content"], json!([{ "type": "text", "text": r#"{"sum":5}"# }]));
    }
    let discovered = &mcp.request("server/discover", json!({}))["result"];
    assert_eq!(discovered["instructions"], "Measure twice.");
    assert_eq!(discovered["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "protocol");
    mcp.finish();
}

#[test]
fn bad_arguments_are_a_result_that_names_the_field() {
    let deep = format!(r#"{{"value":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let cases = [
        ("add", r#"{"a":1}"#, "`b`"),
        ("add", r#"{"a":1,"b":"x"}"#, "`b`"),
        ("add", r#"{"a":1,"b":2,"force":true}"#, "`force`"),
        ("add", r#"{"a":1,"b":2,"a":3}"#, "`a`"),
        ("add", "[1,2]", "object"),
        ("echo", &deep, "128 deep"),
    ];
    for fast_path in LANES {
        let mut mcp = Process::start(&[fast_path]);
        for (name, arguments, named) in cases {
            let request = modern(1, "tools/call", tool(name, "HERE".into())).to_string();
            let error = failure(&mcp.exchange(request.replace(r#""HERE""#, arguments)));
            assert_eq!(error["code"], "invalid_input");
            assert!(error["message"].as_str().unwrap().contains(named), "{error}");
        }
    }
}

#[test]
fn absent_or_null_arguments_are_the_empty_input() {
    let mut mcp = Process::start(&[]);
    for params in [json!({ "name": "measure" }), tool("measure", Value::Null)] {
        assert_eq!(mcp.request("tools/call", params)["result"]["structuredContent"], json!({ "result": 120 }));
    }
}

#[test]
fn an_unknown_tool_is_a_protocol_error_that_names_a_near_one() {
    let error = &Process::start(&[]).call("mesure", json!({}))["error"];
    assert_eq!(error["code"], -32602);
    assert_eq!(error["message"], "there is no tool named `mesure`; did you mean `measure`?");
}

#[test]
fn a_panic_is_internal_and_the_next_call_works() {
    let mut mcp = Process::start(&[]);
    let response = mcp.call("crash", json!({}));
    assert_eq!(failure(&response)["code"], "internal");
    assert!(!response.to_string().contains("secret"));
    assert_eq!(mcp.call("add", json!({ "a": 1, "b": 1 }))["result"]["isError"], false);
}

#[test]
fn integers_past_64_bits_keep_every_digit() {
    for fast_path in LANES {
        let mut mcp = Process::start(&[fast_path]);
        mcp.send(
            modern(1, "tools/call", tool("next", json!({ "number": 77 })))
                .to_string()
                .replace("77", &(u128::MAX - 1).to_string()),
        );
        let response = mcp.output.line().unwrap();
        assert!(response.contains(&format!(r#""structuredContent":{{"result":{}}}"#, u128::MAX)), "{response}");
    }
}

#[test]
#[cfg(unix)]
fn a_handler_reaches_neither_the_real_stdout_nor_the_real_stdin() {
    let mut mcp = Process::of(test_app("protocol").arg("mcp").stderr(Stdio::piped()));
    assert_eq!(mcp.call("shout", json!({}))["result"]["structuredContent"], json!({ "result": "" }));
    mcp.finish();
    let log = std::io::read_to_string(mcp.child.stderr.take().unwrap()).unwrap();
    assert_eq!(log, "noise from the handler\nnoise from a child\n");
}

#[test]
fn a_bad_line_is_refused_and_the_server_goes_on() {
    let padding = "x".repeat(200_000);
    let id_first = legacy(7, "tools/call", tool("echo", json!({ "value": padding }))).to_string();
    let id_last = json!({ "method": "tools/call", "params": tool("echo", json!({ "value": padding })), "jsonrpc": "2.0", "id": 8 });
    let cases: [(&[u8], _, _); 9] = [
        (b"hello", -32700, Value::Null),
        (br#"{"jsonrpc":"2.0","id":1,"#, -32700, Value::Null),
        (b"\"\xff\"", -32700, Value::Null),
        (b"[]", -32600, Value::Null),
        (br#"{"jsonrpc":"1.0","id":5,"method":"ping"}"#, -32600, json!(5)),
        (br#"{"jsonrpc":"2.0","id":6,"method":"tools/call","params":[]}"#, -32600, json!(6)),
        (id_first.as_bytes(), -32600, json!(7)),
        (&id_last.to_string().into_bytes(), -32600, json!(8)),
        (padding.as_bytes(), -32600, Value::Null),
    ];
    let mut mcp = Process::start(&["--max-body", "1KiB"]);
    for (line, code, id) in cases {
        mcp.input.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let response = mcp.receive();
        assert_eq!((&response["error"]["code"], &response["id"]), (&json!(code), &id), "{response}");
        assert_eq!(response["error"]["data"]["code"] == "too_large", line.len() > 1024);
        assert_eq!(mcp.exchange(legacy(9, "ping", json!({})))["result"], json!({}));
    }
    mcp.send(notification("cancelled", json!({ "requestId": [] })));
    mcp.finish();
}

#[test]
fn it_serves_a_file_saved_on_windows_into_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in"), folder.path().join("out"));
    let rest = |id| modern(id, "tools/call", tool("rest", json!({ "millis": 50 })));
    std::fs::write(&input, format!("\u{feff}{}\r\n\r\n{}", rest(1), rest(2))).unwrap();
    let mut command = test_app("protocol");
    command.arg("mcp").stdin(std::fs::File::open(input).unwrap()).stdout(std::fs::File::create(&output).unwrap());
    assert!(command.status().unwrap().success());
    let output = std::fs::read_to_string(output).unwrap();
    assert_eq!(output.lines().filter(|line| line.contains(r#"{"result":50}"#)).count(), 2, "{output}");
}

#[test]
#[cfg(unix)]
fn it_serves_a_socket_pair() {
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let end = || std::os::fd::OwnedFd::from(theirs.try_clone().unwrap());
    let mut child = test_app("protocol").arg("mcp").stdin(end()).stdout(end()).spawn().unwrap();
    writeln!(ours, "{}", modern(1, "tools/call", tool("measure", json!({})))).unwrap();
    assert!(Lines::of(ours.try_clone().unwrap()).line().unwrap().contains("120 cm"));
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_empty_input_or_a_closed_output_ends_it_well() {
    Process::start(&[]).finish();
    let mut child = test_app("protocol").arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{}", modern(1, "tools/call", tool("wait", json!({ "label": "it" })))).unwrap();
    writeln!(input, "{}", legacy(2, "ping", json!({}))).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn thousands_of_piped_requests_wait_their_turn() {
    for fast_path in LANES {
        let mut mcp = Process::start(&[fast_path, "--max-calls", "4"]);
        (0..2000).for_each(|id| mcp.send(legacy(id, "tools/call", tool("rest", json!({ "millis": id % 50 / 49 })))));
        mcp.input = None;
        let answered = |response: Value| (response["result"]["isError"] == false).then(|| response["id"].as_u64());
        let ids: BTreeSet<_> = (0..2000).filter_map(|_| answered(mcp.receive())).collect();
        assert_eq!(ids.len(), 2000);
        mcp.finish();
    }
}

#[test]
fn a_cancellation_reaches_each_kind_of_handler_and_silences_its_response() {
    for fast_path in LANES {
        let mut mcp = Process::start(&[fast_path]);
        for (id, name) in (1..).zip(["wait", "block", "glue"]) {
            let request = modern(id, "tools/call", tool(name, json!({ "label": name })));
            mcp.send(&request);
            journal_has(&format!("{name} began"), |params| mcp.request("tools/call", params));
            assert_eq!(mcp.exchange(&request)["error"]["code"], -32600, "its id is in use");
            mcp.send(notification("cancelled", json!({ "requestId": id })));
            journal_has(&format!("{name} ended"), |params| mcp.request("tools/call", params));
        }
        mcp.finish();
    }
}

#[test]
#[cfg(unix)]
fn the_signal_to_stop_lets_calls_drain_to_a_deadline() {
    let mut mcp = Process::start(&["--drain-timeout", "1500ms"]);
    mcp.send(modern(1, "tools/call", tool("rest", json!({ "millis": 400 }))));
    mcp.send(modern(2, "tools/call", tool("wait", json!({ "label": "it" }))));
    mcp.send(legacy(3, "ping", json!({})));
    let first = mcp.receive();
    assert!(
        std::process::Command::new("sh").args(["-c", &format!("kill {}", mcp.child.id())]).status().unwrap().success()
    );
    assert_eq!(
        BTreeSet::from([first, mcp.receive()].map(|response| response["id"].as_u64())),
        [Some(1), Some(3)].into()
    );
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn print_config_gives_a_command_that_works_from_any_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("key"), "k".repeat(32)).unwrap();
    let mut command = test_app("protocol");
    command.args(["mcp", "--print-config", "--read-only", "--state-key-file", "key"]).current_dir(&folder);
    let printed = command.env("ONEFOLD_MAX_CALLS", "7").output().unwrap();
    assert!(String::from_utf8_lossy(&printed.stderr).contains("ONEFOLD_MAX_CALLS is set"));
    let server = &serde_json::from_slice::<Value>(&printed.stdout).unwrap()["mcpServers"]["protocol"];
    let mut configured = std::process::Command::new(server["command"].as_str().unwrap());
    configured
        .args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()))
        .env("TEST_APP", "protocol");
    let list = Process::of(&mut configured).request("tools/list", json!({}));
    let tools = names(&list["result"]["tools"]);
    assert!(tools.contains(&"add") && !tools.contains(&"note"), "{tools:?}");
}

#[test]
fn a_bad_escape_in_a_key_is_an_error_and_does_not_hide_the_members_after_it() {
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","_meta":{"\ud800":1}}}"#;
    assert_eq!(Process::start(&[]).exchange(call)["error"]["code"], -32700);
}
