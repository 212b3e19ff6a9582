//! Any text passes through a route's path and query string, and through a resource's URI, unchanged.

use std::sync::LazyLock;

use onefold::capability;
use serde_json::{Value, json};

use super::client::RouterClient;

#[capability(http = "GET /one/{first}/then/{*rest}", resource = "one://{first}/then/{+rest}")]
async fn read(first: String, rest: String, query: Option<String>) -> String {
    json!([first, rest, query]).to_string()
}

#[capability(http = "PUT /one/{first}")]
async fn write(first: String, rest: String) -> String {
    json!([first, rest, null]).to_string()
}

static CLIENT: LazyLock<RouterClient> = LazyLock::new(|| RouterClient::of(onefold::app!(self)));

/// The fields that the handler got, if it ran.
fn route(method: &str, target: &str, body: &str) -> Option<Value> {
    let (_, output) = CLIENT.send(method, target, &[], body.as_bytes()).filter(|(status, _)| *status == 200)?;
    serde_json::from_str::<String>(&output).ok()?.parse().ok()
}

fn resource(uri: &str) -> Option<Value> {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": { "uri": uri } });
    let (_, response) = CLIENT.send("POST", "/mcp", &[], request.to_string().as_bytes())?;
    response.parse::<Value>().ok()?["result"]["contents"][0]["text"].as_str()?.parse().ok()
}

pub fn templates(bytes: &[u8]) -> bool {
    let bytes = &bytes[..bytes.len().min(4096)];
    let encoded: String = bytes.iter().map(|byte| format!("%{byte:02X}")).collect();
    let text = str::from_utf8(bytes).ok().filter(|text| !text.is_empty());
    let expected = |query: Option<&str>| text.map(|text| json!([text, text, query]));
    assert_eq!(route("GET", &format!("/one/{encoded}/then/{encoded}?query={encoded}"), ""), expected(text));
    assert_eq!(
        route("PUT", &format!("/one/{encoded}"), &json!({ "first": text, "rest": text }).to_string()),
        expected(None)
    );
    assert_eq!(resource(&format!("one://{encoded}/then/{encoded}")), expected(None));

    // Without encoding, the text may be rejected. But a route and a resource that both take it read it alike.
    let Some(text) = text else { return false };
    let (by_route, by_resource) = (route("GET", &format!("/one/{text}"), ""), resource(&format!("one://{text}")));
    if by_route.is_some() && by_resource.is_some() && !text.contains(['?', '#']) {
        assert_eq!(by_route, by_resource, "{text}");
    }
    by_route.is_some()
}
