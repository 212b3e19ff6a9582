//! The fast path: answers a simple `tools/call` or `tools/list` without rmcp, and without converting to a `Value`.
//!
//! The fast path never rejects a request. It handles one only if it knows every member and rmcp would accept the
//! request too. All other requests go to rmcp. So a client cannot tell whether the fast path is on. A differential test
//! checks this.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use rmcp::model::{ErrorCode, ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::call::{Asking, Exchange};
use super::output::{StructuredResult, ToolResult};
use super::server::{LIST_TTL_MS, McpServer, list_scope};
use super::wire::{Object, envelope, present};
use crate::model::Caller;
use crate::registry::Entry;

/// A longer id is left to the path that counts the response against `--max-buffered`.
const MAX_ID_BYTES: usize = 2048;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FastMessage<'a> {
    jsonrpc: &'a str,
    #[serde(borrow)]
    id: &'a RawValue,
    method: &'a str,
    #[serde(borrow, default)]
    params: Object<FastParams<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FastParams<'a> {
    #[serde(borrow, deserialize_with = "present")]
    name: Option<&'a str>,
    #[serde(deserialize_with = "present")]
    arguments: Option<&'a RawValue>,
    _meta: Object<FastMeta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FastMeta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion", deserialize_with = "present")]
    version: Option<&'a str>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities", deserialize_with = "present")]
    capabilities: Option<Object<FastCapabilities>>,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    _client: Option<Object<FastClient<'a>>>,
}

/// This and the next three have the members that `wire::trim` keeps for rmcp, and ignore all others as it does.
#[derive(Deserialize)]
struct FastClient<'a> {
    #[serde(rename = "name")]
    _name: &'a str,
    #[serde(rename = "version")]
    _version: &'a str,
}

#[derive(Deserialize)]
struct FastCapabilities {
    elicitation: Option<Object<FastElicitation>>,
    #[serde(rename = "extensions")]
    _extensions: Option<Object<FastExtensions>>,
}

#[derive(Deserialize)]
struct FastExtensions {
    #[serde(default, rename = "io.modelcontextprotocol/tasks", deserialize_with = "present")]
    _tasks: Option<Object<IgnoredAny>>,
}

#[derive(Deserialize)]
struct FastElicitation {
    form: Option<Object<IgnoredAny>>,
    url: Option<Object<IgnoredAny>>,
}

/// A request that the fast path can answer.
pub struct FastRequest {
    pub id: RequestId,
    /// How a client of 2026-07-28 can be asked, which it says in every request. `None` for an older client.
    pub modern: Option<Asking>,
    pub method: FastMethod,
}

pub enum FastMethod {
    Call(Arc<Entry>, Bytes),
    /// The first page of the tool list.
    List,
}

impl FastRequest {
    pub fn read(message: &Bytes, server: &McpServer) -> Option<Self> {
        let text = str::from_utf8(message).ok().filter(|_| server.settings().short_lane)?;
        let Object(FastMessage { jsonrpc, id, method, params: Object(params) }) = serde_json::from_str(text).ok()?;
        let modern = match params._meta.0 {
            FastMeta { version: None, capabilities: None, .. } => None,
            FastMeta { version: Some(version), capabilities, .. }
                if version == ProtocolVersion::V_2026_07_28.as_str() =>
            {
                // A client that names no mode supports forms.
                let modes = capabilities?.0.elicitation;
                let has_forms = modes.is_some_and(|Object(modes)| modes.form.is_some() || modes.url.is_none());
                Some(if has_forms { Asking::ByResult } else { Asking::Impossible })
            }
            _ => return None,
        };
        let method = match (jsonrpc, method, params.name, params.arguments) {
            ("2.0", "tools/call", Some(name), arguments) => {
                let is_shadowed = server.search.as_ref().is_some_and(|search| search.tool(name).is_some());
                let tool = server.catalog.tool(name).filter(|tool| tool.name() == name && !is_shadowed)?;
                let is_special = tool.entry.shape().has_transfers || tool.entry.job.is_some();
                (!is_special && !tool.published(server.settings()).has_header_params).then_some(())?;
                FastMethod::Call(tool.entry.clone(), envelope::arguments(arguments, message))
            }
            ("2.0", "tools/list", None, None) => FastMethod::List,
            _ => return None,
        };
        Some(Self { id: envelope::request_id(id).filter(|_| id.get().len() <= MAX_ID_BYTES)?, modern, method })
    }
}

/// Runs the call and returns the complete JSON-RPC response. `Err` holds one that needs status 400 on HTTP.
pub async fn call(
    server: &McpServer,
    entry: &Arc<Entry>,
    arguments: Bytes,
    exchange: &mut Exchange<'_>,
    id: &RequestId,
) -> Result<Vec<u8>, Vec<u8>> {
    let (is_modern, mut response) = (exchange.is_modern(), Vec::new());
    match exchange.run_tool(server, entry, arguments).await {
        Ok(ToolResult::Structured(data)) => Ok(structured_response(data, id, is_modern)),
        Ok(ToolResult::Other(result)) => {
            let mut result = ServerResult::from(*result);
            if !is_modern {
                result.strip_result_type_for_legacy_peer();
            }
            append(&mut response, &ServerJsonRpcMessage::response(result, id.clone()));
            Ok(response)
        }
        Err(error) => {
            let lacks_capability = error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY;
            append(&mut response, &ServerJsonRpcMessage::error(error, Some(id.clone())));
            if lacks_capability { Err(response) } else { Ok(response) }
        }
    }
}

fn structured_response(data: StructuredResult, id: &RequestId, is_modern: bool) -> Vec<u8> {
    let mut response = head(id, is_modern, data.size() * 5 / 2);
    let structured = data.structured();
    response.extend_from_slice(br#""content":[{"type":"text","text":"#);
    append(&mut response, data.text().as_ref().unwrap_or(&structured));
    response.extend_from_slice(br#"}],"structuredContent":"#);
    response.extend_from_slice(structured.as_bytes());
    response.extend_from_slice(br#","isError":false}}"#);
    response
}

/// Returns the `tools/list` response in two pieces, so that the long second piece is not copied.
pub fn list(server: &McpServer, caller: &Caller, id: &RequestId, is_modern: bool) -> [Bytes; 2] {
    let write = || {
        let (tools, next) = server.list_tools(caller, None).unwrap_or_default();
        let mut rest = Vec::new();
        if let Some(cursor) = next {
            let _infallible = write!(rest, r#""nextCursor":{},"#, json!(cursor));
        }
        if is_modern {
            let _infallible = write!(rest, r#""ttlMs":{LIST_TTL_MS},"cacheScope":{},"#, json!(list_scope(caller)));
        }
        let tools: Vec<_> = tools.iter().map(|tool| &*tool.json).collect();
        let _infallible = write!(rest, r#""tools":[{}]}}}}"#, tools.join(","));
        Bytes::from(rest)
    };
    let prepared = &server.prepared_lists[usize::from(is_modern)];
    [head(id, is_modern, 0).into(), if caller.is_trusted() { prepared.get_or_init(write).clone() } else { write() }]
}

/// Writes the start of a response, up to the first member of the result that varies.
fn head(id: &RequestId, is_modern: bool, extra_capacity: usize) -> Vec<u8> {
    let mut response = Vec::with_capacity(192 + extra_capacity);
    response.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
    append(&mut response, id);
    response.extend_from_slice(br#","result":{"#);
    if is_modern {
        response.extend_from_slice(br#""resultType":"complete","#);
    }
    response
}

fn append(response: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(response, value).expect("a message is JSON, and memory takes every write");
}
