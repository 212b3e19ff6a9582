//! A client cannot tell whether the MCP fast path is on.

use std::sync::LazyLock;

use onefold::capability;
use serde_json::Value;

use super::client::RouterClient;

#[capability(mcp = "echo")]
async fn echo(text: Option<String>, count: Option<u8>) -> (Option<String>, Option<u8>) {
    (text, count)
}

static CLIENTS: LazyLock<[RouterClient; 2]> = LazyLock::new(|| {
    [true, false].map(|is_on| RouterClient::of(onefold::app!(self).settings(|settings| settings.short_lane = is_on)))
});

pub fn fast_path(message: &[u8]) -> bool {
    let text = String::from_utf8_lossy(message);
    let method = if text.contains("tools/list") { "tools/list" } else { "tools/call" };
    let headers = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", method), ("mcp-name", "echo")];
    let headers = if text.contains("2026-07-28") { &headers[..] } else { &[] };
    let [fast, slow] = CLIENTS.each_ref().map(|client| {
        let (status, body) = client.send("POST", "/mcp", headers, message).expect("any body can be sent");
        (status, body.parse().unwrap_or(Value::String(body)))
    });
    assert_eq!(fast, slow, "{text}");
    fast.1.get("result").is_some()
}
