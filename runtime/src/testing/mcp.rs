//! Drives the MCP surface in its stdio framing, over a pair of pipes.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::Arc;

use rmcp::model::TASKS_EXTENSION_ID;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::probe::{Event, Probe};
use super::{CallResult, DriverError};
use crate::binding::{OutputKind, ToolOutput};
use crate::dispatch::Dispatcher;
use crate::handler::Progress;
use crate::mcp::{self, FILE_META};
use crate::model::{ANSWERS_META, Caller, Case, Error, File, MAX_ITEMS_META};
use crate::registry::Entry;
use crate::targets;

pub struct McpDriver {
    input: Arc<PipeWriter>,
    /// `None` while a request is in progress.
    output: Option<BufReader<PipeReader>>,
    requests: u64,
}

/// A response, or a notification.
#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    params: Option<Value>,
    result: Option<Success>,
    error: Option<Value>,
}

/// The members of a tool's, a resource's and a prompt's result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Success {
    is_error: bool,
    task_id: Option<String>,
    structured_content: Option<Box<RawValue>>,
    content: Vec<Value>,
    contents: Vec<Value>,
    messages: Vec<Value>,
}

#[derive(Deserialize)]
struct Wrapped {
    result: Box<RawValue>,
}

#[derive(Deserialize)]
struct FirstItems {
    items: Vec<Box<RawValue>>,
    complete: bool,
    #[serde(default)]
    hint: String,
}

impl McpDriver {
    /// Starts a server, which stops with the dispatcher or the driver.
    pub fn start(dispatcher: Arc<Dispatcher>, caller: Caller) -> Result<Self, DriverError> {
        let ((input, requests), (responses, output)) = (io::pipe()?, io::pipe()?);
        tokio::spawn(mcp::serve_streams(mcp::McpHandler::new(dispatcher)?, caller, input, output));
        Ok(Self { input: requests.into(), output: Some(BufReader::new(responses)), requests: 0 })
    }

    /// Calls the capability as a tool if it is one, and otherwise as a resource or a prompt. A task gives `{"id": ..}`.
    pub async fn send(
        &mut self,
        entry: &Entry,
        case: &Case,
        probe: Option<&Arc<Probe>>,
    ) -> Result<CallResult, DriverError> {
        let (input, output) = (targets::input_of(case)?, entry.shape().returns);
        let named = |name| format!(r#""name":{},"arguments":{input}"#, json!(name));
        let (method, params) = match (&entry.tool, entry.resource, &entry.prompt) {
            (Some(name), ..) => ("tools/call", named(name)),
            (_, Some(template), _) => {
                let uri = template.write(&entry.shape().fields, &input);
                let uri = uri.ok_or_else(|| DriverError(format!("the input is not a URI of `{}`", template.0)))?;
                ("resources/read", format!(r#""uri":{}"#, json!(uri)))
            }
            (.., name) => ("prompts/get", named(name.as_ref().ok_or_else(|| DriverError("it is not on MCP".into()))?)),
        };
        let Some(response) = self.request(method, &params, entry, case, probe).await? else {
            return Ok(Err(Error::cancelled("the client cancelled the request")));
        };
        let result = match response {
            Message { result: Some(result), .. } => result,
            Message { error, .. } => {
                let error = error.unwrap_or_default();
                return Error::deserialize(&error["data"])
                    .map(Err)
                    .map_err(|_| DriverError(format!("MCP answered {error}")));
            }
        };
        if let Some(id) = result.task_id {
            return Ok(Ok(json!({ "id": id }).to_string().into()));
        }
        if result.is_error {
            return Ok(Err(serde_json::from_str(text(result.content.first())?)?));
        }
        let json = match method {
            "tools/call" => return tool_output(result, output, case),
            "resources/read" => blocks_output(&result.contents, output)?,
            _ => prompt_output(&result.messages, output)?,
        };
        Ok(Ok(json.into()))
    }

    /// Returns `None` if the request was cancelled before it had a response.
    async fn request(
        &mut self,
        method: &str,
        params: &str,
        entry: &Entry,
        case: &Case,
        probe: Option<&Arc<Probe>>,
    ) -> Result<Option<Message>, DriverError> {
        let mut meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        if entry.job.is_some_and(|job| job.requires_tasks) {
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "extensions": { TASKS_EXTENSION_ID: {} } });
        }
        if let Some(answers) = case.answers_up_front() {
            meta[ANSWERS_META] = answers;
        }
        if let Some(count) = case.take {
            meta[MAX_ITEMS_META] = count.into();
        }
        self.requests += 1;
        let id = self.requests;
        if probe.is_some() {
            meta["progressToken"] = id.into();
        }
        let request =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params},"_meta":{meta}}}}}"#);
        let mut output = self.output.take().ok_or_else(|| DriverError("an earlier request broke off".into()))?;
        let (input, watcher) = (self.input.clone(), probe.cloned());
        let mut round_trip = tokio::task::spawn_blocking(move || {
            (&*input).write_all((request + "\n").as_bytes())?;
            Ok::<_, DriverError>((next_response(&mut output, id, watcher.as_deref())?, output))
        });

        let in_time = match probe {
            Some(probe) => probe.cancel.run_until_cancelled(&mut round_trip).await,
            None => None,
        };
        if in_time.is_none() && probe.is_some() {
            // A cancelled request gets no response, so the response to a later one ends the wait.
            self.requests += 1;
            let cancel =
                json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
            let later = json!({ "jsonrpc": "2.0", "id": self.requests, "method": "server/discover", "params": { "_meta": meta } });
            (&*self.input).write_all(format!("{cancel}\n{later}\n").as_bytes())?;
        }
        let (response, output) = match in_time {
            Some(ended) => ended??,
            None => round_trip.await??,
        };
        self.output = Some(output);
        Ok(response.id.is_none_or(|answered| answered == id).then_some(response))
    }
}

