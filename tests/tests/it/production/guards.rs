use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use super::{begin, logs, mcp, refusal, rest_of};
use crate::process::{Server, eventually, test_app};

#[test]
fn a_foreign_host_or_origin_is_refused_on_every_route_naming_the_setting() {
    let server = Server::start("guarded", &[]);
    for line in
        ["GET /hello", "POST /mcp", "GET /openapi.json", "GET /docs", "GET /healthz", "GET /metrics", "GET /nowhere"]
    {
        for (header, setting) in [
            (("host", "plans.example"), "--allow-host plans.example"),
            (("host", "localhost.plans.example:80"), "--allow-host localhost.plans.example"),
            (("origin", "https://app.example"), "--allow-origin https://app.example"),
            (("origin", "null"), "--allow-origin null"),
        ] {
            let response = server.send(line, &[header], "");
            assert!(
                response.status == 403 && response.text().contains(setting),
                "{line} {header:?}: {}",
                response.text()
            );
        }
    }
    for host in ["localhost", "LOCALHOST:1", "[::1]:8080", "127.0.0.1"] {
        assert_eq!(
            server.send("GET /hello", &[("host", host), ("origin", &format!("http://{host}"))], "").status,
            200,
            "{host}"
        );
    }
}

#[test]
fn allowed_hosts_and_origins_pass_and_cors_is_opt_in() {
    let mut command = test_app("guarded");
    command.env("ONEFOLD_ALLOW_HOST", "a.example,plans.example").args([
        "serve",
        "--allow-origin",
        "https://app.example/",
    ]);
    let (plain, open) =
        (Server::of(&mut command), Server::start("guarded", &["--allow-origin", "https://app.example", "--cors"]));
    let headers = [("host", "plans.example"), ("origin", "https://app.example")];
    assert_eq!(mcp(&plain, &headers, "tools/list", json!({})).status, 200);
    let response = plain.send("GET /hello", &headers, "");
    assert_eq!((response.status, response.header("access-control-allow-origin")), (200, ""));
    assert_eq!(
        plain.send("GET /hello", &[("host", "plans.example"), ("origin", "http://localhost:3000")], "").status,
        403
    );
    for (origin, allowed) in [("https://app.example", "https://app.example"), ("https://other.example", "")] {
        let preflight =
            open.send("OPTIONS /notes", &[("origin", origin), ("access-control-request-method", "POST")], "");
        assert_eq!(preflight.header("access-control-allow-origin"), allowed);
    }
}

