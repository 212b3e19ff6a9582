//! Carries one MCP message over Streamable HTTP.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use serde_json::Value;

use super::connection::Received;
use super::events::EventReader;
use super::request::Payload;
use super::tool::VERSION_META;
use crate::binding::mirrored_arguments;
use crate::model::Error;
use crate::registry::Registry;

/// The request for a message, with the headers that repeat parts of it since protocol 2026-07-28.
pub fn mcp_post(text: Bytes, message: &Value, registry: &Registry) -> Result<http::Request<Payload>, Error> {
    let (method, params) = (&message["method"], &message["params"]);
    let name = ["name", "uri", "taskId"].iter().find_map(|key| params.get(key)).unwrap_or(&Value::Null);
    let version = &params["_meta"][VERSION_META];
    let mut repeated = [("Mcp-Protocol-Version", version), ("Mcp-Method", method), ("Mcp-Name", name)]
        .map(|(header, value)| (header.to_owned(), value))
        .to_vec();
    let tool = name.as_str().filter(|_| method == "tools/call").and_then(|name| registry.find_tool(name));
    for (path, header) in tool.iter().flat_map(|entry| mirrored_arguments(entry.shape().input())) {
        repeated.push((header, path.iter().fold(&params["arguments"], |value, key| &value[key])));
    }
    let request = http::Request::post("/mcp")
        .header(ACCEPT, "application/json, text/event-stream, application/problem+json")
        .header(CONTENT_TYPE, "application/json");
    let texts = repeated.into_iter().filter_map(|(header, value)| Some((header, header_text(value)?)));
    let request = texts.fold(request, |request, (header, text)| request.header(header, text));
    Ok(request.body(Payload::Whole(text)).map_err(anyhow::Error::from)?)
}

fn header_text(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
    };
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic()) && !text.starts_with("=?");
    Some(if is_plain { text } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) })
}

/// The messages of a response: none, one, or a stream of them.
pub enum McpMessages {
    One(Option<String>),
    Events(EventReader),
}

impl McpMessages {
    pub async fn of(response: Received) -> Result<Self, Error> {
        if response.is("text/event-stream") {
            return Ok(Self::Events(EventReader::new(response.body)));
        }
        let (status, is_json) = (response.status, response.is("application/json"));
        let text = String::from_utf8_lossy(&response.whole().await?).into_owned();
        match is_json || status.is_success() {
            true => Ok(Self::One(Some(text).filter(|text| !text.is_empty()))),
            false => Err(Error::invalid_input(format!("the server answered {status}: {text}"))),
        }
    }

    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        match self {
            Self::One(message) => Ok(message.take()),
            Self::Events(events) => Ok(events.next().await?.map(|event| event.data)),
        }
    }
}
