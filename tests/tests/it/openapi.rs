//! The OpenAPI document says what the routes really take and give.

use serde_json::{Value, json};

use crate::process::{Server, test_app};

fn printed(flags: &[&str]) -> String {
    let output = test_app("documents").arg("openapi").args(flags).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn document() -> Value {
    serde_json::from_str(&printed(&[])).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn parameter<'a>(operation: &'a Value, name: &str) -> &'a Value {
    operation["parameters"].as_array().unwrap().iter().find(|parameter| parameter["name"] == name).unwrap()
}

fn component(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

#[test]
fn equal_types_share_a_name_and_a_clash_is_qualified() {
    let schemas = &document()["components"]["schemas"];
    let qualified = ["BooksStatus", "OrdersStatus", "PaymentOutput", "QueryOutput", "YearsInput", "YearsOutput"];
    assert!(qualified.iter().all(|name| schemas.get(name).is_some()), "{:?}", keys(schemas));
    assert_eq!(keys(schemas).iter().filter(|name| name.contains("Status")).count(), 2);
    // In `Receipt` schemars calls the second of these `Status2`.
    assert_eq!(schemas["Receipt"]["properties"]["status"], component("OrdersStatus"));
    assert_eq!(schemas["Receipt"]["properties"]["stock"], component("BooksStatus"));
    assert_eq!(schemas["Book"]["properties"]["status"], component("BooksStatus"));
}

#[test]
fn schemas_are_kept_verbatim_but_for_doctests() {
    let schemas = &document()["components"]["schemas"];
    assert_eq!(schemas["Book"]["description"], "A book, as `Shelf` holds it.");
    assert_eq!(schemas["Book"]["properties"]["size"]["prefixItems"][1]["maximum"], 65535);
    assert_eq!(schemas["PaymentOutput"]["oneOf"][1]["properties"]["by"]["const"], "cash");
    assert_eq!(schemas["Shelf"]["properties"]["shelves"]["items"], component("Shelf"));
}

#[test]
fn a_query_is_described_as_it_is_read() {
    let document = document();
    let search = &document["paths"]["/books"]["get"];
    assert_eq!(search["operationId"], "books.search");
    let subject = parameter(search, "subject");
    assert_eq!(
        [&subject["required"], &subject["style"], &subject["explode"]],
        [&json!(false), &json!("form"), &json!(true)]
    );
    assert_eq!(subject["examples"]["narrow"]["value"], json!(["sea", "a&b"]));
    assert_eq!(parameter(search, "limit")["schema"]["type"], "integer");
    assert_eq!(parameter(search, "limit").get("examples"), None, "an invalid case is no example");
    assert_eq!(
        parameter(search, "years")["content"]["application/json"]["schema"]["anyOf"][0],
        component("YearsInput")
    );
    let others = parameter(&document["paths"]["/copies"]["get"], "others");
    assert_eq!((&others["explode"], &others["schema"]["additionalProperties"]["maximum"]), (&json!(true), &json!(255)));
}

#[test]
fn a_body_omits_the_fields_of_the_path() {
    let paths = &document()["paths"];
    let put = &paths["/books/{isbn}"]["put"]["requestBody"];
    assert_eq!(put["required"], true);
    let content = &put["content"]["application/json"];
    assert_eq!(keys(&content["schema"]["properties"]), ["title", "size", "status"]);
    assert_eq!(content["examples"]["retitle"]["value"], json!({ "title": "Emma", "status": "in_stock" }));

    let pay = &paths["/payments/{by}"]["post"]["requestBody"];
    assert_eq!(pay["required"], false);
    let forms = pay["content"]["application/json"]["schema"]["anyOf"].as_array().unwrap();
    assert_eq!(forms.iter().map(|form| keys(&form["properties"])).collect::<Vec<_>>(), [vec!["number"], vec![]]);
}

#[test]
fn answers_are_outputs_bytes_or_problems() {
    let paths = &document()["paths"];
    let put = &paths["/books/{isbn}"]["put"]["responses"];
    assert_eq!(keys(put), ["200", "400", "404", "default"]);
    assert_eq!(
        put["200"]["content"]["application/json"],
        json!({ "schema": component("Book") }),
        "part of an output is no example"
    );
    assert_eq!(put["404"]["content"]["application/problem+json"]["schema"], component("ProblemDetails"));
    assert_eq!(keys(&paths["/covers/{path}"]["get"]["responses"]["200"]["content"]), ["*/*"]);
    assert_eq!(keys(&paths["/payments/{by}"]["post"]["responses"])[0], "201");
    assert_eq!(paths["/shelves"]["get"]["deprecated"], true);
    assert_eq!(parameter(&paths["/orders/{order}"]["delete"], "Onefold-Answers")["in"], "header");
}

#[test]
fn the_server_has_the_document_that_the_command_prints() {
    let server = Server::start("documents", &[]);
    let response = server.get("/openapi.json");
    assert_eq!(response.text(), printed(&[]));
    let tag = response.header("etag");
    let status = |lines: &[&str]| {
        server.send("GET /openapi.json", &Vec::from_iter(lines.iter().map(|line| ("if-none-match", *line))), "").status
    };
    let matching: [&[&str]; 4] = [&[tag], &["*"], &[&format!("\"old\", W/{tag}")], &["\"old\"", tag]];
    assert_eq!((matching.map(status), status(&["\"old\""])), ([304; 4], 200));
    assert!(!response.text().contains("security"));
}

#[test]
fn with_authentication_a_caller_sees_the_scopes_of_what_they_may_call() {
    let tokens = "ada all-of-the-shop-0123456789 *\nbob reader-of-orders-0123456789 orders:read";
    let server = Server::of(test_app("documents").env("ONEFOLD_TOKENS", tokens).arg("serve"));
    let seen_with =
        |token: &str| server.send("GET /openapi.json", &[("authorization", &format!("Bearer {token}"))], "");
    assert_eq!(seen_with("all-of-the-shop-0123456789").text(), printed(&["--secured"]));

    let reader = seen_with("reader-of-orders-0123456789").json();
    assert_eq!(keys(&reader["paths"]), ["/", "/books", "/orders/status"]);
    assert_eq!(reader["paths"]["/orders/status"]["get"]["security"], json!([{ "bearer": ["orders:read"] }]));
    assert_eq!(reader["components"]["schemas"].get("Receipt"), None);
    assert_eq!(keys(&server.get("/openapi.json").json()["paths"]), ["/", "/books"]);
    assert_eq!(seen_with("wrong").status, 401);
}
