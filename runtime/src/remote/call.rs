//! Makes one call on a server: through the capability's route, or else through its tool.

use std::sync::Arc;

use http::HeaderValue;
use http::header::ACCEPT;
use serde_json::{Value, json};

use super::connection::{Connection, Received};
use super::events::{CallEvents, connection_lost};
use super::mcp_post::{McpMessages, mcp_post};
use super::tool::{self, Message, Success};
use super::{Extras, request};
use crate::binding::{CALL_EVENTS, Route};
use crate::dispatch::MAX_GATHERED_BYTES;
use crate::handler::Reply;
use crate::model::{Code, Download, Error, File, Job, MAX_DEPTH, Question};
use crate::registry::{Entry, Registry};
use crate::schema::{Json, RawInput};

/// A server of this app.
#[derive(Clone)]
pub struct Server {
    pub connection: Connection,
    pub registry: Arc<Registry>,
}

enum Answered {
    Route(Received),
    Tool(Success),
}

impl Server {
    pub fn new(url: &str, registry: &Arc<Registry>) -> Result<Self, Error> {
        Ok(Self { connection: Connection::new(url, &registry.info)?, registry: registry.clone() })
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { connection: self.connection.with_token(token), ..self }
    }

    /// Calls a capability that is neither a stream nor a job.
    pub async fn call(&self, entry: &Entry, input: &RawInput, extras: &Extras) -> Result<Reply, Error> {
        match self.send(entry, input, extras).await? {
            Answered::Route(response) => events(response, entry, extras)?.reply(entry.downloads()).await,
            Answered::Tool(result) if entry.downloads() => {
                let reply = result.reply(entry.shape().returns)??;
                let download = Reply::of_download(reply.file()?.into());
                Ok(reply.text.into_iter().fold(download, Reply::with_text))
            }
            Answered::Tool(result) => result.reply(entry.shape().returns)?,
        }
    }

    pub async fn stream(&self, entry: &Entry, input: &RawInput, extras: &Extras) -> Result<CallEvents, Error> {
        match self.send(entry, input, extras).await? {
            Answered::Route(response) => events(response, entry, extras),
            Answered::Tool(result) => Ok(result.items().map(|(lines, end)| CallEvents::of_items(lines, end))?),
        }
    }

    pub async fn start_job(&self, entry: &Entry, input: &RawInput, extras: &Extras) -> Result<Job, Error> {
        match self.send(entry, input, extras).await? {
            Answered::Route(response) if response.status == entry.status() => {
                Ok(serde_json::from_slice(&response.whole().await?)?)
            }
            Answered::Tool(Success { task_id: Some(id), .. }) => {
                self.call_jobs("jobs.get", json!({ "id": id }), extras).await
            }
            Answered::Route(_) | Answered::Tool(_) => Err(other_kind(entry)),
        }
    }

    /// Calls one of the built-in `jobs.*` capabilities.
    pub async fn call_jobs(&self, id: &str, input: Value, extras: &Extras) -> Result<Job, Error> {
        let entry = self.registry.find(id).filter(|entry| entry.is_built_in());
        let entry = entry.ok_or_else(|| Error::invalid_input(format!("the app has replaced the built-in `{id}`")))?;
        let extras = Extras { observer: extras.observer.clone(), ..Extras::default() };
        self.call(entry, &RawInput::Strict(input.to_string().into()), &extras).await?.parse()
    }

    /// The input is validated here first. That turns the text of flags into JSON, and gives the errors of a local call.
    async fn send(&self, entry: &Entry, input: &RawInput, extras: &Extras) -> Result<Answered, Error> {
        if entry.route.is_none() && entry.tool.is_none() {
            return Err(Error::invalid_input(format!(
                "`{}` has no route and no tool, so it cannot run on a server",
                entry.id
            )));
        }
        let input = Json::parse(entry.shape().decoder.decode(input, MAX_DEPTH)?.whole(), MAX_DEPTH)?;
        match (entry.route.map(|route| route_request(route, entry, input.clone(), extras)), &entry.tool) {
            (Some(Ok(request)), _) => {
                self.connection.send(request, entry.kind, extras.observer.as_deref()).await.map(Answered::Route)
            }
            (_, Some(name)) => self.call_tool(name, entry, input, extras).await.map(Answered::Tool),
            (why_not, None) => Err(Error::invalid_input(why_not.and_then(Result::err).unwrap_or_default())),
        }
    }

