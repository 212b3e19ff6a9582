//! The result of a tool that returns a stream. MCP has no partial results, so it holds the first items.

use serde_json::{Map, Value, json};

use super::tool_result::how_to_narrow;
use crate::dispatch::{Gathered, Limit};
use crate::handler::Reply;
use crate::model::Error;

use crate::registry::Entry;

/// How much of `max_output` the items may take.
pub fn room(entry: &Entry, max_output: usize) -> usize {
    let without_items = |limit| structured("[]", Some(&hint(entry, limit))).len();
    max_output
        .saturating_sub([Limit::Items, Limit::Bytes, Limit::Time].map(without_items).into_iter().max().unwrap_or(0))
}

pub fn reply(entry: &Entry, items: Gathered) -> Result<Reply, Error> {
    if items.count == 0 && items.cut == Some(Limit::Bytes) {
        let message = format!("the first item alone is past `--max-output`; {}", how_to_narrow(entry));
        return Err(Error::too_large(message).with_reason("output_too_large"));
    }
    let hint = items.cut.map(|limit| hint(entry, limit));
    let reply = Reply::of_json(structured(&items.array(), hint.as_deref()).into());
    Ok(if items.text.is_empty() { reply } else { reply.with_text(items.text + hint.as_deref().unwrap_or_default()) })
}

fn structured(array: &str, hint: Option<&str>) -> String {
    match hint {
        None => format!(r#"{{"items":{array},"complete":true}}"#),
        Some(hint) => format!(r#"{{"items":{array},"complete":false,"hint":{}}}"#, json!(hint)),
    }
}

fn hint(entry: &Entry, limit: Limit) -> String {
    match limit {
        Limit::Items => "these are the first items, as many as were asked for".into(),
        Limit::Bytes => format!("more items do not fit in a result; {}", how_to_narrow(entry)),
        Limit::Time => format!("the stream had not ended at the deadline; {}", how_to_narrow(entry)),
    }
}

/// Turns the schema of `{"result": [..]}` into that of this result.
pub fn schema(mut wrapped: Map<String, Value>) -> Map<String, Value> {
    wrapped["properties"] = json!({
        "items": wrapped["properties"]["result"].take(),
        "complete": { "description": "Whether these are all the items.", "type": "boolean" },
        "hint": { "description": "Why they are not, and how to get the rest.", "type": "string" },
    });
    wrapped["required"] = json!(["items", "complete"]);
    wrapped
}
