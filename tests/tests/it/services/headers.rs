//! Fields in headers, and conditional requests.

use onefold::axum::{Router, body::Body};
use onefold::http::Request;
use onefold::{Call, Next, Surface, capability};
use onefold_tests::services;
use serde_json::{Value, json};
use tower::ServiceExt;

use super::{problems, run};
use crate::process::Server;

#[test]
fn every_case_holds_on_every_surface() {
    services::app().check();
}

#[test]
fn a_read_follows_rfc_9110() {
    let server = Server::start("services", &[]);
    let table: [(&[_], _); 11] = [
        (&[("if-none-match", r#""1""#)], 304),
        (&[("if-none-match", r#"W/"1""#)], 304),
        (&[("if-none-match", r#""a,b", "1""#)], 304),
        (&[("if-none-match", r#""0""#), ("if-none-match", r#""1""#)], 304),
        (&[("if-none-match", "*")], 304),
        (&[("if-none-match", r#""11""#)], 200),
        (&[("if-none-match", "1")], 200),
        (&[("if-match", r#""0", "1""#)], 200),
        (&[("if-match", "*")], 200),
        (&[("if-match", r#"W/"1""#)], 412),
        (&[("if-match", r#""0""#), ("if-none-match", r#""1""#)], 412),
    ];
    for (headers, status) in table {
        for line in ["GET /note", "HEAD /note"] {
            let response = server.send(line, headers, "");
            assert_eq!((response.status, response.header("etag") == r#""1""#), (status, status != 412), "{headers:?}");
            assert_eq!(response.body.is_empty(), status == 304 || line == "HEAD /note");
        }
    }
    assert_eq!(server.send("POST /old/read", &[("if-none-match", "*")], "").status, 412);
}

#[test]
fn an_update_follows_rfc_9110_and_changes_nothing_if_it_is_refused() {
    let server = Server::start("services", &[]);
    let many = vec![r#""0""#; 17].join(",");
    let table = [
        (r#""N""#, 200),
        (r#""0", W/"9", "x", "N", "N""#, 200),
        ("*", 200),
        (r#""0""#, 412),
        (r#""0", "99""#, 412),
        (r#"W/"N""#, 412),
        (r#""0N""#, 412),
        (r#""N.0""#, 412),
        (r#""null""#, 412),
        (r#""""#, 412),
        (r#""abc""#, 412),
        (r#""-1""#, 412),
        (r#""-1", "N""#, 200),
        ("N", 400),
        (&many, 400),
    ];
    let mut version = 1;
    for (tags, status) in table {
        let response = server.send("PATCH /note", &[("if-match", &tags.replace('N', &version.to_string()))], "{}");
        assert_eq!(response.status, status, "{tags}: {}", response.text());
        assert_eq!(response.json()["reason"] == "precondition_failed", status == 412);
        version += u64::from(status == 200);
        assert_eq!(server.get("/note").json()["version"], version, "{tags}");
    }
    assert_eq!(server.send("PATCH /note", &[("if-none-match", "*")], "{}").status, 400);
    assert_eq!(server.send("POST /names", &[("if-match", r#""a""#)], "{}").status, 400);
}

#[test]
fn each_tag_of_a_large_request_counts_towards_the_rate_limit() {
    let (server, body) = (Server::start("services", &["--rate-limit", "2/h"]), json!({ "text": "x".repeat(20_000) }));
    assert_eq!(server.send("PATCH /note", &[("if-match", r#""7", "8", "9""#)], body.to_string()).status, 429);
}

#[test]
fn a_header_field_comes_only_from_its_header() {
    let server = Server::start("services", &[]);
    let read = server.send("GET /tenants/1", &[("x-tenant", "a, b"), ("x-limit", "07")], "");
    assert_eq!(read.json(), json!([1, "a, b", 7]));
    assert_eq!(Vec::from_iter(read.headers.get_all("vary")), ["X-Tenant", "X-Limit"]);
    assert_eq!(server.send("GET /tenants/x", &[("x-tenant", "a")], "").header("vary"), "X-Tenant");
    let post = |headers, body| server.send("POST /tenants", headers, body);
    assert_eq!(post(&[("x-tenant", "a")], r#"{"tenant":"a","text":"b"}"#).json(), json!(["a", "b"]));
    assert_eq!(post(&[], r#"{"text":"b"}"#).json(), json!([null, "b"]));

    let table = [
        (server.get("/tenants/1"), "missing; send its value in the header `X-Tenant`"),
        (server.send("GET /tenants/1?tenant=b", &[("x-tenant", "a")], ""), "gives it already"),
        (server.send("GET /tenants/1", &[("x-tenant", "a"), ("x-tenant", "b")], ""), "given twice"),
        (server.send("GET /tenants/1", &[("x-tenant", "a"), ("x-limit", "many")], ""), "`limit`"),
        (post(&[], r#"{"tenant":"b"}"#), "takes it from the header `X-Tenant`"),
        (server.send("PATCH /note", &[], r#"{"version":7}"#), "takes it from the header `If-Match`"),
        (server.send("DELETE /names", &[("if-match", "*")], ""), "send its value in the header `If-Match`"),
    ];
    for (response, cause) in table {
        assert!(response.status == 400 && response.text().contains(cause), "{}", response.text());
    }
}

#[test]
fn no_value_adds_a_header_and_a_tag_comes_back_as_its_value() {
    let (server, text) = (Server::start("services", &[]), "a/\"é\"\r\nX-Evil: 1%");
    let created = server.post("/names", json!({ "name": text }));
    assert_eq!(created.header("location"), "/names/a%2F%22%C3%A9%22%0D%0AX-Evil%3A%201%25?full");
    assert_eq!(server.send("DELETE /names", &[("if-match", created.header("etag"))], "").json(), text);
    let refused = server.post("/headers", json!({ "value": text }));
    assert_eq!([created.header("x-evil"), refused.header("x-evil"), refused.header("x-own")], [""; 3]);
    assert!(refused.status == 400 && refused.text().contains("line break"));

    let unnamed = server.post("/names", json!({}));
    assert_eq!((unnamed.status, unnamed.header("location"), unnamed.header("etag")), (201, "", ""));
    assert_eq!(server.post("/names", json!({ "name": ".." })).header("location"), "");
}

#[test]
fn a_set_header_replaces_an_earlier_one_unless_it_is_a_cookie_and_cors_exposes_it() {
    let server = Server::start("services", &["--cors", "--allow-origin", "https://app.example"]);
    let response = server.send("POST /headers", &[("origin", "https://app.example")], r#"{"value":"later"}"#);
    assert_eq!(Vec::from_iter(response.headers.get_all("set-cookie")), ["earlier", "later"]);
    assert_eq!(Vec::from_iter(response.headers.get_all("x-own")), ["later"]);
    let exposed: Vec<_> = response.header("access-control-expose-headers").split(',').map(str::trim).collect();
    assert!(["*", "etag", "location"].iter().all(|name| exposed.contains(name)), "{exposed:?}");
}

#[test]
fn a_cached_answer_keeps_the_handlers_headers_and_not_those_of_middleware() {
    let app = services::app().middleware(async |call: Call, next: Next| {
        call.set_header("Set-Cookie", call.request_id())?;
        call.set_header("X-Run", "overridden")?;
        let reply = next.run().await;
        call.set_header("X-After", call.request_id()).and(reply)
    });
    let client = app.client();
    client.call(Surface::Mcp, "services.cached", ()).unwrap();
    for (tag, status) in [("\"0\"", 200), ("\"1\"", 304)] {
        let seen = client.with_header("if-none-match", tag).start(Surface::Http, "services.cached", ()).finish();
        let (all, id) = (|name| Vec::from_iter(seen.headers.get_all(name)), &seen.headers["x-request-id"]);
        assert_eq!(seen.status.unwrap(), status);
        assert_eq!([all("x-run"), all("etag")], [["0"], ["\"1\""]]);
        assert_eq!([all("set-cookie"), all("x-after")], [[id], [id]]);
    }
}

#[tokio::test]
async fn a_location_gets_the_prefix_of_a_nested_router() {
    let router = Router::new().nest("/api", services::app().start().await.unwrap().router().unwrap());
    let request = Request::post("/api/names").header("content-type", "application/json");
    let response = router.oneshot(request.body(Body::from(r#"{"name":"a"}"#)).unwrap()).await.unwrap();
    assert_eq!(response.headers()["location"], "/api/names/a?full");
}

#[test]
fn openapi_has_the_headers_and_their_statuses() {
    let paths = &run("services", &["openapi"]).1.parse::<Value>().unwrap()["paths"];
    let parameters = |operation: &Value| -> Vec<_> {
        operation["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["in"], it["name"]).replace('"', ""))
            .collect()
    };
    let (read, edit) = (&paths["/note"]["get"], &paths["/note"]["patch"]);
    assert_eq!(parameters(read), ["header If-Match", "header If-None-Match"]);
    assert_eq!(parameters(edit), ["header If-Match"]);
    assert_eq!(parameters(&paths["/tenants/{id}"]["get"]), ["path id", "header X-Tenant", "header X-Limit"]);
    assert!(read["responses"]["304"]["headers"]["ETag"].is_object() && edit["responses"]["412"].is_object());
    assert!(paths["/names"]["post"]["responses"]["201"]["headers"]["Location"].is_object());
    let body = &edit["requestBody"]["content"]["application/json"]["schema"]["properties"];
    assert_eq!(Vec::from_iter(body.as_object().unwrap().keys()), ["text"]);
}

mod misspelt {
    use super::*;

    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Out {
        version: u8,
        tags: Vec<u8>,
    }

    #[capability(
        http = "PUT /a/{id}",
        etag = "verison",
        location = "/a/{tags}/{nope}",
        if_match = "versoin",
        header(tenant = "X-Tenant", id = "X-Id", version = "x-id")
    )]
    fn put(id: u8, version: u8, _headers: &onefold::http::HeaderMap, _file: &onefold::Upload) -> Out {
        Out { version, tags: vec![id] }
    }
}

#[test]
fn a_misspelt_field_stops_the_start() {
    let said = problems(onefold::app!(misspelt));
    let expected = [
        "`etag` names `verison`, which is not a field of the output; did you mean `version`?",
        "`location` names `tags`, which is a list or an object",
        "`location` names `nope`, which is not a field of the output",
        "`if_match` names `versoin`, which is not a field of the input; did you mean `version`?",
        "`header` names `tenant`, which is not a field of the input",
        "`id` comes from both the path and the header `X-Id`",
        "`x-id` fills both `id` and `version`",
        "takes `&HeaderMap`, which is not state; take `&Call`",
        "takes `&Upload`; remove the `&`",
    ];
    for problem in expected {
        assert!(said.contains(problem), "{problem}: {said}");
    }
}
