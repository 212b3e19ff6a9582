//! Every public type, with its functions and the traits that it has.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::time::Duration;

use onefold::clap::Command;
use onefold::criterion::Criterion;
use onefold::serde_json::{self, json};
use onefold::testing::Client;
use onefold::{
    Answer, App, Call, Caller, Capabilities, Capability, Case, Code, Content, Cursor, Error, File, Fixture, Kind,
    LogFormat, McpHandler, Messages, Next, Notices, Page, Rate, Reply, Service, Settings, Stability, Surface, anyhow,
    axum, rmcp, schemars, serde, tokio, tracing,
};

use crate::holds;
use crate::options::app;

pub fn hold() {
    traits();
    errors();
    values();
    a_call();
    settings();
    tokio::runtime::Runtime::new().unwrap().block_on(embedding());
    app().benchmark(&mut Criterion::default().with_filter("no target has this name"));
}

fn traits() {
    use serde::{Serialize, de::DeserializeOwned};
    have!(Capabilities: Copy);
    have!(App, Capability, Fixture, Next: Debug + Send + Sync);
    have!(Call, Caller, Capabilities, Case, Client, McpHandler, Notices, Reply, Service: Clone + Debug + Send + Sync);
    have!(Code, Kind, Stability, Surface: Copy + Debug + Display + Eq + Hash + Serialize + DeserializeOwned);
    have!(Kind, Stability, Surface: Ord);
    have!(LogFormat, Rate: Copy + Debug + Eq + Hash);
    have!(Answer<u8>, Content, Cursor, Error, File, Messages, Page<u8>: Clone + Debug + Eq + Serialize + DeserializeOwned);
    have!(Content, Cursor, File, Messages, Page<u8>: schemars::JsonSchema);
    have!(Content, Fixture, Messages, Notices, Settings: Default);
    have!(Content: From<String> + From<&'static str> + From<File>);
    have!(Cursor: Display + Hash);
    have!(Settings: Clone + Debug);
    have!(McpHandler: rmcp::ServerHandler);
    have!(Error: std::error::Error + Send + Sync);
    have!(anyhow::Error, std::io::Error, serde_json::Error, std::convert::Infallible: Into<Error>);
    have!(Box<dyn std::error::Error>, Box<dyn std::error::Error + Send + Sync>: Into<Error>);
}

fn errors() {
    let table = [
        (Error::invalid_input("no"), Code::InvalidInput, "invalid_input", 400, 2),
        (Error::unauthenticated("no"), Code::Unauthenticated, "unauthenticated", 401, 5),
        (Error::forbidden("no"), Code::Forbidden, "forbidden", 403, 5),
        (Error::not_found("no"), Code::NotFound, "not_found", 404, 3),
        (Error::method_not_allowed("no"), Code::MethodNotAllowed, "method_not_allowed", 405, 1),
        (Error::refused("no"), Code::Refused, "refused", 409, 4),
        (Error::too_large("no"), Code::TooLarge, "too_large", 413, 2),
        (Error::unsupported_media_type("no"), Code::UnsupportedMediaType, "unsupported_media_type", 415, 1),
        (Error::input_required("no"), Code::InputRequired, "input_required", 428, 2),
        (Error::rate_limited("no"), Code::RateLimited, "rate_limited", 429, 1),
        (Error::cancelled("no"), Code::Cancelled, "cancelled", 499, 130),
        (Error::internal("no"), Code::Internal, "internal", 500, 1),
        (Error::unavailable("no"), Code::Unavailable, "unavailable", 503, 1),
        (Error::timeout("no"), Code::Timeout, "timeout", 504, 1),
    ];
    for (error, code, word, status, exit) in table {
        assert_eq!(error, Error::new(code, "no"));
        assert_eq!((code.as_str(), code.http_status(), code.exit_code()), (word, status, exit));
    }
    let error = Error::refused("no").with_reason("shut").with_data([1]);
    assert_eq!((error.message(), error.reason(), error.data()), ("no", Some("shut"), Some(&json!([1]))));
    assert!(holds(&json!(error), &json!({ "code": "refused", "message": "no", "reason": "shut", "data": [1] })));
}

fn values() {
    assert_eq!([Kind::Query, Kind::Command].map(Kind::as_str), ["query", "command"]);
    let surfaces = [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli];
    assert_eq!(surfaces.map(Surface::as_str), ["direct", "mcp", "http", "cli"]);
    let stages =
        [Stability::Experimental, Stability::Implemented, Stability::BehaviorallyVerified, Stability::Deprecated];
    assert_eq!(stages.map(Stability::as_str), ["experimental", "implemented", "behaviorally_verified", "deprecated"]);

    let file = File::new("text/plain", "hi").with_name("a.txt").with_uri("shop://a");
    assert_eq!((file.media_type(), file.name(), file.uri()), ("text/plain", Some("a.txt"), Some("shop://a")));
    assert_eq!(json!(file), json!({ "media_type": "text/plain", "name": "a.txt", "uri": "shop://a", "data": "aGk=" }));
    assert_eq!(file.bytes(), file.clone().into_bytes());
    assert_eq!(
        json!(Messages::new().user("hi")),
        json!([{ "role": "user", "content": { "type": "text", "text": "hi" } }])
    );

    let Page { items, total, next_cursor, .. } = Page::new(vec![1], Some(Cursor::new(&7))).with_total(9);
    assert_eq!((items, total, next_cursor.unwrap().position()), (vec![1], Some(9), Ok(7)));
    assert_eq!(Answer::Accepted(1).accepted(), Ok(1));
    assert_eq!(Case::new("one", ()).name(), "one");
}

mod inside {
    use super::*;

    /// Tell what a call knows.
    #[onefold::capability(http = "GET /call", tags = ["a"])]
    async fn tell(call: &Call) -> Result<serde_json::Value, Error> {
        let (it, caller): (&Capability, &Caller) = (call.capability(), call.caller());
        let notices = call.notices().to(caller);
        notices.resources_changed();
        notices.tools_changed();
        notices.prompts_changed();
        let waited = tokio::time::timeout(Duration::ZERO, call.cancelled()).await;
        Ok(json!([
            [it.id(), it.module(), it.kind(), it.stability(), Vec::from_iter(it.tags()), Vec::from_iter(it.scopes())],
            [it.is_idempotent(), it.is_destructive(), it.is_open_world(), it.is_public()],
            [caller.id(), caller.is_authenticated(), caller.has_scope("inside:read"), caller.claim("team")],
            [call.surface(), call.headers().contains_key("host"), call.request_id().is_empty(), call.state::<u8>()?],
            [call.is_cancelled(), waited.is_ok()],
        ]))
    }
}

fn a_call() {
    let caller = Caller::new("ada").with_scopes(["inside:*"]).with_claim("team", "tea");
    let told = onefold::app!(inside).state(7_u8).client().acting_as(caller).call(Surface::Http, "inside.tell", ());
    let expected = json!([
        ["inside.tell", "inside", "query", "implemented", ["a"], ["inside:read"]],
        [true, false, true, false],
        ["ada", true, true, "tea"],
        ["http", true, false, 7],
        [false, false],
    ]);
    assert_eq!(told, Ok(expected));
}

/// A field for each flag of `serve`.
fn settings() {
    let (mut it, second) = (Settings::default(), Duration::from_secs(1));
    it.bind = ([127, 0, 0, 1], 0).into();
    [it.allow_host, it.allow_origin, it.jwt_algorithm, it.tag, it.module, it.id] = [const { Vec::<String>::new() }; 6];
    [it.cors, it.allow_unauthenticated, it.read_only, it.tool_search, it.exact_schemas] = [false; 5];
    [it.short_lane, it.sessions] = [true; 2];
    [it.tokens_file, it.state_key_file] = [const { None::<std::path::PathBuf> }; 2];
    [it.issuer, it.audience, it.jwks] = [const { None::<String> }; 3];
    [it.max_body, it.max_depth, it.max_calls, it.cache_size, it.max_connections] = [100_usize; 5];
    [it.max_output, it.page_size, it.max_sessions] = [100_usize; 3];
    [it.jwks_refetch, it.timeout, it.drain_timeout, it.header_timeout, it.body_timeout] = [second; 5];
    [it.send_timeout, it.question_timeout, it.session_timeout] = [second; 3];
    (it.rate_limit, it.log_level, it.log_format) = (Some(Rate::new(5, second)), tracing::Level::INFO, LogFormat::Json);
    assert_eq!(it.rate_limit.map(|rate| (rate.calls(), rate.per())), Some((5, second)));
    assert_eq!(Settings::default().log_format, LogFormat::Text);
    let client = app().settings(|settings| *settings = it).client();
    let order = json!({ "name": "a".repeat(100) });
    assert_eq!(client.call(Surface::Http, "shop.order", order).unwrap_err().code(), Code::TooLarge);
}

async fn embedding() {
    let _: Capabilities = onefold::capabilities!();
    app().notices().tools_changed();
    let service = app().start().await.unwrap();
    assert!(service.router::<()>().map(|api| axum::Router::new().nest("/api", api)).unwrap().has_routes());
    assert!(rmcp::ServerHandler::get_tool(&service.mcp().unwrap(), "my_shop_order").is_some());
    service.shutdown().await;

    let parsed = |line: &str| {
        let host = Command::new("host").subcommand(app().command().unwrap());
        host.get_matches_from(line.split(' ')).remove_subcommand().unwrap().1
    };
    let service = app().start_with(&parsed("host release serve --max-calls 3")).await.unwrap();
    assert_eq!(service.settings().max_calls, 3);
    assert_eq!(app().run_matches(&parsed("host release price coffee")).await, Code::NotFound.exit_code().into());
}