#[test]
fn a_body_must_be_json_and_within_the_limit_on_routes_and_mcp_alike() {
    let server = Server::start("guarded", &["--max-body", "1KiB"]);
    for line in ["POST /notes", "POST /mcp"] {
        for media_type in ["text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"] {
            assert_eq!(
                server.send(line, &[("content-type", media_type)], "{}").json()["code"],
                "unsupported_media_type"
            );
        }
        assert_eq!(server.send(line, &[], " ".repeat(1025)).json()["code"], "too_large");
        let mut chunked = TcpStream::connect(&server.address).unwrap();
        write!(
            chunked,
            "{line} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ntransfer-encoding: chunked\r\n\r\n401\r\n{}\r\n",
            " ".repeat(1025)
        )
        .unwrap();
        assert!(rest_of(chunked).starts_with("HTTP/1.1 413"));
    }
    let at_the_limit = format!("{:<1024}", r#"{"note":1}"#);
    assert_eq!(
        server.send("POST /notes", &[("content-type", "Application/JSON; charset=utf-8")], at_the_limit).status,
        200
    );
}

#[test]
fn a_body_in_pieces_is_put_together_and_counted_as_a_whole() {
    let server = Server::start("guarded", &["--max-body", "12B"]);
    let sent_as = |pieces: &[&str]| {
        let chunks: String = pieces.iter().map(|piece| format!("{:x}\r\n{piece}\r\n", piece.len())).collect();
        let headers = "content-type: application/json\r\ntransfer-encoding: chunked\r\nconnection: close";
        let mut stream = TcpStream::connect(&server.address).unwrap();
        write!(stream, "POST /notes HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n\r\n{chunks}0\r\nx-trailer: 1\r\n\r\n")
            .unwrap();
        rest_of(stream)
    };
    assert!(sent_as(&[r#"{"no"#, r#"te":"#, "123}"]).ends_with("\r\n3"));
    assert!(sent_as(&[r#"{"no"#, r#"te":"#, "1234}"]).starts_with("HTTP/1.1 413"));
}

#[test]
fn slow_headers_and_bodies_time_out() {
    let server = Server::start("guarded", &["--header-timeout", "300ms", "--body-timeout", "300ms"]);
    let stalled = |start: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        rest_of(stream)
    };
    assert_eq!(stalled("GET /hello HTTP/1.1\r\nhost: loc"), "");
    let late = stalled(
        "POST /notes HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n{",
    );
    assert!(late.starts_with("HTTP/1.1 408") && late.contains("`--body-timeout`"), "{late}");
}

#[test]
fn calls_past_the_cap_are_refused_at_once_and_the_next_one_works() {
    let server = Server::start("guarded", &["--max-calls", "1"]);
    let held = begin(&server, "GET /held/query", "");
    logs(&server, "query began");
    let refused = server.get("/hello");
    assert_eq!((refused.status, refused.header("retry-after")), (503, "1"));
    assert!(mcp(&server, &[], "tools/call", json!({ "name": "notes_hello" })).text().contains("overloaded"));
    assert_eq!(server.get("/healthz").status, 200);
    drop(held);
    eventually("the slot is free", || server.get("/hello").status == 200);
}

#[test]
fn the_rate_limit_is_per_caller_across_surfaces() {
    let server = Server::of(test_app("guarded").env("ONEFOLD_TOKENS", "a one *; b two *").args([
        "serve",
        "--rate-limit",
        "2/h",
    ]));
    let (a, b) = ([("authorization", "Bearer one")], [("authorization", "Bearer two")]);
    assert_eq!(server.send("GET /notes", &a, "").status, 200);
    assert!(mcp(&server, &a, "tools/call", json!({ "name": "notes_read" })).text().contains("notes of a"));
    let limited = server.send("GET /notes", &a, "");
    assert!(
        limited.status == 429 && (1700..=1800).contains(&limited.header("retry-after").parse::<u32>().unwrap()),
        "{limited:?}"
    );
    assert_eq!(server.send("GET /notes", &b, "").status, 200);
}

#[test]
fn what_is_filtered_out_has_no_route() {
    let server = Server::start("guarded", &["--read-only", "--module", "notes"]);
    let statuses =
        [server.get("/notes").status, server.post("/notes", json!({})).status, server.get("/held/query").status];
    assert_eq!(statuses, [200, 405, 404]);
    assert!(refusal(test_app("guarded").args(["serve", "--module", "nots"])).contains("did you mean `notes`?"));
}

/// The flags of `serve --help`, against the table of the manual.
#[test]
fn the_manual_has_every_setting_and_its_default() {
    let manual = include_str!("../../../../docs/settings.md");
    let help = String::from_utf8(test_app("greet").args(["serve", "--help"]).output().unwrap().stdout).unwrap();
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let settings: Vec<_> = help.split("[env: ONEFOLD_").collect();
    assert!(settings.len() > 20, "{help}");
    for pair in settings.windows(2) {
        let flag = pair[1].split([']', '=']).next().unwrap().to_lowercase().replace('_', "-");
        let row = manual
            .lines()
            .find(|row| row.starts_with(&format!("| `--{flag}`")))
            .unwrap_or_else(|| panic!("no row for --{flag}"));
        if let Some((_, default)) = pair[0].trim_end().strip_suffix(']').and_then(|text| text.rsplit_once("[default: "))
        {
            assert!(row.contains(&format!("`{default}`")), "--{flag} defaults to {default}: {row}");
        }
    }
}

#[test]
fn a_request_needs_exactly_one_host() {
    let server = Server::start("guarded", &[]);
    for (version, hosts, status) in [("1.1", 0, "400"), ("1.1", 2, "400"), ("1.1", 1, "200"), ("1.0", 0, "200")] {
        let (mut stream, hosts) = (TcpStream::connect(&server.address).unwrap(), "host: localhost\r\n".repeat(hosts));
        write!(stream, "GET /hello HTTP/{version}\r\n{hosts}connection: close\r\n\r\n").unwrap();
        assert_eq!(&rest_of(stream)[9..12], status, "{version} {hosts}");
    }
}

#[test]
fn media_types_and_codings_ignore_case_and_a_page_can_read_a_404() {
    let server = Server::start("guarded", &["--cors", "--allow-origin", "https://app.example"]);
    let headers = [("content-type", "Application/Vnd.Api+JSON"), ("content-encoding", "Identity")];
    assert_eq!(server.send("POST /notes", &headers, r#"{"note":1}"#).status, 200);
    let missing = server.send("GET /nowhere", &[("origin", "https://app.example")], "");
    assert_eq!((missing.status, missing.header("access-control-allow-origin")), (404, "https://app.example"));
}
