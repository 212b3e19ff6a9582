//! The handler on a transport of rmcp's own.

use onefold::axum::body::{Body, to_bytes};
use onefold::rmcp::ServiceExt;
use onefold::rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use onefold::rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::wire::*;

/// The responses of an app to these lines, one at a time.
pub async fn converse(app: onefold::App, requests: &[String]) -> Vec<Value> {
    let handler = app.start().await.unwrap().mcp().unwrap();
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(async { handler.serve(theirs).await.unwrap().waiting().await });
    let (mut stream, mut responses) = (BufReader::new(ours), Vec::new());
    for request in requests {
        let mut line = String::new();
        stream.write_all(format!("{request}\n").as_bytes()).await.unwrap();
        stream.read_line(&mut line).await.unwrap();
        responses.push(serde_json::from_str(&line).unwrap());
    }
    responses
}

#[tokio::test]
async fn an_embedded_handler_answers_and_refuses_what_rmcp_would_round() {
    let next =
        |number: &str| modern(1, "tools/call", tool("next", json!({ "number": 77 }))).to_string().replace("77", number);
    let requests = ["1", "18446744073709551615", "18446744073709551617"].map(next);
    let responses = converse(onefold_tests::protocol::app(), &requests).await;
    assert_eq!(responses[0]["result"]["structuredContent"], json!({ "result": 2 }));
    // With serde_json's `arbitrary_precision`, rmcp rounds nothing.
    if serde_json::Number::from_u128(u128::MAX).is_some() {
        let results = [1, 2].map(|at| responses[at]["result"]["structuredContent"]["result"].to_string());
        return assert_eq!(results, ["18446744073709551616", "18446744073709551618"]);
    }
    assert_eq!(
        [failure(&responses[1])["code"].take(), failure(&responses[2])["code"].take()],
        ["too_large", "invalid_input"]
    );
}

#[tokio::test]
async fn over_http_an_embedded_handler_trusts_nobody_once_there_are_tokens() {
    for (tokens_file, is_error) in [(None, false), (Some("tokens".into()), true)] {
        let app = onefold_tests::protocol::app().settings(|settings| settings.tokens_file = tokens_file);
        let handler = app.start().await.unwrap().mcp().unwrap();
        let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
        let rmcp =
            StreamableHttpService::new(move || Ok(handler.clone()), LocalSessionManager::default().into(), config);
        let request = onefold::http::Request::post("/")
            .header("host", "localhost")
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(legacy(1, "tools/call", tool("next", json!({ "number": 1 }))).to_string());
        let body = to_bytes(Body::new(rmcp.handle(request.unwrap()).await.into_body()), usize::MAX).await.unwrap();
        let response: Value = serde_json::from_slice(&body).unwrap();
        assert_eq!(response["result"]["isError"], is_error, "{response}");
    }
}
