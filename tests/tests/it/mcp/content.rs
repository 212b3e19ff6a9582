//! Rich results, resources, prompts and completion.

use onefold::Surface;
use serde_json::{Value, json};

use super::wire::*;

#[test]
fn every_kind_of_output_comes_back_as_the_dispatcher_gave_it() {
    let client = onefold_tests::protocol::app().client();
    let calls = [
        ("add", json!({ "a": 1, "b": 2 })),
        ("add", json!({ "a": 1 })),
        ("echo", json!({ "value": [null, { "result": "x\n" }] })),
        ("measure", json!({})),
        ("drawing", json!({})),
        ("report", json!({})),
        ("pencil", json!({})),
        ("tool", json!({ "name": "sand block" })),
        ("plan", json!({ "path": "a/b c" })),
        ("advice", json!({ "wood": "oak", "planks": 2 })),
        ("advice", json!({ "wood": "ash" })),
        ("review", json!({})),
    ];
    for (name, input) in calls {
        let [direct, mcp] =
            [Surface::Direct, Surface::Mcp].map(|surface| client.call(surface, &format!("shop.{name}"), &input));
        assert_eq!(mcp, direct, "{name}");
    }
}

#[test]
fn a_model_reads_text_as_it_is_and_what_render_made() {
    let mut mcp = Process::start(&[]);
    for (name, arguments, text, result) in [
        ("branch", json!({ "branch": "north" }), "north", json!("north")),
        ("measure", json!({}), "120 cm", json!(120)),
        ("stock", json!({ "limit": 2 }), r#"{"result":[0,1]}"#, json!([0, 1])),
        ("note", json!({ "text": "" }), r#"{"result":null}"#, Value::Null),
    ] {
        let reply = &mcp.call(name, arguments)["result"];
        assert_eq!(
            (&reply["content"][0]["text"], &reply["structuredContent"]),
            (&json!(text), &json!({ "result": result }))
        );
    }
}

#[test]
fn a_file_becomes_the_block_that_its_media_type_calls_for() {
    let mut mcp = Process::start(&[]);
    let image = &mcp.call("drawing", json!({}))["result"]["content"][0];
    assert_eq!([&image["type"], &image["mimeType"], &image["data"]], ["image", "image/png", "iVBORw=="]);
    let report = &mcp.call("report", json!({}))["result"];
    let [text, table, sound, archive, caption] = &report["content"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&text["text"], &sound["type"], &caption["text"]], ["In stock:", "audio", "Three files."]);
    assert_eq!([&table["resource"]["uri"], &table["resource"]["text"]], ["attachment:///stock%20list.csv", "oak,3\n"]);
    assert_eq!([&archive["resource"]["mimeType"], &archive["resource"]["blob"]], ["application/zip", "AQ=="]);
    assert_eq!(report.get("structuredContent"), None);
}

#[test]
fn resources_are_listed_and_read_with_cache_hints() {
    let mut mcp = Process::start(&[]);
    let plain = &mcp.request("resources/list", json!({}))["result"];
    assert_eq!(names(&plain["resources"]), ["shop.journal", "shop.pencil"]);
    assert_eq!((&plain["ttlMs"], &plain["cacheScope"]), (&json!(60_000), &json!("public")));
    let templates = &mcp.request("resources/templates/list", json!({}))["result"]["resourceTemplates"];
    assert_eq!(
        [&templates[0]["uriTemplate"], &templates[1]["uriTemplate"]],
        ["shop://plans/{+path}", "shop://tool/{name}"]
    );
    for (uri, media_type, text, ttl) in [
        ("shop://journal", "application/json", "[]", 0),
        ("shop://tool/pencil", "text/plain", "Behind your ear.", 0),
        ("shop://tool/sand%20block", "text/plain", "The sand block hangs on the wall.", 30_000),
    ] {
        let read = &mcp.request("resources/read", json!({ "uri": uri }))["result"];
        assert_eq!(read["contents"], json!([{ "uri": uri, "mimeType": media_type, "text": text }]));
        assert_eq!((&read["ttlMs"], &read["cacheScope"]), (&json!(ttl), &json!("private")));
    }
}

#[test]
fn a_missing_resource_has_the_code_of_the_protocol_version() {
    let mut mcp = Process::initialized(&[]);
    for uri in ["shop://tool/axe", "shop://tool/a/b", "other://x"] {
        let errors = [legacy, modern]
            .map(|request| mcp.exchange(request(1, "resources/read", json!({ "uri": uri })))["error"].take());
        assert_eq!([&errors[0]["code"], &errors[1]["code"]], [-32002, -32602]);
        assert_eq!([&errors[1]["data"]["uri"], &errors[1]["data"]["code"]], [uri, "not_found"]);
    }
}

#[test]
fn a_prompt_takes_strings_for_typed_arguments() {
    let mut mcp = Process::start(&[]);
    let listed = &mcp.request("prompts/list", json!({}))["result"]["prompts"][0];
    assert_eq!(
        listed["arguments"],
        json!([{ "name": "wood", "required": true }, { "name": "planks", "required": false }])
    );
    let got = mcp.request("prompts/get", tool("advice", json!({ "wood": "pine", "planks": "3" })));
    let content = json!({ "type": "text", "text": r#"What can I make of 3 planks of "pine"?"# });
    assert_eq!(got["result"]["messages"], json!([{ "role": "user", "content": content }]));
    for params in [tool("advice", json!({})), tool("advise", json!({}))] {
        assert_eq!(mcp.request("prompts/get", params)["error"]["code"], -32602);
    }
}

#[test]
fn completion_comes_from_an_enum_or_a_function() {
    let mut mcp = Process::start(&[]);
    let mut complete = |reference: &Value, name: &str, value: &str| {
        let params = json!({ "ref": reference, "argument": { "name": name, "value": value } });
        mcp.request("completion/complete", params)["result"]["completion"].take()
    };
    let advice = json!({ "type": "ref/prompt", "name": "advice" });
    let tool = json!({ "type": "ref/resource", "uri": "shop://tool/{name}" });
    assert_eq!(complete(&advice, "wood", "O")["values"], json!(["oak", "olive"]));
    assert_eq!(complete(&advice, "planks", "")["values"], json!([]));
    assert_eq!(complete(&tool, "name", "sa"), json!({ "values": ["saw", "sand block"], "total": 2, "hasMore": false }));
    let many = complete(&tool, "name", "drill");
    assert_eq!(
        (many["values"].as_array().unwrap().len(), &many["total"], &many["hasMore"]),
        (100, &json!(150), &json!(true))
    );
}

#[test]
fn an_app_without_resources_or_prompts_offers_none() {
    let mut mcp = Process::of(crate::process::test_app("greet").arg("mcp"));
    let offered = mcp.request("server/discover", json!({}))["result"]["capabilities"].take();
    assert_eq!(offered, json!({ "logging": {}, "tools": { "listChanged": true } }));
    for method in ["prompts/list", "resources/list", "resources/templates/list"] {
        assert_eq!(mcp.request(method, json!({}))["error"]["code"], -32601);
    }
}
