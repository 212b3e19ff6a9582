//! The requests that the load sends, and the answers that it accepts.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Http,
    McpOverHttp,
    /// As clients of 2025-11-25 speak it.
    LegacyMcpOverHttp,
    Stdio,
    Command,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Async,
    Plain,
    /// The `async fn`, with 100 KB of input.
    Large,
    /// `tools/list`, and how many there are.
    List(usize),
}

#[derive(Clone, Copy)]
pub struct Exchange(pub Transport, pub Call);

impl Exchange {
    fn tool(self) -> &'static str {
        if self.1 == Call::Plain { "look_up_plain" } else { "look_up" }
    }

    fn labels(self) -> usize {
        if self.1 == Call::Large { 4000 } else { 2 }
    }

    fn input(self) -> Value {
        let labels: Vec<_> = (0..self.labels()).map(|number| format!("label-{number:016}")).collect();
        json!({ "name": "ada", "labels": labels })
    }

    fn method(self) -> &'static str {
        if matches!(self.1, Call::List(_)) { "tools/list" } else { "tools/call" }
    }

    /// A JSON-RPC request, from just after its id.
    pub fn message_tail(self) -> String {
        let mut params = match self.1 {
            Call::List(_) => json!({}),
            _ => json!({ "name": self.tool(), "arguments": self.input() }),
        };
        if self.0 != Transport::LegacyMcpOverHttp {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": { "name": "compare", "version": "1" },
            });
        }
        format!(r#","jsonrpc":"2.0","method":"{}","params":{params}}}"#, self.method())
    }

    pub fn http_request(self, host: &str) -> Vec<u8> {
        let mut headers = vec![format!("Host: {host}"), "Content-Type: application/json".into()];
        let (path, body) = match self.0 {
            Transport::Http => (self.tool(), self.input().to_string()),
            _ => ("mcp", format!(r#"{{"id":1{}"#, self.message_tail())),
        };
        if self.0 != Transport::Http {
            let version = if self.0 == Transport::McpOverHttp { MODERN } else { LEGACY };
            headers.extend([
                "Accept: application/json, text/event-stream".into(),
                format!("MCP-Protocol-Version: {version}"),
            ]);
        }
        if self.0 == Transport::McpOverHttp {
            headers.push(format!("Mcp-Method: {}", self.method()));
            headers.extend((self.method() == "tools/call").then(|| format!("Mcp-Name: {}", self.tool())));
        }
        format!("POST /{path} HTTP/1.1\r\n{}\r\nContent-Length: {}\r\n\r\n{body}", headers.join("\r\n"), body.len())
            .into()
    }

    pub fn arguments(self) -> [&'static str; 8] {
        ["look-up", "--name", "ada", "--labels", "a", "--labels", "b", "--json"]
    }

    pub fn check(self, answer: &[u8]) -> Result<()> {
        let shown = || format!("a wrong answer: {}", String::from_utf8_lossy(&answer[..answer.len().min(600)]));
        let answer: Value = serde_json::from_slice(answer).with_context(shown)?;
        let record = json!({
            "name": "ada", "labels": self.labels().to_string(), "owner": "platform", "status": "active",
            "region": "eu-west", "created": "2026-01-05T09:00:00Z", "updated": "2026-03-17T16:30:00Z",
            "summary": "A record of about the size that a small API returns.",
        });
        let result = &answer["result"];
        let is_right = match self {
            Self(Transport::Http | Transport::Command, _) => answer == record,
            Self(_, Call::List(count)) => {
                let has_schemas = |tool: &&Value| tool["inputSchema"].is_object() && tool["outputSchema"].is_object();
                result["tools"].as_array().is_some_and(|tools| tools.iter().filter(has_schemas).count() == count)
            }
            _ => {
                let text = result["content"][0]["text"].as_str().and_then(|text| serde_json::from_str(text).ok());
                result["structuredContent"] == record && text == Some(record) && result["isError"] != true
            }
        };
        ensure!(is_right, shown());
        Ok(())
    }
}
