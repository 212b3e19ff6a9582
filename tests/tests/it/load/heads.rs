//! The limits on a request's path and headers, and on open files.

use std::io::Write;
use std::net::TcpStream;

use crate::process::Server;
use crate::production::{logs, rest_of};

/// Sends a request after another one on the same connection, if `is_second`.
fn last_response(server: &Server, target: &str, headers: &str, is_second: bool) -> String {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    if is_second {
        stream.write_all(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        stream.peek(&mut [0]).unwrap();
    }
    stream
        .write_all(format!("GET {target} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{headers}\r\n").as_bytes())
        .unwrap();
    rest_of(stream).rsplit("HTTP/1.1 ").find(|rest| rest.starts_with(char::is_numeric)).unwrap().into()
}

#[test]
fn a_path_or_headers_past_their_limits_get_an_error_that_names_the_limit() {
    let (server, strict) = (Server::start("guarded", &[]), Server::start("guarded", &["--max-header-size", "1KiB"]));
    let (path, header) = (|size| format!("/{}", "p".repeat(size)), |size| format!("x: {}\r\n", "h".repeat(size)));
    for (server, target, headers, status, text) in [
        (&server, path(65_533), String::new(), "404", "not_found"),
        (&server, path(65_534), String::new(), "414", "longer than 65534 bytes"),
        (&server, "/hello".into(), header(400_000), "200", "local"),
        (&server, "/hello".into(), header(500_000), "431", "408.0 KiB (`--max-header-size`)"),
        (&server, "/hello".into(), header(1).repeat(98), "200", "local"),
        (&server, "/hello".into(), header(1).repeat(99), "431", "more than 100 headers"),
        (&server, "/hello".into(), "no colon\r\n".into(), "400", "not valid HTTP/1.1"),
        (&strict, "/hello".into(), header(900), "200", "local"),
        (&strict, "/hello".into(), header(1024), "431", "1.0 KiB (`--max-header-size`)"),
    ] {
        for is_second in [false, true] {
            let response = last_response(server, &target, &headers, is_second);
            assert!(response.starts_with(status) && response.contains(text), "{status}: {response:.400}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_soft_limit_on_open_files_is_raised_and_a_low_hard_limit_gets_a_warning() {
    let serve = |limits: &str| {
        let script = format!(r#"{limits} && exec "$0" serve --max-connections 600 "$@""#);
        let arguments = ["-c", &script, env!("CARGO_BIN_EXE_test-app")];
        Server::of(std::process::Command::new("sh").args(arguments).env("TEST_APP", "guarded"))
    };
    let server = serve("ulimit -n 1000 && ulimit -Sn 100");
    server.get("/healthz");
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.process_id())).unwrap();
    let soft = limits.lines().find_map(|line| line.strip_prefix("Max open files")?.split_whitespace().next());
    assert_eq!((soft, server.log().as_str()), (Some("1000"), ""));
    logs(&serve("ulimit -n 100"), "may open only 100 files, but `--max-connections` is 600");
}
