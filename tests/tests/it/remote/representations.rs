use crate::cli::run;
use crate::process::{Server, test_app};

const EVENTS: (&str, &str) = ("accept", "application/vnd.onefold.events");

#[test]
fn plain_text_is_what_the_command_prints() {
    for (app, path, line) in [("commands", "/stock", "shop stock"), ("transfers", "/rows?count=2", "rows 2")] {
        let response = Server::start(app, &[]).send(&format!("GET {path}"), &[("accept", "text/plain")], "");
        assert_eq!(response.text(), run(test_app(app).args(line.split(' ')), b"").text());
        assert_eq!(response.header("content-type"), "text/plain; charset=utf-8");
    }
}

#[test]
fn json_stays_for_callers_that_like_it_as_much_and_for_errors() {
    let server = Server::start("commands", &[]);
    let type_of = |line, accept| server.send(line, &[("accept", accept)], "").header("content-type").to_owned();
    for accept in ["*/*", "application/json, text/plain, */*", "text/plain;q=0.5, */*", "text/html"] {
        assert_eq!(type_of("GET /stock", accept), "application/json", "{accept}");
    }
    assert!(type_of("GET /stock", "text/plain, */*;q=0.1").starts_with("text/plain"));
    assert_eq!(type_of("GET /stock?rows=x", "text/plain"), "application/problem+json");
    assert_eq!(type_of("GET /logo", "text/plain"), "image/png");
}

#[test]
fn events_carry_the_log_and_the_progress_before_the_result() {
    let response = Server::start("commands", &[]).send("GET /count?to=1", &[EVENTS], "");
    let events: Vec<_> = response.text().lines().filter_map(|line| line.strip_prefix("event: ")).collect();
    assert_eq!(events, ["log", "progress", "result"], "{}", response.text());
    assert!(!response.text().contains("hidden"));
}

#[test]
fn a_request_that_is_meant_for_another_app_is_not_run() {
    let server = Server::start("commands", &[]);
    let refused = server.send("GET /stock", &[EVENTS, ("onefold-app", "other/1.0.0")], "");
    assert_eq!((refused.status, refused.json()["reason"].as_str()), (421, Some("other_app")));
    assert_eq!(server.send("GET /stock", &[EVENTS, ("onefold-app", "commands/99.0.0")], "").status, 200);
}
