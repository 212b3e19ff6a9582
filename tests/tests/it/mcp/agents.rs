//! MCP Apps, skills and completions.

use onefold::{Call, Error, Next, Skill};
use serde_json::{Value, json};

use super::embedding::converse;
use super::wire::*;
use crate::process::{Server, test_app};

const PAGE: &str = "ui://agents/agents.show";

#[test]
fn a_tool_names_its_page_and_is_otherwise_ordinary() {
    let mut mcp = Process::of(test_app("agents").arg("mcp"));
    let extensions = mcp.exchange(initialize())["result"]["capabilities"]["extensions"].take();
    assert_eq!(extensions["io.modelcontextprotocol/ui"], json!({ "mimeTypes": ["text/html;profile=mcp-app"] }));
    let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    let with_pages: Vec<_> =
        tools.as_array().unwrap().iter().filter_map(|it| Some((&it["name"], it.get("_meta")?))).collect();
    assert_eq!(with_pages, [(&json!("show"), &json!({ "ui": { "resourceUri": PAGE } }))]);
    assert_eq!(
        mcp.call("show", json!({}))["result"]["content"],
        json!([{ "type": "text", "text": r#"{"count":40}"# }])
    );

    let page = mcp.request("resources/read", json!({ "uri": PAGE }))["result"]["contents"][0].take();
    assert_eq!(
        [&page["mimeType"], &page["text"]],
        ["text/html;profile=mcp-app", include_str!("../../../src/agents/counter.html")]
    );
    assert_eq!(page["_meta"]["ui"]["csp"]["connectDomains"], json!(["https://api.example"]));
}

#[test]
fn a_page_needs_the_scopes_of_its_tool_and_is_hidden_with_it() {
    let mut command = test_app("agents");
    command.env("ONEFOLD_TOKENS", "ada a-token-for-reading agents:read\nbob a-token-for-writing agents:write");
    let server = Server::of(command.args(["serve", "--bind", "127.0.0.1:0"]));
    for (token, status) in [("Bearer a-token-for-reading", 200), ("Bearer a-token-for-writing", 403)] {
        let send = |method, params| post(&server, &[("authorization", token)], &modern(1, method, params));
        assert_eq!(send("resources/read", json!({ "uri": PAGE })).status, status);
        assert_eq!(send("resources/list", json!({})).text().contains(PAGE), status == 200);
    }
    let mut without = Process::of(test_app("agents").args(["mcp", "--id", "agents.add"]));
    assert_eq!(without.request("resources/read", json!({ "uri": PAGE }))["error"]["code"], -32602);
}

#[test]
fn a_skill_is_listed_with_its_whole_front_matter_and_every_file_can_be_read() {
    let mut mcp = Process::of(test_app("agents").arg("mcp"));
    let skills = mcp.request("skills/list", json!({}))["result"]["skills"].take();
    let description = "Keep a count with the tools `show` and `add`. Use it when asked to count something.\n";
    let front_matter =
        json!({ "name": "counting", "description": description, "license": "MIT", "metadata": { "version": "1.0" } });
    assert_eq!(skills[0]["frontmatter"], front_matter);
    assert_eq!(mcp.request("skills/get", json!({ "uri": "skill://short/SKILL.md" }))["result"]["skill"], skills[1]);
    assert_eq!(mcp.request("skills/get", json!({ "uri": "skill://long/SKILL.md" }))["error"]["code"], -32602);

    let mut read = |at: usize| {
        mcp.request("resources/read", json!({ "uri": skills[0]["resources"][at]["uri"] }))["result"]["contents"][0]
            .take()
    };
    assert_eq!([&read(1)["text"], &read(2)["blob"]], ["Add them in parts.\n", "iVAA/w=="]);
    let mut folder = |uri: &str| mcp.request("resources/directory/read", json!({ "uri": uri }));
    assert_eq!(names(&folder("skill://counting/references")["result"]["resources"]), ["big numbers.md", "deep"]);
    for uri in ["skill://counting/SKILL.md", "skill://count", "skill:/", "ui://agents"] {
        assert_eq!(folder(uri)["error"]["code"], -32602, "{uri}");
    }
    assert_eq!(Process::start(&[]).request("skills/list", json!({}))["error"]["code"], -32601);
}

#[tokio::test]
async fn a_skill_that_breaks_its_format_stops_the_start() {
    let skill = |front_matter: &str| Skill::new(format!("\u{feff}---\n{front_matter}\n---\n"));
    let valid = || skill("name: more\ndescription: d");
    for (skill, problem) in [
        (Skill::new("# Title"), "must begin with YAML front matter"),
        (skill("name: a\ndescription: Use when: asked"), "at line 3"),
        (skill("name: a"), "missing field `description`"),
        (skill("name: Two Words\ndescription: d"), "the name `Two Words` must be"),
        (skill(&format!("name: a\ndescription: {}", "d".repeat(1025))), "has 1025 characters"),
        (skill("name: short\ndescription: d"), "two skills are named `short`"),
        (valid().with_file("../up.md", ""), "`../up.md` is not a path inside"),
        (valid().with_file("SKILL.md", ""), "two files at `SKILL.md`"),
    ] {
        let error = onefold_tests::agents::app().skill(skill).start().await.unwrap_err();
        assert!(error.message().contains(problem), "{error}");
    }
    assert!(onefold_tests::agents::app().skill(valid()).start().await.is_ok());
}

#[tokio::test]
async fn middleware_sees_completions_and_can_refuse_them() {
    let app = onefold_tests::protocol::app().middleware(async |call: Call, next: Next| {
        let input: Value = serde_json::from_slice(call.input())?;
        match call.completing().map(|field| &input[field]) {
            Some(typed) if typed == "o" || typed == "d" => {
                Err(Error::forbidden(format!("not {}", call.capability().id())))
            }
            _ => next.run().await,
        }
    });
    let (prompt, resource) = (
        json!({ "type": "ref/prompt", "name": "advice" }),
        json!({ "type": "ref/resource", "uri": "shop://tool/{name}" }),
    );
    let requests =
        [(&prompt, "wood", "p"), (&resource, "name", "saw"), (&prompt, "wood", "o"), (&resource, "name", "d")].map(
            |(of, name, value)| {
                modern(1, "completion/complete", json!({ "ref": of, "argument": { "name": name, "value": value } }))
                    .to_string()
            },
        );
    let responses = converse(app, &requests).await;
    assert_eq!(
        [0, 1].map(|at| responses[at]["result"]["completion"]["values"].clone()),
        [json!(["pine"]), json!(["saw"])]
    );
    assert_eq!([2, 3].map(|at| &responses[at]["error"]["message"]), ["not shop.advice", "not shop.tool"]);
}
