//! The handler on a transport of rmcp's own.

use onefold::rmcp::ServiceExt;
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
    let responses = converse(onefold_tests::workshop::app(), &requests).await;
    assert_eq!(responses[0]["result"]["structuredContent"], json!({ "result": 2 }));
    assert_eq!(
        [failure(&responses[1])["code"].take(), failure(&responses[2])["code"].take()],
        ["too_large", "invalid_input"]
    );
}
