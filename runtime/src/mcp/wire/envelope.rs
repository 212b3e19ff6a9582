//! Checks that a message is one JSON-RPC object, and finds what it asks for.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Object, present};

#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(skip)]
    pub text: &'a str,
    id: Option<IgnoredAny>,
    /// Empty for a response.
    #[serde(borrow, default)]
    pub method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Object<Params<'a>>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    /// This is here so that a second `arguments` is rejected.
    #[serde(rename = "arguments")]
    _arguments: Option<IgnoredAny>,
    #[serde(borrow)]
    name: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    pub fn read(message: &'a [u8]) -> Result<Self, Box<ServerJsonRpcMessage>> {
        let text = str::from_utf8(message).map_err(|cause| not_json(&cause))?;
        serde_json::from_str(text)
            .map(|Object(envelope)| Self { text, ..envelope })
            .map_err(|cause| refusal(message, &cause))
    }

    /// The name of the tool or prompt.
    pub fn name(&self) -> Option<String> {
        serde_json::from_str(self.params.as_ref()?.0.name.filter(|name| name.get().starts_with('"'))?.get()).ok()
    }

    pub fn is_request(&self) -> bool {
        self.id.is_some() && !self.method.is_empty()
    }
}

/// Missing or null arguments become `{}`. Clients use both forms for a call without arguments.
pub fn arguments(raw: Option<&RawValue>, message: &Bytes) -> Bytes {
    let non_null = raw.map(RawValue::get).filter(|json| *json != "null");
    non_null.map_or(Bytes::from_static(b"{}"), |json| message.slice_ref(json.as_bytes()))
}

/// rmcp would build a tree of an id that is an object or an array, only to reject it.
pub fn request_id(id: &RawValue) -> Option<RequestId> {
    match id.get() {
        id if id.starts_with(['{', '[']) => None,
        id if id.starts_with('-') => serde_json::from_str(id).ok(),
        id => id.parse().map(RequestId::Number).or_else(|_| serde_json::from_str(id)).ok(),
    }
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

    #[cfg(feature = "http")]
    pub fn is_response(&self) -> bool {
        self.method.is_none()
    }

    /// Returns the id only for a request. A response has an id too, but that id belongs to a request from the server.
    pub fn request_id(self) -> Option<RequestId> {
        request_id(&self.method.and(self.id)?)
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

pub fn not_json(cause: &dyn fmt::Display) -> Box<ServerJsonRpcMessage> {
    Box::new(ServerJsonRpcMessage::error(
        ErrorData::parse_error(format!("the message is not JSON: {cause}"), None),
        None,
    ))
}
