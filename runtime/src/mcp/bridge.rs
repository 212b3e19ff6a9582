//! Passes the messages of a stdio client on to a server's `/mcp`, and the server's messages back.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet, spawn_blocking};
use tokio::time::timeout;

use super::output::rpc_error;
use super::stdio::{InputLine, Lines};
use crate::model::{Code, Error, Kind, Settings, each_member};
use crate::remote::{McpMessages, Server, connection_lost, mcp_post};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// Each request has its own connection. Further ones wait here.
const MAX_REQUESTS: usize = 64;

/// How long the server may take over a message that holds up the next ones: the handshake, or one that is no request.
const IN_ORDER_TIMEOUT: Duration = Duration::from_secs(30);

struct Bridge {
    server: Server,
    output: mpsc::Sender<String>,
    handshake: Mutex<Handshake>,
    requests: Semaphore,
}

/// What a client of an older protocol has agreed on with the server.
#[derive(Default)]
struct Handshake {
    /// `initialize`, to send again if the server has lost the session.
    request: Option<Arc<Message>>,
    /// The version, and the session if the server has sessions.
    headers: HeaderMap,
    /// Reads the session's change notifications.
    listener: JoinSet<()>,
}

/// The text is passed on as it is, so that numbers keep their digits.
struct Message {
    text: Bytes,
    /// What cannot be read is null here, and is for the server to accept or refuse.
    parsed: Value,
}

/// Runs until the input ends, and then waits for the calls that are still running.
pub async fn bridge(
    server: Server,
    settings: &Settings,
    input: impl Read + Send + 'static,
    mut output: impl Write + Send + 'static,
) -> Result<(), Error> {
    let ((to_client, mut unwritten), (from_client, mut unsent)) = (mpsc::channel::<String>(64), mpsc::channel(1));
    let mut lines = Lines::new(input, settings.max_body);
    std::thread::spawn(move || {
        while let Ok(Some(line)) = lines.next()
            && from_client.blocking_send(line).is_ok()
        {}
    });
    let writer = spawn_blocking(move || {
        std::iter::from_fn(|| unwritten.blocking_recv())
            .try_for_each(|line| output.write_all(line.as_bytes()).and_then(|()| output.flush()))
    });
    let bridge = Arc::new(Bridge {
        server,
        output: to_client,
        handshake: Mutex::default(),
        requests: Semaphore::new(MAX_REQUESTS),
    });
    let (mut calls, mut subscriptions, mut by_id) =
        (JoinSet::new(), JoinSet::new(), HashMap::<String, AbortHandle>::new());
    while let Some(line) = unsent.recv().await {
        let message = match line {
            InputLine::Whole(text) if text.is_empty() => continue,
            InputLine::Whole(text) => Arc::new(Message::new(text)),
            InputLine::TooLong(id) => {
                bridge.fail(&json!(id), &Error::too_large("the message is past `--max-body`")).await;
                continue;
            }
        };
        while calls.try_join_next().or_else(|| subscriptions.try_join_next()).is_some() {}
        by_id.retain(|_, task| !task.is_finished());
        match (message.parsed["method"].as_str(), message.parsed.get("id")) {
            (Some(method), Some(id)) if method != "initialize" => {
                let tasks = if method == "subscriptions/listen" { &mut subscriptions } else { &mut calls };
                by_id.insert(id.to_string(), tasks.spawn(bridge.clone().pass_request(message.clone())));
            }
            // Without a session, closing its connection is what cancels a request.
            (Some("notifications/cancelled"), _) => {
                by_id.remove(&message.parsed["params"]["requestId"].to_string()).inspect(|task| task.abort());
                bridge.pass_in_order(&message).await;
            }
            _ => bridge.pass_in_order(&message).await,
        }
    }
    subscriptions.shutdown().await;
    let _in_time_or_not = timeout(settings.drain_timeout, async {
        calls.join_all().await;
        bridge.end_session().await
    })
    .await;
    bridge.handshake.lock().await.listener.shutdown().await;
    drop(bridge);
    let _the_client_may_have_gone = writer.await;
    Ok(())
}

impl Message {
    fn new(text: Bytes) -> Self {
        Self { parsed: readable_parts(&text, 3), text }
    }

    /// The id that a response must have, if the message is a request.
    fn request_id(&self) -> Option<&Value> {
        self.parsed.get("method").and(self.parsed.get("id"))
    }
}

/// A deep or malformed argument must not hide the id and the method around it. This looks `levels` objects deep.
fn readable_parts(text: &[u8], levels: u8) -> Value {
    serde_json::from_slice(text).unwrap_or_else(|_| {
        let members = serde_json::from_slice::<HashMap<String, &RawValue>>(text).ok().filter(|_| levels > 0);
        let read = |(key, member): (String, &RawValue)| (key, readable_parts(member.get().as_bytes(), levels - 1));
        members.map_or(Value::Null, |members| members.into_iter().map(read).collect())
    })
}

impl Bridge {
    async fn pass_request(self: Arc<Self>, message: Arc<Message>) {
        let _turn = self.requests.acquire().await;
        self.pass(&message).await;
    }

