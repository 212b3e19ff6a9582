use serde_json::{Value, json};

use super::with_folder;
use crate::process::Server;
use crate::production::{begin_with, mcp, rest_of};

fn call(server: &Server, name: &str, arguments: Value) -> Value {
    mcp(server, &[], "tools/call", json!({ "name": name, "arguments": arguments })).json()["result"].take()
}

#[track_caller]
fn error(result: &Value) -> Value {
    assert_eq!(result["isError"], true, "{result}");
    result["content"][0]["text"].as_str().unwrap().parse().unwrap()
}

#[test]
fn a_tool_returns_the_items_that_fit_and_says_so() {
    let server = Server::start("transfers", &["--max-output", "2KiB", "--timeout", "500ms"]);
    let tools = mcp(&server, &[], "tools/list", json!({})).json()["result"]["tools"].take();
    let schema = &tools.as_array().unwrap().iter().find(|tool| tool["name"] == "rows").unwrap()["outputSchema"];
    let [all, cut] =
        [2, u32::MAX].map(|count| call(&server, "rows", json!({ "count": count }))["structuredContent"].take());
    assert!(
        jsonschema::is_valid(schema, &all)
            && jsonschema::is_valid(schema, &cut)
            && !jsonschema::is_valid(schema, &json!({ "items": [1], "complete": true }))
    );
    assert_eq!((all["items"][1]["n"].as_u64(), &all["complete"], all.get("hint")), (Some(1), &json!(true), None));
    assert!(cut["complete"] == false && (1900..=2048).contains(&cut.to_string().len()), "{cut}");
    assert!(cut["hint"].as_str().unwrap().contains("`count`"));

    let late = call(&server, "feed", json!({ "count": 2 }))["structuredContent"].take();
    assert_eq!((&late["items"], &late["complete"]), (&json!([0, 1]), &json!(false)));
    assert_eq!(error(&call(&server, "feed", json!({ "count": 0 })))["code"], "timeout");
    assert_eq!(error(&call(&server, "rows", json!({ "count": 1, "text": "a".repeat(2048) })))["code"], "too_large");
    let rendered = call(&server, "timed", json!({}))["content"][0]["text"].take();
    assert!(rendered.as_str().unwrap().starts_with("item 1\nitem 2\nthe stream had not ended"), "{rendered}");
}

#[test]
fn a_command_whose_items_do_not_fit_still_runs_to_its_end() {
    let server = Server::start("transfers", &["--max-output", "2KiB"]);
    let hint = call(&server, "import", json!({ "count": 20_000 }))["structuredContent"]["hint"].take();
    assert!(hint.as_str().unwrap().contains("do not repeat it"));
    assert_eq!(server.get("/made").json(), 20_000);
}

#[test]
fn a_tool_takes_a_file_s_content_and_never_its_place() {
    let (server, folder) = with_folder(&[]);
    std::fs::write(folder.path().join("a"), "secret").unwrap();
    let path = folder.path().join("a").display().to_string();
    let size = |file: Value| call(&server, "size", json!({ "file": file }));
    for place in [format!("file://{path}"), format!("http://{}/files/a", server.address), path] {
        assert!(error(&size(json!(place)))["message"].as_str().unwrap().contains("never read"));
    }
    for (file, bytes) in [
        (json!("data:,a%20b"), 3),
        (json!({ "media_type": "a/b", "data": "aGk=" }), 2),
        (json!({ "media_type": "a/b", "data": "", "uri": "upload:0" }), 0),
    ] {
        assert_eq!(size(file)["structuredContent"]["result"], bytes);
    }
    let large = format!("data:,{}", "a".repeat((1 << 20) + 1));
    assert_eq!(error(&call(&server, "echo", json!({ "file": large })))["code"], "too_large");
    assert_eq!(error(&call(&server, "several", json!({ "pages": [large, large] })))["code"], "too_large");
}

#[test]
fn a_small_download_is_embedded_and_a_large_one_is_a_link() {
    for public in [None, Some("https://files.example/v1")] {
        let flags =
            ["--max-output", "1KiB"].into_iter().chain(public.into_iter().flat_map(|url| ["--public-url", url]));
        let (server, folder) = with_folder(&flags.collect::<Vec<_>>());
        std::fs::write(folder.path().join("a"), "a".repeat(1025)).unwrap();
        assert_eq!(call(&server, "letters", json!({ "size": 2 }))["content"][0]["resource"]["text"], "aa");
        let link = call(&server, "get", json!({ "name": "a", "save_as": "b&c.txt" }))["content"][0].take();
        let base = public.map_or(format!("http://{}", server.address), String::from);
        assert_eq!(
            (&link["type"], &link["size"], &link["name"]),
            (&json!("resource_link"), &json!(1025), &json!("b&c.txt"))
        );
        assert_eq!(server.get(link["uri"].as_str().unwrap().strip_prefix(&base).unwrap()).body.len(), 1025);
        let broken = error(&call(&server, "letters", json!({ "size": 2, "fails": true })));
        assert!(broken["code"] == "internal" && !broken.to_string().contains("secret"));
    }
}

#[test]
fn a_link_names_the_host_that_was_checked() {
    let server = Server::start("transfers", &["--max-output", "1KiB"]);
    let params = json!({ "name": "letters", "arguments": { "size": 2000 } });
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    let (line, accept) = (format!("POST http://{}/mcp", server.address), "mcp-protocol-version: 2025-06-18");
    let answer = rest_of(begin_with(&server, &line, accept, &message));
    assert!(answer.contains(&format!(r#""uri":"http://{}/letters?size=2000""#, server.address)), "{answer}");
}

#[test]
fn on_stdio_a_large_download_has_no_link() {
    let client = onefold_tests::transfers::app().settings(|settings| settings.max_output = 100).client();
    let error = client.call(onefold::Surface::Mcp, "transfers.letters", json!({ "size": 101 })).unwrap_err();
    assert!(error.reason() == Some("output_too_large") && error.message().contains("GET /letters"), "{error}");
}
