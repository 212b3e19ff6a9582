//! Passes arguments to the rmcp handler, and results back. Onefold's transports keep them as exact JSON text. On other
//! transports, they are checked for rounded numbers.

use std::sync::Arc;

use bytes::Bytes;
use http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, InputResponses, JsonObject};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use crate::dispatch::Share;
use crate::handler::Origin;
use crate::mcp::output::{StructuredResult, ToolResult, error_result};
use crate::mcp::server::{McpServer, Payload, TrimmedMessage, WatchList};
use crate::mcp::wire::verbatim;
use crate::model::Error;

pub const SESSION: http::HeaderName = http::HeaderName::from_static("mcp-session-id");

pub type RmcpContext = RequestContext<RoleServer>;

/// The data that Onefold's own transports attach to a request.
#[derive(Clone)]
pub struct Delivery {
    pub origin: Origin,
    pub payload: Payload,
    /// What a `subscriptions/listen` watches.
    pub watched: Option<Arc<WatchList>>,
    /// The session permit that an `initialize` request over HTTP has acquired.
    pub permit: Option<Arc<Share>>,
    /// Whether the client reads messages that come before the response.
    pub takes_events: bool,
}

impl Delivery {
    /// Fails if the message would open a subscription, and there is no room for it.
    pub fn new(server: &McpServer, origin: Origin, message: TrimmedMessage) -> Result<Self, Error> {
        let TrimmedMessage { method, text, payload, uris, .. } = message;
        let watch = || WatchList::new(server, &origin.caller, uris, text.len()).map(Arc::new);
        let watched = (method == "subscriptions/listen").then(watch).transpose()?;
        Ok(Self { watched, origin, payload, permit: None, takes_events: true })
    }

    pub fn of(context: &RmcpContext) -> Option<&Self> {
        context.extensions.get().or_else(|| context.extensions.get::<Parts>()?.extensions.get())
    }
}

/// Whether the request came over HTTP without a session. The server keeps no state after such a request.
pub fn is_stateless(context: &RmcpContext) -> bool {
    context.extensions.get::<Parts>().is_some_and(|parts| !parts.headers.contains_key(SESSION))
}

pub fn arguments(parsed: Option<JsonObject>, context: &RmcpContext) -> Result<Bytes, Error> {
    match (Delivery::of(context), Value::Object(parsed.unwrap_or_default())) {
        (Some(delivery), _) => Ok(delivery.payload.arguments.clone()),
        (None, parsed) if may_be_rounded(&parsed) => Err(Error::invalid_input(
            "an argument is a number past 64 bits, which this transport may have rounded; give it as a string",
        )),
        (None, parsed) => Ok(parsed.to_string().into()),
    }
}

pub fn tool_response(result: ToolResult, context: &RmcpContext) -> CallToolResponse {
    match result {
        ToolResult::Structured(data) => structured(data, context).into(),
        ToolResult::Other(response) => *response,
    }
}

/// The `inputResponses` of a request, as JSON text.
pub fn input_responses(parsed: Option<InputResponses>, context: &RmcpContext) -> Option<Bytes> {
    match Delivery::of(context) {
        Some(delivery) => delivery.payload.input_responses.clone(),
        None => parsed.map(|responses| json!(responses).to_string().into()),
    }
}

fn structured(data: StructuredResult, context: &RmcpContext) -> CallToolResult {
    let json = data.structured().into_owned();
    let text = data.text().map_or_else(|| json.clone(), String::from);
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = match Delivery::of(context) {
        Some(_) => Some(verbatim::wrap(json)),
        None => match serde_json::from_str::<Value>(&json) {
            Ok(value) if !may_be_rounded(&value) || serde_json::to_string(&value).is_ok_and(|again| again == json) => {
                Some(value)
            }
            _ => {
                let error =
                    Error::too_large("the result nests too deep or holds an integer too large for this transport");
                return error_result(&error);
            }
        },
    };
    result
}

/// Whether a value holds a float that may have been written as an integer of 65 to 128 bits.
fn may_be_rounded(value: &Value) -> bool {
    let is_wide =
        |float: f64| float.abs() <= u128::MAX as f64 && (float >= u64::MAX as f64 || float <= i64::MIN as f64);
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(is_wide),
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(members) => members.values().any(may_be_rounded),
        _ => false,
    }
}
