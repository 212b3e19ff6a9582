//! Cuts a message down to the members that someone reads, before rmcp sees it.
//!
//! rmcp builds several trees of a whole message, which can take 250 times its size, and keeps some for as long as a
//! session lasts. **To read another member of a message, add it to [`MESSAGE`].**

use std::borrow::Cow;

use rmcp::model::{JsonObject, TASKS_EXTENSION_ID};
use serde_json::Value;
use serde_json::value::RawValue;

use super::verbatim;
use crate::model::prose::cut;
use crate::model::{ANSWERS_META, IDEMPOTENCY_META, MAX_ITEMS_META, each_member};

/// No method, tool, version or level has a longer name, so cutting one changes only how an error quotes it.
const MAX_NAME_CHARS: usize = 256;
const MAX_TOKEN_BYTES: usize = 4096;

/// How much of a value is kept. Where a rule does not fit the value, an object or an array is emptied. So rmcp still
/// rejects a value of the wrong type.
#[derive(Clone, Copy)]
enum Keep<'a> {
    Scalar,
    /// A scalar, cut if it is a long string.
    Name,
    /// A scalar, or null if it is long. A server need not report progress, and each report would repeat its token.
    ProgressToken,
    Members(&'a [(&'a str, Keep<'a>)]),
    /// The properties of this schema that rmcp compares with the `Mcp-Param-*` headers.
    HeaderParams(&'a JsonObject),
    /// Passed through rmcp as text.
    Verbatim,
    /// Passed around rmcp, in [`Detached`].
    Detached(DetachedPart),
}

#[derive(Clone, Copy)]
enum DetachedPart {
    Arguments,
    Answers,
    InputResponses,
    Uris,
}

const MESSAGE: Keep = Keep::Members(&[
    ("jsonrpc", Keep::Name),
    ("id", Keep::Scalar),
    ("method", Keep::Name),
    ("params", PARAMS),
    // The server's only request is an elicitation.
    ("result", Keep::Members(&[("action", Keep::Name), ("content", Keep::Verbatim)])),
    ("error", Keep::Members(&[("code", Keep::Name), ("message", Keep::Name)])),
]);

const PARAMS: Keep = Keep::Members(&[
    ("_meta", META),
    ("name", Keep::Name),
    ("arguments", Keep::Detached(DetachedPart::Arguments)),
    ("inputResponses", Keep::Detached(DetachedPart::InputResponses)),
    ("requestState", Keep::Scalar),
    ("uri", Keep::Scalar),
    ("cursor", Keep::Name),
    ("level", Keep::Name),
    ("protocolVersion", Keep::Name),
    ("capabilities", CAPABILITIES),
    ("clientInfo", CLIENT),
    ("ref", Keep::Members(&[("type", Keep::Name), ("name", Keep::Name), ("uri", Keep::Scalar)])),
    ("argument", Keep::Members(&[("name", Keep::Name), ("value", Keep::Scalar)])),
    ("notifications", NOTIFICATIONS),
    ("requestId", Keep::Scalar),
    ("taskId", Keep::Name),
]);

const META: Keep = Keep::Members(&[
    ("io.modelcontextprotocol/protocolVersion", Keep::Name),
    ("io.modelcontextprotocol/clientCapabilities", CAPABILITIES),
    ("io.modelcontextprotocol/clientInfo", CLIENT),
    ("io.modelcontextprotocol/logLevel", Keep::Name),
    ("progressToken", Keep::ProgressToken),
    ("traceparent", Keep::Name),
    (MAX_ITEMS_META, Keep::Name),
    (IDEMPOTENCY_META, Keep::Name),
    (ANSWERS_META, Keep::Detached(DetachedPart::Answers)),
]);

const CAPABILITIES: Keep = Keep::Members(&[
    ("elicitation", Keep::Members(&[("form", Keep::Name), ("url", Keep::Name)])),
    ("extensions", Keep::Members(&[(TASKS_EXTENSION_ID, Keep::Name)])),
]);

const CLIENT: Keep = Keep::Members(&[("name", Keep::Name), ("version", Keep::Name)]);

const NOTIFICATIONS: Keep = Keep::Members(&[
    ("toolsListChanged", Keep::Name),
    ("promptsListChanged", Keep::Name),
    ("resourcesListChanged", Keep::Name),
    ("resourceSubscriptions", Keep::Detached(DetachedPart::Uris)),
]);

/// The parts of a message that can be large, as they were written.
#[derive(Default)]
pub struct Detached<'a> {
    pub arguments: Option<&'a RawValue>,
    pub answers: Option<&'a RawValue>,
    pub input_responses: Option<&'a RawValue>,
    /// The array of resources that a `subscriptions/listen` asks for.
    pub uris: Option<&'a RawValue>,
}

