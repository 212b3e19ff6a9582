//! How a call's reply or error is put to an MCP client.

use bytesize::ByteSize;
use rmcp::ErrorData;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, ErrorCode};
use serde_json::{Value, json};

use super::{ResultForm, content};
use crate::dispatch::reported;
use crate::handler::{Reply, RequestId};
use crate::model::{Code, Error, Kind};
use crate::registry::{Entry, Output};

/// The end of a `tools/call`.
pub enum Outcome {
    Data(Data),
    /// Content blocks, an error or a question.
    Other(Box<CallToolResponse>),
}

/// A structured result, still as the JSON text that the handler's output was encoded to.
pub struct Data {
    reply: Reply,
    output: Output,
}

impl Outcome {
    pub fn of(entry: &Entry, reply: Reply, most: usize, id: &RequestId) -> Self {
        Self::within(entry, reply, most).unwrap_or_else(|error| Self::failed(&reported(error, id.as_str(), entry.id())))
    }

    fn within(entry: &Entry, reply: Reply, most: usize) -> Result<Self, Error> {
        let output = entry.shape().returns;
        let rendered = reply.text.as_ref().map_or(0, String::len);
        let fits = |size: usize| if size <= most { Ok(()) } else { Err(too_large(entry, size, most)) };
        if ResultForm::of(output) != ResultForm::Blocks {
            return fits(reply.json.len().max(rendered)).map(|()| Self::Data(Data { reply, output }));
        }
        let parts = content::parts(&reply, output)?;
        fits(parts.iter().map(content::text_size).sum::<usize>() + rendered)?;
        let blocks = parts.into_iter().map(content::block).chain(reply.text.map(content::rendered));
        Ok(Self::other(CallToolResult::success(blocks.collect())))
    }

    /// The result of a tool that is the server's own.
    pub fn object(value: &Value) -> Self {
        Self::Data(Data { reply: Reply { json: value.to_string().into(), text: None }, output: Output::Object })
    }

    pub fn failed(error: &Error) -> Self {
        Self::other(error_result(error))
    }

    pub fn other(response: impl Into<CallToolResponse>) -> Self {
        Self::Other(Box::new(response.into()))
    }
}

impl Data {
    pub fn size(&self) -> usize {
        self.reply.json.len()
    }

    /// The `structuredContent`, on one line.
    pub fn structured(&self) -> String {
        let json = str::from_utf8(&self.reply.json).unwrap_or("null");
        let json = if self.output == Output::Object { json.into() } else { [r#"{"result":"#, json, "}"].concat() };
        // A `RawValue` may be laid out over lines. JSON has a line break nowhere but between its tokens.
        let has = |byte| json.as_bytes().contains(&byte);
        if has(b'\n') || has(b'\r') { json.replace(['\n', '\r'], " ") } else { json }
    }

    /// What the model reads, unless that is the structured content itself.
    pub fn into_text(self) -> Option<String> {
        let Self { reply: Reply { json, text }, output } = self;
        text.or_else(|| (output == Output::Text).then(|| serde_json::from_slice(&json).ok()).flatten())
    }
}

fn too_large(entry: &Entry, size: usize, most: usize) -> Error {
    let fields: Vec<_> = entry.shape().fields.iter().map(|field| format!("`{}`", field.name)).collect();
    let advice = match entry.kind {
        Kind::Command => "the command has run, so do not repeat it; read what you need with a query".into(),
        Kind::Query if fields.is_empty() => "it takes no arguments, so use a narrower tool".into(),
        Kind::Query => format!("ask for less through its arguments: {}", fields.join(", ")),
    };
    let [shown, limit] = [size, most].map(|bytes| ByteSize(bytes as u64));
    Error::too_large(format!("the result is {shown}, past the limit of {limit} (`--max-output`); {advice}"))
        .with_reason("output_too_large")
        .with_data(json!({ "size": size, "limit": most }))
}

/// Clients check `structuredContent` against the output schema even on an error, so an error is text alone.
pub fn error_result(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!(error).to_string())])
}

/// A failure where the protocol has no `isError`. What JSON-RPC has no code for takes its HTTP status as one.
pub fn rpc_error(error: &Error) -> ErrorData {
    let code = match error.code() {
        Code::InvalidInput | Code::NotFound => ErrorCode::INVALID_PARAMS,
        Code::Internal => ErrorCode::INTERNAL_ERROR,
        other => ErrorCode(other.http_status().into()),
    };
    ErrorData::new(code, error.message().to_owned(), Some(json!(error)))
}

/// rmcp gives "not found" the code of the client's protocol version.
pub fn resource_error(error: &Error, uri: &str) -> ErrorData {
    let mut data = json!(error);
    data["uri"] = uri.into();
    let code = if error.code() == Code::NotFound { ErrorCode::RESOURCE_NOT_FOUND } else { rpc_error(error).code };
    ErrorData::new(code, error.message().to_owned(), Some(data))
}