/// Reads up to the response to request `id` or to a later one, and reports the progress of `id` on the way.
fn next_response(output: &mut impl BufRead, id: u64, probe: Option<&Probe>) -> Result<Message, DriverError> {
    loop {
        let mut line = String::new();
        output.read_line(&mut line)?;
        let unexpected = |_| DriverError(format!("expected the response to request {id}, got `{}`", line.trim_end()));
        let message: Message = serde_json::from_str(&line).map_err(unexpected)?;
        match (&message.params, probe) {
            (None, _) if message.id.is_none_or(|answered| answered >= id) => return Ok(message),
            (Some(params), Some(probe)) if params["progressToken"] == id => {
                let count = |name: &str| params[name].as_f64().map(|count| count as u64);
                let (done, total) = (count("progress").unwrap_or_default(), count("total"));
                let message = params["message"].as_str().unwrap_or_default().into();
                probe.send(Event::Progress(Progress { done, total, message }));
            }
            _ => {}
        }
    }
}

fn text(block: Option<&Value>) -> Result<&str, DriverError> {
    block.and_then(|block| block["text"].as_str()).ok_or_else(|| DriverError("the result has no text".into()))
}

fn tool_output(result: Success, kind: OutputKind, case: &Case) -> Result<CallResult, DriverError> {
    let json = match (kind.tool(), result.structured_content) {
        (ToolOutput::Object, Some(json)) => json.to_string(),
        (ToolOutput::Wrapped, Some(json)) => serde_json::from_str::<Wrapped>(json.get())?.result.to_string(),
        (ToolOutput::Items, Some(json)) => {
            let FirstItems { items, complete, hint } = serde_json::from_str(json.get())?;
            if !complete && Some(items.len()) != case.take {
                return Ok(Err(Error::too_large(format!("the tool returned only {} items: {hint}", items.len()))));
            }
            serde_json::to_string(&items)?
        }
        (ToolOutput::Blocks, None) if result.content.iter().any(|block| block["type"] == "resource_link") => {
            return Ok(Err(Error::too_large("the tool returned a link, because the file is past `--max-output`")));
        }
        (ToolOutput::Blocks, None) => blocks_output(&result.content, kind)?,
        (ToolOutput::Object | ToolOutput::Wrapped | ToolOutput::Items, None) | (ToolOutput::Blocks, Some(_)) => {
            return Err(DriverError("`structuredContent` does not match the tool's declaration".into()));
        }
    };
    Ok(Ok(json.into()))
}

/// The handler's output, from a tool's content blocks or a resource's contents.
fn blocks_output(blocks: &[Value], kind: OutputKind) -> Result<String, DriverError> {
    let mut parts = blocks.iter().filter(|block| block["_meta"].get(mcp::RENDERED_META).is_none()).map(part);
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

/// A prompt returns either one string or messages.
fn prompt_output(messages: &[Value], kind: OutputKind) -> Result<String, DriverError> {
    if let OutputKind::Text = kind {
        return Ok(json!(text(messages.first().map(|first| &first["content"]))?).to_string());
    }
    let message = |message: &Value| json!({ "role": message["role"], "content": part(&message["content"]) });
    Ok(messages.iter().map(message).collect::<Value>().to_string())
}

fn part(block: &Value) -> Value {
    use base64::prelude::{BASE64_STANDARD, Engine};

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
