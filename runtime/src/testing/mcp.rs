//! Drives the MCP surface in its stdio framing, over a pair of pipes.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::Arc;

use serde_json::{Value, json};

use super::probe::Probe;
use super::{CallResult, DriverError};
use crate::binding::OutputKind;
use crate::dispatch::{Dispatcher, Gathered};
use crate::handler::Reply;
use crate::model::{Caller, Case, Error};
use crate::registry::Entry;
use crate::remote::tool::{self, Message, blocks_output, part, text};
use crate::remote::{CallEvents, Extras};
use crate::{mcp, targets};

pub struct McpDriver {
    input: Arc<PipeWriter>,
    /// `None` while a request is in progress.
    output: Option<BufReader<PipeReader>>,
    requests: u64,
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
        let result = match response.into_result()? {
            Ok(result) => result,
            Err(error) => return Ok(Err(error)),
        };
        let json = match method {
            _ if let Some(id) = &result.task_id => json!({ "id": id }).to_string(),
            "tools/call" if entry.streams() => {
                let ((lines, end), mut items) = (result.items()?, Gathered::new(usize::MAX, case.take));
                return Ok(items.read(CallEvents::of_items(lines, end), Ok).await.and_then(|()| items.into_whole()));
            }
            "tools/call" => return Ok(result.reply(output)?.map(Reply::into_json)),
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
        let extras = Extras { observer: probe.map(|probe| probe.clone() as _), ..Extras::of(case) };
        self.requests += 1;
        let id = self.requests;
        let request = tool::request(id, method, params, &extras, entry.job.is_some_and(|job| job.requires_tasks));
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
            let later = tool::request(self.requests, "server/discover", "", &Extras::default(), false);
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
            (_, Some(probe)) => message.report(id, probe),
            _ => {}
        }
    }
}

/// A prompt returns either one string or messages.
fn prompt_output(messages: &[Value], kind: OutputKind) -> Result<String, DriverError> {
    if let OutputKind::Text = kind {
        return Ok(json!(text(messages.first().map(|first| &first["content"]))?).to_string());
    }
    let message = |message: &Value| json!({ "role": message["role"], "content": part(&message["content"]) });
    Ok(messages.iter().map(message).collect::<Value>().to_string())
}