/// `message` is a JSON object. `header_params` is the input schema of the tool that it calls, if that has any.
pub fn trim<'a>(message: &'a str, header_params: Option<&JsonObject>) -> serde_json::Result<(String, Detached<'a>)> {
    let mut trimmer = Trimmer { header_params, text: String::new(), detached: Detached::default(), error: None };
    trimmer.object(message, MESSAGE);
    trimmer.error.map_or(Ok((trimmer.text, trimmer.detached)), Err)
}

struct Trimmer<'a, 's> {
    header_params: Option<&'s JsonObject>,
    text: String,
    detached: Detached<'a>,
    /// A key can still have a bad escape, since the first pass only skipped over it.
    error: Option<serde_json::Error>,
}

impl<'a> Trimmer<'a, '_> {
    fn value(&mut self, value: &'a RawValue, keep: Keep) {
        let json = value.get();
        let kept: Cow<str> = match (keep, json.as_bytes()[0]) {
            (Keep::Detached(part), _) => return self.detach(part, value),
            (Keep::Members(_) | Keep::HeaderParams(_), b'{') => return self.object(json, keep),
            (Keep::Verbatim, _) if json != "null" => verbatim::wrap(json.into()).to_string().into(),
            // serde would take an empty array for a struct.
            (Keep::Members(_), b'[') => "0".into(),
            (_, b'{') => "{}".into(),
            (_, b'[') => "[]".into(),
            (Keep::ProgressToken, _) if json.len() > MAX_TOKEN_BYTES => "null".into(),
            (Keep::Scalar | Keep::ProgressToken, _) => json.into(),
            (_, b'"') if json.len() > MAX_NAME_CHARS => {
                let name: String = serde_json::from_str(json).unwrap_or_default();
                Value::from(cut(&name, MAX_NAME_CHARS)).to_string().into()
            }
            _ => json.into(),
        };
        // Leave room for the rest, so that a long value is not followed by a doubling.
        self.text.reserve(kept.len() + MAX_NAME_CHARS);
        self.text.push_str(&kept);
    }

    fn object(&mut self, json: &'a str, keep: Keep) {
        let mut written = Vec::<String>::new();
        self.text.push('{');
        let read = each_member(json.as_bytes(), |key, value| {
            // One repeat is enough for rmcp to reject a duplicate.
            let Some(keep) = keep.member(key).filter(|_| written.iter().filter(|it| *it == key).count() < 2) else {
                return;
            };
            self.text.extend([if written.is_empty() { "" } else { "," }, &Value::from(key).to_string(), ":"]);
            written.push(key.into());
            self.value(value, keep);
        });
        self.error = self.error.take().or(read.err());
        self.text.push('}');
    }

    fn detach(&mut self, part: DetachedPart, value: &'a RawValue) {
        let Detached { arguments, answers, input_responses, uris } = &mut self.detached;
        let (place, first_byte) = match part {
            DetachedPart::Arguments => (arguments, None),
            DetachedPart::Answers => (answers, None),
            DetachedPart::InputResponses => (input_responses, Some('{')),
            DetachedPart::Uris => (uris, Some('[')),
        };
        *place = Some(value).filter(|value| first_byte.is_none_or(|byte| value.get().starts_with(byte)));
        match (part, self.header_params) {
            (DetachedPart::Arguments, Some(schema)) if value.get().starts_with('{') => {
                self.value(value, Keep::HeaderParams(schema));
            }
            // The decoder judges the arguments, whatever they are.
            (DetachedPart::Arguments, _) => self.text.push_str("{}"),
            (DetachedPart::Uris, _) if place.is_some() => self.text.push_str(&verbatim::placeholder_uris()),
            _ => self.value(value, Keep::Name),
        }
    }
}

impl Keep<'_> {
    fn member(self, key: &str) -> Option<Self> {
        match self {
            Self::Members(members) => members.iter().find(|(name, _)| *name == key).map(|(_, keep)| *keep),
            Self::HeaderParams(schema) => match schema.get("properties")?.get(key)?.as_object()? {
                property if property.contains_key("x-mcp-header") => Some(Self::Scalar),
                property => property.contains_key("properties").then_some(Self::HeaderParams(property)),
            },
            _ => None,
        }
    }
}
