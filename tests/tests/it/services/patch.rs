//! Null and the empty list on every surface.

use onefold::{Patch, Surface, capability};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{SURFACES, problems, run};
use crate::process::Server;

#[test]
fn each_surface_carries_every_case() {
    let client = onefold_tests::services::app().client();
    let input = json!({ "due_date": null, "pages": null, "tags": [], "word": null });
    for surface in SURFACES {
        assert_eq!(client.call(surface, "services.filter", &input), Ok(json!("(Clear, Clear, Set([]), None)")));
    }
}

#[test]
fn the_flag_and_the_query_key_name_a_field() {
    let filter = |line: &str| run("services", &Vec::from_iter(format!("filter {line}").split(' ')));
    let table = [
        ("--null due-date --null word --tags []", 0, "(Clear, Keep, Set([]), None)"),
        ("--null due_date --tags [] --tags a", 0, r#"(Clear, Keep, Set(["[]", "a"])"#),
        ("--due-date null", 0, r#"(Set("null"), Keep"#),
        (r#"--input {"pages":3} --null pages"#, 0, "(Keep, Clear"),
        ("--null page", 2, "did you mean `pages`?"),
        ("--pages 3 --null pages", 2, "given twice"),
    ];
    for (line, exit, expected) in table {
        let (code, said) = filter(line);
        assert!(code == exit && said.contains(expected), "{line}: {said}");
    }
    assert_eq!(run("services", &["tenant", "1", "--null", "tenant"]).0, 2);

    let server = Server::start("services", &[]);
    assert_eq!(server.get("/filter?null=due_date&null=word&tags=%5B%5D").json(), "(Clear, Keep, Set([]), None)");
    assert_eq!(["/filter?null=nope", "/filter?null=pages&pages=1"].map(|path| server.get(path).status), [400; 2]);
}

#[test]
fn examples_and_schemas_show_null() {
    let help = run("services", &["filter", "--help"]).1;
    assert!(help.contains("--null due_date") && help.contains("--tags '[]'"), "{help}");

    let server = Server::start("services", &[]);
    assert!(server.get("/docs/services.filter.md").text().contains("null=due_date&null=pages"));
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }).to_string();
    let tools = server.send("POST /mcp", &[("accept", "application/json, text/event-stream")], list).json();
    let edit = tools["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "edit").unwrap();
    assert_eq!(
        edit["inputSchema"]["properties"]["text"],
        json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] })
    );
    assert_eq!(edit["inputSchema"]["properties"]["version"]["type"], "integer");

    let paths = &server.get("/openapi.json").json()["paths"];
    let body = &paths["/note"]["patch"]["requestBody"]["content"]["application/json"]["schema"];
    assert_eq!(body["properties"]["text"]["type"], json!(["string", "null"]));
    let key = paths["/filter"]["get"]["parameters"].as_array().unwrap().last().unwrap();
    assert_eq!(key["schema"]["items"]["enum"], json!(["due_date", "pages", "tags", "word"]));
}

#[derive(Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
struct Careless {
    note: Patch<u8>,
}

#[test]
fn keep_never_turns_into_clear() {
    assert!(serde_json::from_str::<Careless>("{}").is_err());
    assert!(serde_json::to_string(&Careless { note: Patch::Keep }).unwrap_err().to_string().contains("is_keep"));

    let said = problems(onefold::app!(careless));
    assert!(said.contains("add `#[serde(default)]`") && said.contains("`note` wraps a `Patch`"), "{said}");
}

mod careless {
    use super::*;

    #[capability]
    fn without_default(_input: Careless) {}

    #[capability]
    fn wrapped(_note: Option<Patch<u8>>) {}
}

mod nested {
    use super::*;

    #[derive(Deserialize, schemars::JsonSchema)]
    pub struct Twice {
        #[serde(default, deserialize_with = "present")]
        note: Option<Option<String>>,
    }

    fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Option<String>>, D::Error> {
        Option::deserialize(from).map(Some)
    }

    type Any = Patch<Value>;

    #[capability(cli)]
    fn both(any: Any, input: Twice) -> String {
        format!("{any:?} {:?}", input.note)
    }
}

#[test]
fn the_command_line_keeps_a_null_that_the_schema_cannot_tell_from_a_missing_field() {
    let client = onefold::app!(nested).client();
    assert_eq!(
        client.call(Surface::Cli, "nested.both", json!({ "any": null, "note": null })),
        Ok(json!("Clear Some(None)"))
    );
    assert_eq!(client.call(Surface::Cli, "nested.both", ()), Ok(json!("Keep None")));
}