    async fn call_tool(&self, name: &str, entry: &Entry, mut input: Json, extras: &Extras) -> Result<Success, Error> {
        for file in files_in(&mut input, entry) {
            let Ok(placeholder) = serde_json::from_str::<File>(&file.to_string()) else { continue };
            let content = Download::stream(extras.uploads.content_of(&placeholder).1.into_stream());
            let too_large =
                || Error::too_large("a tool takes a file inside its message, and this one is too large for that");
            let data = content.into_file(MAX_GATHERED_BYTES).await?.ok_or_else(too_large)?.data;
            *file = Json::parse(&serde_json::to_vec(&File { data, uri: None, ..placeholder })?, 1)?;
        }
        let params = format!(r#""name":{},"arguments":{input}"#, json!(name));
        let text = tool::request(1, "tools/call", &params, extras, entry.job.is_some());
        let request = mcp_post(text.clone().into(), &serde_json::from_str(&text)?, &self.registry)?;
        let response = self.connection.send(request, entry.kind, extras.observer.as_deref()).await?;
        let (version, mut messages) = (response.version.clone(), McpMessages::of(response).await?);
        while let Some(text) = messages.next().await? {
            let message: Message = serde_json::from_str(&text)?;
            if message.params.is_none() {
                let is_protocol_error = message.error.is_some();
                return message.into_result()?.map_err(|error| match error.code() {
                    Code::NotFound if is_protocol_error => self.connection.lacks(&version),
                    _ => Question::reworded(error),
                });
            }
            extras.observer.iter().for_each(|observer| message.report(1, &**observer));
        }
        Err(connection_lost("the response ended early", entry.kind))
    }
}

fn route_request(
    route: Route,
    entry: &Entry,
    mut input: Json,
    extras: &Extras,
) -> Result<http::Request<request::Payload>, String> {
    // A form cannot hold these characters. The server reads `%22` as a quote, and would replace the others itself.
    for file in files_in(&mut input, entry) {
        if let Json::Object(members) = file
            && let Some((_, Json::String(name))) = members.iter_mut().find(|(key, _)| key == "name")
        {
            *name = name.replace('"', "%22").replace(char::is_control, "_");
        }
    }
    let fields = &entry.shape().fields;
    if route.path.contains('{') && route.write(fields, &input)?.has_dot_segment() {
        return Err(format!("the path of `{route}` has no way to say `.` or `..`"));
    }
    let mut request = request::to_route(route, fields, &input, extras)?;
    request.headers_mut().insert(ACCEPT, HeaderValue::from_static(CALL_EVENTS));
    Ok(request)
}

/// The value of each upload, and of each item in a list of uploads.
fn files_in<'a>(input: &'a mut Json, entry: &Entry) -> Vec<&'a mut Json> {
    let Json::Object(members) = input else { return Vec::new() };
    let uploads =
        members.iter_mut().filter(|(name, _)| entry.shape().fields.uploads().any(|field| field.name == *name));
    let files = uploads.flat_map(|(_, value)| match value {
        Json::Array(files) => files,
        file => std::slice::from_mut(file),
    });
    files.collect()
}

fn events(response: Received, entry: &Entry, extras: &Extras) -> Result<CallEvents, Error> {
    let is_expected = response.is(CALL_EVENTS);
    is_expected
        .then(|| CallEvents::new(response.body, entry.kind, extras.observer.clone()))
        .ok_or_else(|| other_kind(entry))
}

fn other_kind(entry: &Entry) -> Error {
    let message = format!(
        "the server has accepted the call, but its version of `{}` answers in another way; upgrade this program",
        entry.id
    );
    Error::internal(message).with_reason("unexpected_response")
}
