//! Writes an MCP request for a capability, and reads the messages that answer it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tracing::Level;

use super::Extras;
use crate::binding::{FILE_META, OutputKind, RENDERED_META, ToolOutput};
use crate::handler::{ItemLines, Observer, Progress, Reply};
use crate::model::{ANSWERS_META, Error, File, IDEMPOTENCY_META, MAX_ITEMS_META, write_answers};

pub const VERSION: &str = "2026-07-28";
pub const VERSION_META: &str = "io.modelcontextprotocol/protocolVersion";

/// A message that is not what MCP defines.
type Malformed = serde_json::Error;

/// `params` is the members of the parameters, as JSON text. The request's id is also its progress token.
pub fn request(id: u64, method: &str, params: &str, extras: &Extras, takes_tasks: bool) -> String {
    let capabilities =
        if takes_tasks { json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }) } else { json!({}) };
    let is_observed = extras.observer.is_some();
    let meta = [
        (VERSION_META, Some(json!(VERSION).to_string())),
        ("io.modelcontextprotocol/clientCapabilities", Some(capabilities.to_string())),
        ("io.modelcontextprotocol/logLevel", is_observed.then(|| json!("info").to_string())),
        ("progressToken", is_observed.then(|| id.to_string())),
        (ANSWERS_META, write_answers(&extras.answers)),
        (IDEMPOTENCY_META, extras.idempotency_key.as_ref().map(|key| json!(key).to_string())),
        (MAX_ITEMS_META, extras.max_items.map(|count| count.to_string())),
    ];
    let meta: Vec<_> = meta.iter().filter_map(|(key, json)| Some(format!(r#""{key}":{}"#, json.as_ref()?))).collect();
    let (meta, comma) = (meta.join(","), if params.is_empty() { "" } else { "," });
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params}{comma}"_meta":{{{meta}}}}}}}"#)
}

/// A response, or a notification.
#[derive(Deserialize)]
pub struct Message {
    pub id: Option<u64>,
    pub params: Option<Value>,
    pub result: Option<Success>,
    pub error: Option<Value>,
}

/// The members of a tool's, a resource's and a prompt's result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Success {
    is_error: bool,
    pub task_id: Option<String>,
    structured_content: Option<Box<RawValue>>,
    content: Vec<Value>,
    pub contents: Vec<Value>,
    pub messages: Vec<Value>,
}

#[derive(Deserialize)]
struct Wrapped {
    result: Box<RawValue>,
}

#[derive(Deserialize)]
struct FirstItems {
    items: Vec<Box<RawValue>>,
    #[serde(default)]
    hint: String,
    complete: bool,
}

impl Message {
    /// Passes on a log message, or the progress of request `id`.
    pub fn report(&self, id: u64, observer: &dyn Observer) {
        let Some(params) = &self.params else { return };
        if params["progressToken"] == id {
            let count = |name: &str| params[name].as_f64().map(|count| count as u64);
            let message = params["message"].as_str().unwrap_or_default().into();
            observer.progress(Progress { done: count("progress").unwrap_or_default(), total: count("total"), message });
        } else if let (Some(level), Some(message)) = (params["level"].as_str(), params["data"].as_str()) {
            observer.log(level.trim_end_matches("ing").parse().unwrap_or(Level::INFO), message);
        }
    }

    /// The inner error is that of the call.
    pub fn into_result(self) -> Result<Result<Success, Error>, Malformed> {
        match (self.result, self.error.unwrap_or_default()) {
            (Some(result), _) if result.is_error => serde_json::from_str(text(result.content.first())?).map(Err),
            (Some(result), _) => Ok(Ok(result)),
            (None, error) => Error::deserialize(&error["data"])
                .map(Err)
                .map_err(|_| Malformed::custom(format!("MCP answered {error}"))),
        }
    }
}

