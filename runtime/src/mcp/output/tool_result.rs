//! The result of a `tools/call`.

use std::borrow::Cow;

use bytesize::ByteSize;
use rmcp::model::{CallToolResponse, CallToolResult, ProtocolVersion};
use serde_json::{Value, json};

use super::{content, error_result};
use crate::binding::{OutputKind, ToolOutput};
use crate::dispatch::reported;
use crate::handler::{Reply, RequestId};
use crate::model::{Error, Kind};
use crate::registry::Entry;

pub enum ToolResult {
    Structured(StructuredResult),
    /// Content blocks, an error or a question.
    Other(Box<CallToolResponse>),
}

/// A structured result, kept as the JSON text that the handler's output was encoded to.
pub struct StructuredResult {
    reply: Reply,
    is_wrapped: bool,
    is_text: bool,
}

impl ToolResult {
    pub fn of(entry: &Entry, reply: Reply, max_bytes: usize, id: &RequestId) -> Self {
        Self::within(entry, reply, max_bytes)
            .unwrap_or_else(|error| Self::failed(&reported(error, id.as_str(), entry.id())))
    }

    fn within(entry: &Entry, reply: Reply, max_bytes: usize) -> Result<Self, Error> {
        let output = entry.shape().returns;
        let rendered = reply.text.as_ref().map_or(0, String::len);
        let fits = |size: usize| if size <= max_bytes { Ok(()) } else { Err(too_large(entry, size, max_bytes)) };
        let is_wrapped = match output.tool() {
            ToolOutput::Object | ToolOutput::Items => false,
            ToolOutput::Wrapped => true,
            ToolOutput::Blocks => {
                let parts = content::parts(&reply, output)?;
                fits(parts.iter().map(content::text_size).sum::<usize>() + rendered)?;
                let blocks = parts.into_iter().map(content::block).chain(reply.text.map(content::rendered));
                return Ok(Self::other(CallToolResult::success(blocks.collect())));
            }
        };
        fits(reply.json().len().max(rendered))?;
        Ok(Self::Structured(StructuredResult { reply, is_wrapped, is_text: matches!(output, OutputKind::Text) }))
    }

    /// The result of a built-in search tool.
    pub fn object(value: &Value) -> Self {
        Self::Structured(StructuredResult {
            reply: Reply::of_json(value.to_string().into()),
            is_wrapped: false,
            is_text: false,
        })
    }

    pub fn for_version(mut self, version: &ProtocolVersion) -> Self {
        if let Self::Other(response) = &mut self
            && let CallToolResponse::Complete(result) = &mut **response
        {
            result.content.iter_mut().for_each(|block| content::fit_to_version(block, version));
        }
        self
    }

    pub fn failed(error: &Error) -> Self {
        Self::other(error_result(error))
    }

    pub fn other(response: impl Into<CallToolResponse>) -> Self {
        Self::Other(Box::new(response.into()))
    }
}

impl StructuredResult {
    pub fn size(&self) -> usize {
        self.reply.json().len()
    }

    /// Returns the `structuredContent` as one line of JSON.
    pub fn structured(&self) -> Cow<'_, str> {
        let json = str::from_utf8(self.reply.json()).unwrap_or("null");
        let json = if self.is_wrapped { [r#"{"result":"#, json, "}"].concat().into() } else { Cow::from(json) };
        // A `RawValue` may span several lines. In JSON, line breaks occur only between tokens, so spaces can replace
        // them.
        if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_some() {
            json.replace(['\n', '\r'], " ").into()
        } else {
            json
        }
    }

    /// Returns the text for the model, or `None` if that text is the same as the structured content.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        let rendered = self.reply.text.as_deref().map(Cow::from);
        rendered.or_else(|| self.is_text.then(|| self.reply.parse().ok()).flatten())
    }
}

pub(super) fn how_to_narrow(entry: &Entry) -> String {
    let fields: Vec<_> = entry.shape().fields.iter().map(|field| format!("`{}`", field.name)).collect();
    match entry.kind {
        Kind::Command => "the command has run, so do not repeat it; read what you need with a query".into(),
        Kind::Query if fields.is_empty() => "it takes no arguments, so use a narrower tool".into(),
        Kind::Query => format!("ask for less through its arguments: {}", fields.join(", ")),
    }
}

fn too_large(entry: &Entry, size: usize, max_bytes: usize) -> Error {
    let advice = how_to_narrow(entry);
    let [shown, limit] = [size, max_bytes].map(|bytes| ByteSize(bytes as u64));
    Error::too_large(format!("the result is {shown}, past the limit of {limit} (`--max-output`); {advice}"))
        .with_reason("output_too_large")
        .with_data(json!({ "size": size, "limit": max_bytes }))
}
