//! A message that the fast path does not take, prepared for rmcp. Both transports read it in the same way.

use bytes::Bytes;
use rmcp::model::ServerJsonRpcMessage;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{MAX_WATCHED, McpServer};
use crate::mcp::wire::envelope::{self, Envelope};
use crate::mcp::wire::trim::trim;
use crate::model::prose::cut;

pub struct TrimmedMessage {
    pub method: String,
    /// The name of the tool or prompt, if there is one.
    pub name: String,
    /// Whether it is a request that the dispatcher will not count against the rate limit, such as a `ping` or a list.
    pub is_other_request: bool,
    /// What rmcp gets.
    pub text: Bytes,
    pub payload: Payload,
    /// The resources that a `subscriptions/listen` asks for.
    pub uris: Vec<String>,
}

/// The parts of a call that reach the handler as JSON text, without passing through rmcp.
#[derive(Clone, Default)]
pub struct Payload {
    pub arguments: Bytes,
    pub answers: Option<Bytes>,
    pub input_responses: Option<Bytes>,
}

impl TrimmedMessage {
    pub fn read(message: &Bytes, server: &McpServer) -> Result<Self, Box<ServerJsonRpcMessage>> {
        let envelope = Envelope::read(message)?;
        let (method, name) = (&*envelope.method, cut(&envelope.name().unwrap_or_default(), 256).into_owned());
        let tool = server.published(&name).filter(|tool| method == "tools/call" && tool.has_header_params);
        let (text, detached) = trim(envelope.text, tool.map(|tool| &*tool.tool.input_schema))
            .map_err(|cause| envelope::not_json(&cause))?;
        let takes_input = matches!(method, "tools/call" | "prompts/get" | "resources/read");
        let slice = |part: &RawValue| message.slice_ref(part.get().as_bytes());
        let payload = (takes_input || method == "tasks/update").then(|| Payload {
            arguments: envelope::arguments(detached.arguments, message),
            answers: detached.answers.map(slice),
            input_responses: detached.input_responses.map(slice),
        });
        let uris = detached.uris.filter(|_| method == "subscriptions/listen").map_or(Ok(Vec::new()), uris);
        let is_call = match method {
            "tools/call" => server.calls_capability(&name),
            _ => takes_input || method == "completion/complete",
        };
        Ok(Self {
            uris: uris.map_err(|cause| envelope::refusal(message, &cause))?,
            is_other_request: envelope.is_request() && !is_call,
            method: cut(method, 256).into(),
            text: text.into(),
            payload: payload.unwrap_or_default(),
            name,
        })
    }

    /// The version on which an `initialize` will agree.
    #[cfg(feature = "http")]
    pub fn proposed_version(&self) -> Option<rmcp::model::ProtocolVersion> {
        use rmcp::model::ProtocolVersion;

        let message: serde_json::Value =
            (self.method == "initialize").then(|| serde_json::from_slice(&self.text).ok())??;
        let is_proposed = |known: &&ProtocolVersion| message["params"]["protocolVersion"] == known.as_str();
        let known = ProtocolVersion::KNOWN_VERSIONS.iter().find(is_proposed);
        Some(known.cloned().unwrap_or(ProtocolVersion::V_2025_11_25))
    }
}

/// Of a list that is too long, nothing is accepted.
fn uris(list: &RawValue) -> serde_json::Result<Vec<String>> {
    let count = serde_json::from_str::<Vec<IgnoredAny>>(list.get())?.len();
    if count > MAX_WATCHED { Ok(Vec::new()) } else { serde_json::from_str(list.get()) }
}
