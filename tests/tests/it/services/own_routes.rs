//! Protected routes, background tasks and edits of the OpenAPI document.

use std::io::{Read, Write};
use std::net::TcpStream;

use onefold::axum::{Router, body::Body, routing::get};
use onefold::http::Request;
use tower::ServiceExt;
use tungstenite::Message;

use super::run;
use crate::process::{Server, eventually, test_app};

const ADA: (&str, &str) = ("authorization", "Bearer ada-0123456789abcdef0123456789abc");
const BOB: (&str, &str) = ("authorization", "Bearer bob-0123456789abcdef0123456789abc");
const EVE: (&str, &str) = ("authorization", "Bearer eve-0123456789abcdef0123456789abc");

fn secured(flags: &[&str]) -> Server {
    let tokens = format!("ada {} *\nbob {} hooks\neve {} admin", &ADA.1[7..], &BOB.1[7..], &EVE.1[7..]);
    Server::of(test_app("own_routes").env("ONEFOLD_TOKENS", tokens).arg("serve").args(flags))
}

#[test]
fn a_protected_route_checks_the_host_the_origin_the_token_and_the_scopes() {
    let server = secured(&["--max-calls", "1"]);
    let table: [(_, &[_], _); 14] = [
        ("/me", &[BOB], 200),
        ("/me", &[], 401),
        ("/me", &[EVE], 403),
        ("/me", &[BOB, ("host", "elsewhere.example")], 403),
        ("/me", &[BOB, ("origin", "https://elsewhere.example")], 403),
        ("/admin", &[ADA], 200),
        ("/admin", &[BOB], 403),
        ("/admin", &[EVE], 403),
        ("/files/a", &[BOB], 200),
        ("/files/a", &[], 401),
        ("/unknown", &[], 404),
        ("/invoke/own_routes.count", &[ADA], 200),
        ("/invoke/own_routes.count", &[BOB], 403),
        ("/open/me", &[ADA], 500),
    ];
    for (path, headers, status) in table {
        assert_eq!(server.send(&format!("GET {path}"), headers, "").status, status, "{path} {headers:?}");
    }
    assert_eq!(server.send("GET /me", &[BOB], "").text(), "bob");
    let refused = server.send("GET /invoke/own_routes.count", &[BOB], "");
    assert_eq!(refused.header("content-type"), "application/problem+json");
    assert!(refused.header("www-authenticate").contains(r#"scope="own_routes:read""#));
    eventually("the mistake is logged", || server.log().contains("put it inside `service.protect(..)`"));
}

#[test]
fn read_only_covers_protected_routes_and_what_they_invoke() {
    let server = Server::start("own_routes", &["--read-only"]);
    for line in ["POST /slow", "TRACE /files/a"] {
        let refused = server.send(line, &[], "");
        assert_eq!((refused.status, &refused.json()["reason"]), (403, &"read_only".into()));
    }
    assert_eq!(["own_routes.add", "nope"].map(|id| server.get(&format!("/invoke/{id}")).status), [403, 404]);
    assert_eq!(server.get("/invoke/own_routes.count").text(), "0");
    eventually("both are logged", || server.log().matches("`service.invoke`").count() == 2);
}

#[test]
fn the_limits_cover_protected_routes() {
    let server = Server::start("own_routes", &["--max-body", "3MiB", "--timeout", "100ms"]);
    let length = |size| server.send("POST /length", &[("content-type", "text/plain")], vec![b'x'; size]);
    eventually("a body past axum's own limit is taken", || length(3 << 20).text() == (3 << 20).to_string());
    assert_eq!(length((3 << 20) + 1).status, 413);
    assert_eq!(["GET /slow", "POST /slow"].map(|line| server.send(line, &[], "").status), [504; 2]);
    eventually("the POST has run to its end", || server.get("/count").json() == 1);

    let server = Server::start("own_routes", &["--rate-limit", "2/h"]);
    assert_eq!([(); 3].map(|()| server.get("/invoke/own_routes.count").status), [200, 200, 429]);
}

#[test]
fn failures_are_logged_and_counted_and_their_causes_stay_on_the_server() {
    let server = Server::start("own_routes", &["--cors", "--allow-origin", "https://app.example"]);
    for (path, cause) in [("/secret", "hunter2"), ("/panic", "the route is broken")] {
        let response = server.send(&format!("GET {path}"), &[("origin", "https://app.example")], "");
        assert!(response.status == 500 && !response.text().contains(cause));
        assert_eq!(response.header("access-control-allow-origin"), "https://app.example");
        let is_its_line = |line: &str| line.contains(cause) && line.contains(response.header("x-request-id"));
        eventually("the cause is logged", || server.log().lines().any(is_its_line));
    }
    assert_eq!(["/teapot", "/invoke/own_routes.count"].map(|path| server.get(path).status), [418, 200]);
    let metrics = server.get("/metrics");
    for (route, outcome) in [("/panic", "internal"), ("/teapot", "invalid_input"), ("/invoke/{id}", "ok")] {
        let line = format!(r#"onefold_calls_total{{capability="GET {route}",surface="http",outcome="{outcome}"}} 1"#);
        assert!(metrics.text().contains(&line), "{}", metrics.text());
    }
}

#[test]
fn a_shutdown_ends_sockets_and_feeds_and_waits_for_handlers_and_tasks() {
    let mut server = Server::start("own_routes", &["--drain-timeout", "10m", "--header-timeout", "400ms"]);
    let (mut socket, _) = tungstenite::connect(format!("ws://{}/socket", server.address)).unwrap();
    // The connection is past its idle limit, and the frame has digits where a response has its status.
    std::thread::sleep(std::time::Duration::from_millis(600));
    socket.send(Message::text("400400400400400")).unwrap();
    assert_eq!(socket.read().unwrap(), Message::text("400400400400400"));

    let request = |line: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        write!(stream, "{line} HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        stream
    };
    let (mut events, mut slow) = (request("GET /events"), request("POST /slow"));
    events.read_exact(&mut [0; 12]).unwrap();
    eventually("the handler runs", || server.log().contains("slow has begun"));
    server.terminate();

    assert!(std::io::read_to_string(&mut slow).unwrap().starts_with("HTTP/1.1 200"));
    assert!(std::io::read_to_string(&mut events).unwrap().ends_with("0\r\n\r\n"));
    assert!(socket.read().is_err() && server.wait().success());
    eventually("the tasks have reported", || {
        server.log().contains("the task's last call gave Ok(") && server.log().contains("a background task")
    });
}

#[test]
fn the_document_is_edited_both_served_and_printed() {
    let printed = run("own_routes", &["openapi"]).1;
    assert!(printed.contains(r#""x-edited": true"#) && !printed.contains("task"));
    assert_eq!(Server::start("own_routes", &[]).get("/openapi.json").text().trim(), printed);
}

#[tokio::test]
async fn a_route_fails_closed_if_the_tokens_cannot_be_read() {
    let app = onefold_tests::services::app().settings(|settings| settings.tokens_file = Some("no/such/file".into()));
    let router = app.start().await.unwrap().protect(Router::new().route("/", get("open")), []);
    assert_eq!(router.oneshot(Request::get("/").body(Body::empty()).unwrap()).await.unwrap().status(), 500);
}
