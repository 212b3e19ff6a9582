//! Many tools and long results.

use serde_json::{Value, json};

use super::embedding::converse;
use super::wire::*;

async fn ask_depot(configure: fn(&mut onefold::Settings), requests: &[(&str, Value)]) -> Vec<Value> {
    let requests: Vec<_> =
        requests.iter().map(|(method, params)| modern(1, method, params.clone()).to_string()).collect();
    converse(onefold_tests::depot::app().settings(configure), &requests).await
}

#[tokio::test]
async fn search_mode_lists_under_a_twentieth_of_500_tools_and_finds_one_by_its_description() {
    let list = ("tools/list", json!({}));
    let full = ask_depot(|_| {}, std::slice::from_ref(&list)).await.remove(0);
    assert_eq!(names(&full["result"]["tools"]).len(), 500);
    let search = |query| ("tools/call", tool("search_tools", json!({ "query": query })));
    let requests = [list, search("translating invoices"), search("Archived policies"), search("zebra")];
    let responses = ask_depot(|settings| settings.tool_search = true, &requests).await;
    assert!(responses[0].to_string().len() * 20 < full.to_string().len());
    let best = |response: &Value| response["result"]["structuredContent"]["tools"][0].clone();
    assert_eq!(
        best(&responses[1]),
        json!({ "name": "invoice_t", "summary": "Translate the chosen invoice.", "read_only": false })
    );
    assert_eq!([best(&responses[2])["name"].take(), best(&responses[3])], [json!("policy_b"), Value::Null]);
}

#[test]
fn search_mode_describes_and_calls_and_never_lets_a_command_pass_as_read_only() {
    let mut mcp = Process::start(&["--tool-search"]);
    let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(names(&tools), ["search_tools", "describe_tool", "call_read_only_tool", "call_tool"]);
    assert_eq!([2, 3].map(|at| tools[at]["annotations"]["readOnlyHint"].clone()), [true, false]);
    let described = &mcp.call("describe_tool", json!({ "name": "note" }))["result"]["structuredContent"];
    assert_eq!(
        (&described["inputSchema"]["required"], &described["call_with"]),
        (&json!(["text"]), &json!("call_tool"))
    );

    assert_eq!(
        failure(&mcp.call("call_read_only_tool", tool("note", json!({ "text": "smuggled" }))))["reason"],
        "not_read_only"
    );
    assert_eq!(mcp.call("call_tool", tool("note", r#"{"text":"oiled"}"#.into()))["result"]["isError"], false);
    let journal = mcp.call("call_read_only_tool", json!({ "name": "journal" }));
    assert_eq!(journal["result"]["structuredContent"], json!({ "result": ["oiled"] }));
    assert_eq!(failure(&mcp.call("call_tool", tool("add", json!({ "a": 1 }))))["code"], "invalid_input");
    assert_eq!(failure(&mcp.call("call_tool", json!({ "name": "nothing" })))["code"], "not_found");

    let wide = modern(9, "tools/call", tool("call_tool", tool("next", json!({ "number": 77 })))).to_string();
    let answer = mcp.exchange(wide.replace("77", "18446744073709551617"));
    assert_eq!(answer["result"]["content"][0]["text"], r#"{"result":18446744073709551618}"#);
}

#[test]
fn pages_add_up_to_the_whole_list() {
    let (mut whole, mut paged) = (Process::start(&[]), Process::start(&["--page-size", "1"]));
    for (method, key) in [
        ("tools/list", "tools"),
        ("prompts/list", "prompts"),
        ("resources/list", "resources"),
        ("resources/templates/list", "resourceTemplates"),
    ] {
        let (mut items, mut params) = (Vec::new(), Some(json!({})));
        while let Some(next) = params {
            let page = paged.request(method, next)["result"].take();
            assert_eq!(names(&page[key]).len(), 1);
            items.push(page[key][0].clone());
            params = page.get("nextCursor").map(|cursor| json!({ "cursor": cursor }));
        }
        assert_eq!(Value::from(items), whole.request(method, json!({}))["result"][key]);
        for cursor in ["", "x", "9999"] {
            assert_eq!(paged.request(method, json!({ "cursor": cursor }))["error"]["code"], -32602);
        }
    }
}

#[test]
fn a_result_past_the_limit_is_an_error_that_says_how_to_narrow() {
    let mut mcp = Process::start(&[]);
    assert_eq!(mcp.call("shelves", json!({ "limit": 1000 }))["result"]["isError"], false);
    for (name, limit, advice) in
        [("shelves", 10_000, "ask for less through its arguments: `limit`"), ("stock", 50_000, "the command has run")]
    {
        let error = failure(&mcp.call(name, json!({ "limit": limit })));
        assert_eq!([&error["code"], &error["reason"]], ["too_large", "output_too_large"]);
        assert!(error["message"].as_str().unwrap().contains(advice), "{error}");
    }
    let mut mcp = Process::start(&["--max-output", "3B"]);
    assert_eq!(mcp.call("drawing", json!({}))["result"]["isError"], false, "an image is not text");
    assert_eq!(failure(&mcp.call("report", json!({})))["code"], "too_large");
}
