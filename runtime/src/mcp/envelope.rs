//! A first look at a message, which takes its arguments out before rmcp can round or drop any of them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{JsonObject, RequestId, ServerJsonRpcMessage};
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::server::Server;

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

    /// The arguments, and the message for rmcp, which has an empty object in their place.
    pub fn split(&self, message: &Bytes, server: &Server) -> (Bytes, Bytes) {
        let raw = self.params.as_ref().and_then(|params| params.0.arguments);
        let Some(raw) = raw.filter(|_| matches!(&*self.method, "tools/call" | "prompts/get")) else {
            return (arguments(None, message), message.clone());
        };
        // rmcp compares such arguments with their headers.
        let has_header_params =
            self.name().and_then(|name| server.published(&name)).is_some_and(|tool| tool.has_header_params);
        if has_header_params && parsed::<JsonObject>(raw).is_some() {
            return (arguments(Some(raw), message), message.clone());
        }
        let start = raw.get().as_ptr().addr() - message.as_ptr().addr();
        (arguments(Some(raw), message), [&message[..start], b"{}", &message[start + raw.get().len()..]].concat().into())
    }
}

/// Clients with nothing to give leave the arguments out, or send null.
pub fn arguments(raw: Option<&RawValue>, message: &Bytes) -> Bytes {
    let given = raw.map(RawValue::get).filter(|json| *json != "null");
    given.map_or(Bytes::from_static(b"{}"), |json| message.slice_ref(json.as_bytes()))
}

fn parsed<T: DeserializeOwned>(raw: &RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// The members of a message that say whether it wants a response.
#[derive(Deserialize)]
pub struct Heading {
    #[serde(default, deserialize_with = "present")]
    id: Option<Box<RawValue>>,
    method: Option<IgnoredAny>,
}

impl Heading {
    pub fn of(message: impl std::io::Read) -> Option<Self> {
        serde_json::from_reader(message).ok().map(|Object(heading)| heading)
    }

    pub fn is_notification(&self) -> bool {
        self.method.is_some() && self.id.is_none()
    }

    /// A response has an id too, but that is one of the server's own.
    pub fn request_id(self) -> Option<RequestId> {
        parsed(&self.method.and(self.id)?)
    }
}

/// The response to a message that is not JSON-RPC, or not JSON at all.
pub fn refusal(message: &[u8], cause: &serde_json::Error) -> Box<ServerJsonRpcMessage> {
    if let Err(cause) = serde_json::from_slice::<IgnoredAny>(message) {
        return not_json(&cause);
    }
    let id = Heading::of(message).and_then(Heading::request_id);
    let error = ErrorData::invalid_request(format!("the message is not one JSON-RPC 2.0 message: {cause}"), None);
    Box::new(ServerJsonRpcMessage::error(error, id))
}

fn not_json(cause: &dyn fmt::Display) -> Box<ServerJsonRpcMessage> {
    Box::new(ServerJsonRpcMessage::error(
        ErrorData::parse_error(format!("the message is not JSON: {cause}"), None),
        None,
    ))
}

pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Gives null to `T`, where `Option` would take it for an absent member.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A struct that must be written as an object. serde would take an array too.
#[derive(Default)]
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members))
            }
        }

        deserializer.deserialize_map(Members(PhantomData)).map(Self)
    }
}