    async fn pass_in_order(self: &Arc<Self>, message: &Arc<Message>) {
        if timeout(IN_ORDER_TIMEOUT, self.pass(message)).await.is_err() {
            self.undelivered(message, &connection_lost("the server does not answer", Kind::Query)).await;
        }
    }

    async fn undelivered(&self, message: &Message, error: &Error) {
        match message.request_id() {
            Some(id) => self.fail(id, error).await,
            None => tracing::warn!(target: "onefold", "a message was not delivered: {error}"),
        }
    }

    async fn pass(self: &Arc<Self>, message: &Arc<Message>) {
        let passed = match message.parsed["method"] == "initialize" {
            true => match self.initialize(&mut *self.handshake.lock().await, message).await {
                Ok(response) => return self.write(response).await,
                Err(error) => Err(error),
            },
            false => self.exchange(message).await,
        };
        if let Err(error) = passed {
            self.undelivered(message, &error).await;
        }
    }

    async fn exchange(self: &Arc<Self>, message: &Message) -> Result<(), Error> {
        let agreed = self.handshake.lock().await.headers.clone();
        let (_, mut messages) = match self.send(Method::POST, message, &agreed).await {
            Err(error)
                if error.code() == Code::NotFound && agreed.contains_key(SESSION) && message.request_id().is_some() =>
            {
                self.send(Method::POST, message, &self.renew(&agreed).await?).await?
            }
            sent => sent?,
        };
        let mut is_answered = message.request_id().is_none();
        while let Some(text) = messages.next().await? {
            is_answered = is_answered || is_response(&text);
            self.write(text).await;
        }
        if is_answered { Ok(()) } else { Err(connection_lost("the response ended early", self.kind_of(message))) }
    }

    /// Returns the response.
    async fn initialize(self: &Arc<Self>, handshake: &mut Handshake, request: &Arc<Message>) -> Result<String, Error> {
        let (headers, mut messages) = self.send(Method::POST, request, &HeaderMap::new()).await?;
        let response =
            messages.next().await?.ok_or_else(|| connection_lost("the response ended early", Kind::Query))?;
        let version =
            serde_json::from_str::<Value>(&response)?["result"]["protocolVersion"].as_str().map(HeaderValue::from_str);
        let agreed = [(VERSION, version.and_then(Result::ok)), (SESSION, headers.get(SESSION).cloned())];
        let headers: HeaderMap = agreed.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let listener =
            headers.contains_key(SESSION).then(|| self.clone().listen(headers.clone())).into_iter().collect();
        *handshake = Handshake { request: Some(request.clone()), headers, listener };
        Ok(response)
    }

    /// A stdio client knows nothing of sessions, so it cannot replace one that has timed out or was lost in a restart.
    async fn renew(self: &Arc<Self>, lost: &HeaderMap) -> Result<HeaderMap, Error> {
        let mut handshake = self.handshake.lock().await;
        if let Some(request) = handshake.request.clone().filter(|_| handshake.headers == *lost) {
            self.initialize(&mut handshake, &request).await?;
            let initialized = Message::new(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.into());
            self.send(Method::POST, &initialized, &handshake.headers).await?;
        }
        Ok(handshake.headers.clone())
    }

    async fn listen(self: Arc<Self>, agreed: HeaderMap) {
        let Ok((_, mut messages)) = self.send(Method::GET, &Message::new(Bytes::new()), &agreed).await else { return };
        while let Ok(Some(text)) = messages.next().await {
            self.write(text).await;
        }
    }

    async fn end_session(&self) {
        let agreed = self.handshake.lock().await.headers.clone();
        if agreed.contains_key(SESSION) {
            let _times_out_otherwise = self.send(Method::DELETE, &Message::new(Bytes::new()), &agreed).await;
        }
    }

    async fn send(
        &self,
        method: Method,
        message: &Message,
        agreed: &HeaderMap,
    ) -> Result<(HeaderMap, McpMessages), Error> {
        let mut request = mcp_post(message.text.clone(), &message.parsed, &self.server.registry)?;
        *request.method_mut() = method;
        if !request.headers().contains_key(VERSION) {
            request.headers_mut().extend(agreed.clone());
        }
        let response = self.server.connection.send(request, self.kind_of(message), None).await?;
        Ok((response.headers.clone(), McpMessages::of(response).await?))
    }

    /// A tool that is not known here may be a command.
    fn kind_of(&self, Message { parsed, .. }: &Message) -> Kind {
        let tool = parsed["params"]["name"].as_str().and_then(|name| self.server.registry.find_tool(name));
        if parsed["method"] == "tools/call" { tool.map_or(Kind::Command, |entry| entry.kind) } else { Kind::Query }
    }

    async fn fail(&self, id: &Value, error: &Error) {
        self.write(json!({ "jsonrpc": "2.0", "id": id, "error": rpc_error(error) }).to_string()).await;
    }

    async fn write(&self, message: String) {
        let _the_client_may_have_gone = self.output.send(message.replace(['\n', '\r'], " ") + "\n").await;
    }
}

fn is_response(message: &str) -> bool {
    let mut has_method = false;
    each_member(message.as_bytes(), |key, _| has_method |= key == "method").is_ok() && !has_method
}
