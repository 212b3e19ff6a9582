//! Earlier names that still work.

use onefold::capability;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{problems, run};
use crate::process::Server;

#[test]
fn an_old_name_works_on_each_surface_and_is_not_listed() {
    let (server, note) = (Server::start("services", &[]), json!({ "version": 1, "text": "first" }));
    for line in ["GET /old/note", "POST /old/read"] {
        let response = server.send(line, &[], "");
        assert_eq!(
            (response.json(), response.header("deprecation"), response.header("etag")),
            (note.clone(), "@0", "\"1\"")
        );
    }
    assert_eq!(server.get("/note").header("deprecation"), "");
    let paths = &server.get("/openapi.json").json()["paths"];
    assert_eq!(
        [&paths["/old/note"]["get"]["deprecated"], &paths["/note"]["get"]["deprecated"]],
        [&json!(true), &Value::Null]
    );

    let mcp = |method, params| {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        server.send("POST /mcp", &[("accept", "application/json, text/event-stream")], request)
    };
    for name in ["fetch", "load"] {
        assert_eq!(mcp("tools/call", json!({ "name": name })).json()["result"]["structuredContent"], note);
        assert!(!mcp("tools/list", json!({})).text().contains(name));
    }

    assert_eq!(run("services", &["old", "fetch", "--json"]), (0, note.to_string()));
    for words in [&["client", "1", "--tenant", "a", "--json"], &["customer", "a", "--id", "1", "--json"]] {
        assert_eq!(run("services", words), (0, r#"[1,"a",null]"#.into()));
    }
    for listing in [&["--help"][..], &["completions", "bash"], &["capabilities"]] {
        let listed = run("services", listing).1;
        let has = |name| listed.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name);
        assert!(has("tenant") && !listed.contains("customer") && !has("old"), "{listed}");
    }
}

mod clashing {
    use super::*;

    #[capability(mcp = "a", http = "GET /a", cli = "a")]
    fn first() {}

    #[capability(mcp, http = "GET /b", cli, alias(mcp = "a", http = "GET /a", http = "GET /c/{id}", cli = "a"))]
    fn second() {}
}

#[test]
fn an_alias_is_checked_as_a_name_is() {
    let said = problems(onefold::app!(clashing));
    for problem in
        ["the tool `a` is already", "the route `GET /a` is already", "the command `a` is already", "`{id}` is not"]
    {
        assert!(said.contains(problem), "{said}");
    }
}

/// Compares the app with its own snapshot, which `edit` turns into that of an earlier version.
fn since(edit: impl FnOnce(&mut Value)) -> (i32, String) {
    let (mut old, file) = (run("services", &["contract"]).1.parse::<Value>().unwrap(), NamedTempFile::new().unwrap());
    edit(&mut old["capabilities"]);
    std::fs::write(&file, old.to_string()).unwrap();
    run("services", &["contract", "--against", file.path().to_str().unwrap()])
}

fn before_the_rename(all: &mut Value) -> &mut Value {
    let mut read = all.as_object_mut().unwrap().remove("services.read").unwrap();
    let aliases = read.as_object_mut().unwrap().remove("aliases").unwrap();
    (read["tool"], read["http"], read["command"]) =
        (json!("fetch"), aliases["http"][0].clone(), aliases["commands"][0].clone());
    all["services.fetch"] = read;
    &mut all["services.fetch"]
}

#[test]
fn the_contract_knows_a_rename_and_still_compares_what_is_behind_it() {
    let (exit, said) = since(|all| _ = before_the_rename(all));
    assert_eq!(exit, 0, "{said}");
    assert!(said.contains("now `services.read`") && said.contains("the tool `fetch` is now `read`, and still works"));

    type Edit = fn(&mut Value);
    let breaking: [(Edit, _); 6] = [
        (|all| before_the_rename(all)["tool"] = json!("older"), "the tool `older` is now `read`"),
        (|all| before_the_rename(all)["http"]["status"] = json!(202), "the status of a success was 202"),
        (|all| all["services.read"]["aliases"]["tools"] = json!(["oldest"]), "the tool alias `oldest` is gone"),
        (|all| all["services.edit"]["http"]["headers"] = json!({}), "and now from the header `if-match`"),
        (|all| all["services.tenant"]["http"]["headers"]["tenant"] = json!("x-org"), "from the header `x-org`"),
        (|all| all["services.tenant"]["http"]["response_headers"] = json!({ "ETag": "v" }), "no longer has `ETag`"),
    ];
    for (edit, change) in breaking {
        let (exit, said) = since(edit);
        assert!(exit == 1 && said.lines().next().unwrap().contains(change), "{said}");
    }
}
