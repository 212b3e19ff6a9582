//! Parses just enough of a message to extract its arguments, before rmcp can round or drop any of them.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{JsonObject, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::{Object, present};

#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow, default)]
    pub method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Object<Params<'a>>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    arguments: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    pub fn read(message: &'a [u8]) -> Result<Self, Box<ServerJsonRpcMessage>> {
        let text = str::from_utf8(message).map_err(|cause| not_json(&cause))?;
        serde_json::from_str(text).map(|Object(envelope)| envelope).map_err(|cause| refusal(message, &cause))
    }

    /// The name of the tool or prompt.
    pub fn name(&self) -> Option<String> {
        parsed(self.params.as_ref()?.0.name?)
    }

    /// Returns the arguments, and the message to pass to rmcp. In that message, `{}` normally replaces the arguments.
    pub fn split(&self, message: &Bytes, has_header_params: impl FnOnce(&str) -> bool) -> (Bytes, Bytes) {
        let raw = self.params.as_ref().and_then(|params| params.0.arguments);
        let Some(raw) = raw.filter(|_| matches!(&*self.method, "tools/call" | "prompts/get")) else {
            return (arguments(None, message), message.clone());
        };
        // rmcp compares this tool's arguments with the `Mcp-Param-*` headers, so they must stay in the message.
        if self.name().is_some_and(|name| has_header_params(&name)) && parsed::<JsonObject>(raw).is_some() {
            return (arguments(Some(raw), message), message.clone());
        }
        let start = raw.get().as_ptr().addr() - message.as_ptr().addr();
        (arguments(Some(raw), message), [&message[..start], b"{}", &message[start + raw.get().len()..]].concat().into())
    }
}

/// Missing or null arguments become `{}`. Clients use both forms for a call without arguments.
pub fn arguments(raw: Option<&RawValue>, message: &Bytes) -> Bytes {
    let non_null = raw.map(RawValue::get).filter(|json| *json != "null");
    non_null.map_or(Bytes::from_static(b"{}"), |json| message.slice_ref(json.as_bytes()))
}

fn parsed<T: DeserializeOwned>(raw: &RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// The members of a message that show whether it needs a response.
#[derive(Deserialize)]
pub struct MessageHead {
    #[serde(default, deserialize_with = "present")]
    id: Option<Box<RawValue>>,
    method: Option<IgnoredAny>,
}

impl MessageHead {
    pub fn of(message: impl std::io::Read) -> Option<Self> {
        serde_json::from_reader(message).ok().map(|Object(head)| head)
    }

    pub fn is_notification(&self) -> bool {
        self.method.is_some() && self.id.is_none()
    }

    /// Returns the id only for a request. A response has an id too, but that id belongs to a request from the server.
    pub fn request_id(self) -> Option<RequestId> {
        parsed(&self.method.and(self.id)?)
    }
}

/// Returns the error response for a message that is not valid JSON-RPC, or not valid JSON.
pub fn refusal(message: &[u8], cause: &serde_json::Error) -> Box<ServerJsonRpcMessage> {
    if let Err(cause) = serde_json::from_slice::<IgnoredAny>(message) {
        return not_json(&cause);
    }
    let id = MessageHead::of(message).and_then(MessageHead::request_id);
    let error = ErrorData::invalid_request(format!("the message is not one JSON-RPC 2.0 message: {cause}"), None);
    Box::new(ServerJsonRpcMessage::error(error, id))
}

fn not_json(cause: &dyn fmt::Display) -> Box<ServerJsonRpcMessage> {
    Box::new(ServerJsonRpcMessage::error(
        ErrorData::parse_error(format!("the message is not JSON: {cause}"), None),
        None,
    ))
}