impl Success {
    /// The output of a tool that does not stream.
    pub fn reply(&self, kind: OutputKind) -> Result<Result<Reply, Error>, Malformed> {
        let json = match (kind.tool(), &self.structured_content) {
            (ToolOutput::Object, Some(json)) => json.to_string(),
            (ToolOutput::Wrapped, Some(json)) => serde_json::from_str::<Wrapped>(json.get())?.result.to_string(),
            (ToolOutput::Blocks, None) if self.content.iter().any(|block| block["type"] == "resource_link") => {
                return Ok(Err(Error::too_large("the tool returned a link, because the file is past `--max-output`")));
            }
            (ToolOutput::Blocks, None) => blocks_output(&self.content, kind)?,
            (ToolOutput::Object | ToolOutput::Wrapped, None)
            | (ToolOutput::Blocks, Some(_))
            | (ToolOutput::Items, _) => {
                return Err(Malformed::custom("`structuredContent` does not match the tool's declaration"));
            }
        };
        Ok(Ok(self.rendered().map(String::from).into_iter().fold(Reply::of_json(json.into()), Reply::with_text)))
    }

    /// The items of a tool that streams, and whether they are all of them.
    pub fn items(&self) -> Result<(ItemLines, Result<(), Error>), Malformed> {
        let FirstItems { items, hint, complete } =
            serde_json::from_str(self.structured_content.as_ref().map_or("", |it| it.get()))?;
        // The text of all items is one block, so the first item gets all of it.
        let mut rendered = self.rendered().map(|text| text.strip_suffix(&hint).unwrap_or(text));
        let line = |item: &RawValue| {
            let text = rendered.as_mut().map(|text| format!("\t{}", json!(std::mem::take(text))));
            format!("{}{}\n", item.get().replace('\t', " "), text.unwrap_or_default())
        };
        let lines: String = items.iter().map(Box::as_ref).map(line).collect();
        let cut = || {
            Error::too_large(format!("the tool returned only {} items: {hint}", items.len()))
                .with_reason("output_too_large")
        };
        Ok((ItemLines(lines.into()), if complete { Ok(()) } else { Err(cut()) }))
    }

    /// Without `render`, the text beside a structured result repeats it.
    fn rendered(&self) -> Option<&str> {
        match &self.structured_content {
            Some(json) => text(self.content.first()).ok().filter(|text| *text != json.get()),
            None => text(self.content.iter().find(|block| block["_meta"].get(RENDERED_META).is_some())).ok(),
        }
    }
}

pub fn text(block: Option<&Value>) -> Result<&str, Malformed> {
    block.and_then(|block| block["text"].as_str()).ok_or_else(|| Malformed::custom("the result has no text"))
}

/// The handler's output, from a tool's content blocks or a resource's contents.
pub fn blocks_output(blocks: &[Value], kind: OutputKind) -> Result<String, Malformed> {
    let mut parts = blocks.iter().filter(|block| block["_meta"].get(RENDERED_META).is_none()).map(part);
    Ok(match kind {
        OutputKind::Content => parts.collect::<Value>().to_string(),
        OutputKind::File | OutputKind::Download => {
            json!(File::deserialize(parts.next().unwrap_or_default())?).to_string()
        }
        OutputKind::Text => json!(text(blocks.first())?).to_string(),
        OutputKind::Nothing | OutputKind::Object | OutputKind::Value | OutputKind::Messages | OutputKind::Items => {
            text(blocks.first())?.into()
        }
    })
}

pub fn part(block: &Value) -> Value {
    let block = block.get("resource").unwrap_or(block);
    let Some(known) = block["_meta"][FILE_META].as_object() else {
        return json!({ "type": "text", "text": block["text"] });
    };
    let encoded = block["text"].as_str().map(|text| BASE64_STANDARD.encode(text).into());
    let data = encoded.or_else(|| block.get("blob").or(block.get("data")).cloned());
    let mut file = Map::from_iter([("type".into(), "file".into()), ("media_type".into(), block["mimeType"].clone())]);
    file.extend(known.clone().into_iter().chain([("data".into(), data.into())]));
    file.into()
}
